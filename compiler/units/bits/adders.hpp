// Carry chains and carry-save sums. The builder's options choose between ripple and prefix carries.
#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2::units {

/// As wide as `a`, and the carry out. Ripple: W full adders, depth W. Prefix (Sklansky): W log W gates, depth log W.
std::pair<Word, Bit> add_with_carry(GateBuilder& gates, const Word& a, const Word& b, Bit carry);
/// Ripple: one majority a bit. Prefix: a tree of about twice as many.
Bit carry_out(GateBuilder& gates, const Word& a, const Word& b);

/// The bits of column i each count 2^i. The earliest are counted first, and carries travel once, at the end.
Word add_columns(GateBuilder& gates, const std::vector<std::vector<Bit>>& columns);

}  // namespace t2::units
