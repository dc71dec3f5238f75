// Builds the circuit of an array graph whose layouts are chosen.
#pragma once

#include "compiler/array_layout/choose.hpp"
#include "compiler/support/limits.hpp"

namespace t2 {

/// Returns nothing if some value would have to change rows, which a sample can miss. The modulus is 0 for reals.
std::optional<Circuit> build_circuit(const ArrayGraph& graph, const std::vector<NodeFacts>& facts,
                                     const LayoutChoice& choice, uint64_t modulus, Limit size_limit);

}  // namespace t2
