// Finds the arrays that are functions of one other array, element by element, and treats them as curves.
#pragma once

#include "compiler/curves/afresh.hpp"
#include "compiler/ir/array/graph.hpp"

namespace t2 {

/// Gives the nodes of each curve their proven ranges.
void tighten_ranges(ArrayGraph& graph);

/// In a graph of reals, evaluates polynomials afresh. Returns nothing if that saves no level.
std::optional<ArrayGraph> revise_polynomials(const ArrayGraph& graph, Aim aim);

}  // namespace t2
