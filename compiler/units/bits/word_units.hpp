// The functional units on words of W bits, written once for every library. Results wrap at W bits.
#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2::units {

Word invert(Word a);
Word select(GateBuilder& gates, Bit condition, const Word& yes, const Word& no);

Word add(GateBuilder& gates, const Word& a, const Word& b, Bit carry = {});
Word subtract(GateBuilder& gates, const Word& a, const Word& b);
/// Returns -a where `negative` is set, and otherwise a.
Word negate_if(GateBuilder& gates, Bit negative, const Word& a);
/// Multiplies by the schoolbook method, summing by columns. It takes W(W+1)/2 ANDs and W(W-1)/2 full adders.
Word multiply(GateBuilder& gates, const Word& a, const Word& b);

struct Division {
  Word quotient;
  Word remainder;
};
/// Restoring division takes W subtractions and selections, and non-restoring W + 1 sums. Signed division truncates.
Division divide(GateBuilder& gates, const Word& a, const Word& b, bool is_signed);

/// Tests for equality with W parities and a tree of ANDs, at depth log W.
Bit equal(GateBuilder& gates, const Word& a, const Word& b);
/// Returns the borrow out of a - b.
Bit less_than(GateBuilder& gates, Word a, Word b, bool is_signed);

struct Ordered {
  Word lesser;
  Word greater;
};
/// Orders two words on a ring scheme, with four products a bit. Each bit of the results waits only for the bits above
/// it, so dependent exchanges overlap, and each adds a depth of two.
Ordered order_from_top(GateBuilder& gates, Word a, Word b, bool is_signed);

/// The shifts are barrel shifters. Each secret bit of the count takes one selection of words, and a public bit none.
Word shift_left(GateBuilder& gates, Word a, const Word& count);
Word shift_right(GateBuilder& gates, Word a, const Word& count, Bit fill);
/// `direction` is 1 towards the top bit and -1 away from it.
Word circular_shift(GateBuilder& gates, Word a, const Word& count, bool count_is_signed, int direction);

}  // namespace t2::units
