// The reference interpreter: the meaning against which every encrypted run is checked.
#pragma once

#include <functional>

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns the value of `node`, given the values of its operands.
Lanes evaluate(const Graph& graph, const Node& node, std::span<const Lanes* const> operands);

/// Returns the value of each output. Signed words come back signed. `observe`, if given, sees each node's value,
/// and may change it.
std::vector<Number> interpret(const Graph& graph, const std::vector<Number>& secrets,
                              const std::function<void(NodeId, Lanes&)>& observe = {});

}  // namespace t2
