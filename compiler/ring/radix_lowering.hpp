// The radix encoding on CKKS: its parameters, and the circuit under them.
#pragma once

#include "compiler/ir/word/graph.hpp"
#include "compiler/plan/lowered.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

Lowered lower_to_ckks_digits(const Graph& graph, const DigitChain& chain, const Options& options);

}  // namespace t2
