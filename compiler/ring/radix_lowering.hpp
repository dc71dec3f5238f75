// The radix encoding: parameters for each scheme, and the circuit under them.
#pragma once

#include "compiler/ir/word/graph.hpp"
#include "compiler/plan/plan.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

Lowered lower_to_cggi_digits(const Graph& graph, const CggiCapabilities& capabilities, const Options& options);
Lowered lower_to_ckks_digits(const Graph& graph, const DigitChain& chain, const Options& options);

}  // namespace t2
