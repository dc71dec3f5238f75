// The radix encoding on CGGI: each ciphertext holds one digit of two bits, under a parameter set with sixteen values.
#pragma once

#include "compiler/ir/word/graph.hpp"
#include "compiler/plan/lowered.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

Lowered lower_to_cggi_digits(const Graph& graph, const CggiCapabilities& capabilities, const Options& options);

}  // namespace t2
