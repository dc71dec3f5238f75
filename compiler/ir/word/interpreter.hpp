// The reference interpreter: the meaning against which every encrypted run is checked.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// The value of an operation whose operands, in `graph`, hold `operands`.
Row evaluate(const Graph& graph, const Node& node, std::span<const Row* const> operands);

/// The value at each tap. Signed words come back signed.
std::vector<Number> interpret(const Graph& graph, const std::vector<Number>& secrets);

}  // namespace t2
