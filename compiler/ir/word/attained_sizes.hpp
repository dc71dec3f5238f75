#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns, for each output of a graph of reals, a size that it does reach for some inputs in range. Intervals can
/// overstate the largest size, and --precision is relative to the true one. It tries fixed inputs, never the secrets.
std::vector<long double> attained_sizes(const Graph& graph);

}  // namespace t2
