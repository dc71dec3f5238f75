// The reference interpreter: the meaning against which every encrypted run is checked.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns the value of `node`, given the values of its operands.
Lanes evaluate(const Graph& graph, const Node& node, std::span<const Lanes* const> operands);

/// Returns the value of each output. Signed words come back signed.
std::vector<Number> interpret(const Graph& graph, const std::vector<Number>& secrets);

}  // namespace t2
