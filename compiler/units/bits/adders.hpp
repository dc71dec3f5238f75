// Carry chains and carry-save sums. The builder's options choose between ripple and prefix carries.
#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2::units {

/// Returns the sum, which is as wide as `a`, and the carry out. Ripple carries take W full adders at depth W; prefix
/// carries (Sklansky) take W log W gates at depth log W.
std::pair<Word, Bit> add_with_carry(GateBuilder& gates, const Word& a, const Word& b, Bit carry);
/// Returns the carry out of a + b. Ripple carries take one majority a bit; a prefix tree takes about twice as many.
Bit carry_out(GateBuilder& gates, const Word& a, const Word& b);

/// Adds up bits, of which those in column i count 2^i. The shallowest go first, and carries travel once, at the end.
Word add_columns(GateBuilder& gates, const std::vector<std::vector<Bit>>& columns);

}  // namespace t2::units
