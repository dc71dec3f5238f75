// The reference interpreter: the meaning against which every encrypted run is checked.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// The value of an operation whose operands, in `graph`, hold `operands`.
Lanes evaluate(const Graph& graph, const Node& node, std::span<const Lanes* const> operands);

/// The value at each output. Signed words come back signed.
std::vector<Number> interpret(const Graph& graph, const std::vector<Number>& secrets);

}  // namespace t2
