#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// For each output of a real graph, a size that it does reach for some inputs in range. Intervals can overstate the
/// largest size, and the precision promise is relative to the true one. The probes are fixed, never the secrets.
std::vector<long double> attained_sizes(const Graph& graph);

}  // namespace t2
