// Reads a word graph's sums and products as the steps of curves.
#pragma once

#include "compiler/curves/curve.hpp"
#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns a node as a step whose terms name nodes, if it is a sum or a product and doubles hold its constant exactly.
std::optional<CurveStep> step_of(const Graph& graph, NodeId id);

/// An assumed value starts a curve of its own, whose domain is then the assumed range.
std::vector<FoundCurve> find_curves(const Graph& graph);

/// Adds the nodes of a step, whose operands `node_of` gives. They are not simplified.
NodeId add_step(const CurveStep& step, const std::function<NodeId(uint32_t)>& node_of, Location where, Graph& to);

}  // namespace t2
