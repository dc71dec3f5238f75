// How many levels of CKKS lead to each wire of a circuit, and which products can wait.
#pragma once

#include "compiler/ir/circuit/circuit.hpp"

namespace t2 {

/// A product takes a level, unless it is by one whole number.
bool takes_a_level(const Circuit& circuit, const Operation& operation);
std::vector<uint32_t> levels_before(const Circuit& circuit);
size_t count_levels(const Circuit& circuit);

/// Returns, for each product by a number, how many levels further down it is first needed. Made there, it shares the
/// rescaling of the sum that it joins.
std::vector<uint32_t> levels_to_wait(const Circuit& circuit);
/// Marks the wires that are only terms of sums which have a product of their own, and so must be rescaled anyway.
std::vector<bool> only_in_raised_sums(const Circuit& circuit);

}  // namespace t2
