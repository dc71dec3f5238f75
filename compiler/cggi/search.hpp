// Tries the parameter sets and the gate circuits that a program can have on CGGI, and keeps the fastest.
#pragma once

#include "compiler/ir/word/graph.hpp"
#include "compiler/plan/lowered.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

Lowered lower_to_cggi(const Graph& graph, Encoding encoding, const CggiCapabilities& capabilities,
                      const Options& options);

}  // namespace t2
