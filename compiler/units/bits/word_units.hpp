// The functional units on words of W bits, written once for every library. Results wrap at W bits.
#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2::units {

Word invert(Word a);
Word select(GateBuilder& gates, Bit condition, const Word& yes, const Word& no);

Word add(GateBuilder& gates, const Word& a, const Word& b, Bit carry = {});
Word subtract(GateBuilder& gates, const Word& a, const Word& b);
/// -a where `negative` is set, else a.
Word negate_if(GateBuilder& gates, Bit negative, const Word& a);
/// Schoolbook, summed by columns: W(W+1)/2 ANDs and W(W-1)/2 full adders.
Word multiply(GateBuilder& gates, const Word& a, const Word& b);

struct Division {
  Word quotient;
  Word remainder;
};
/// Restoring: W subtractions and selections. Non-restoring: W + 1 sums. Signed division truncates.
Division divide(GateBuilder& gates, const Word& a, const Word& b, bool is_signed);

/// W parities and a tree of ANDs; depth log W.
Bit equal(GateBuilder& gates, const Word& a, const Word& b);
/// The borrow out of a - b.
Bit less_than(GateBuilder& gates, Word a, Word b, bool is_signed);

struct Ordered {
  Word lesser;
  Word greater;
};
/// For rings: four products a bit. Each bit of the results waits only for the bits above it, so dependent exchanges
/// overlap, and each adds a depth of two.
Ordered order_from_top(GateBuilder& gates, Word a, Word b, bool is_signed);

/// Barrel shifters: one selection of words for each bit of the count, and nothing for a public one.
Word shift_left(GateBuilder& gates, Word a, const Word& count);
Word shift_right(GateBuilder& gates, Word a, const Word& count, Bit fill);
/// `direction` is 1 towards the top bit and -1 away from it.
Word circular_shift(GateBuilder& gates, Word a, const Word& count, bool count_is_signed, int direction);

}  // namespace t2::units
