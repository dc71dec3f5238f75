// Tries the parameter sets and the forms that a program can take on CGGI, and keeps the fastest.
#pragma once

#include "compiler/ir/word/graph.hpp"
#include "compiler/plan/plan.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

Lowered lower_to_cggi(const Graph& graph, Encoding encoding, const CggiCapabilities& capabilities,
                      const Options& options);

}  // namespace t2
