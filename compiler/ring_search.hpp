// Tries each form that a program can take on a ring scheme, and keeps the cheapest that fits.
#pragma once

#include "compiler/graph/graph.hpp"
#include "compiler/options.hpp"
#include "compiler/plan/plan.hpp"

namespace t2 {

/// Throws CompileError, with what ran out, if no form fits. A modulus that it derives is at least `least_modulus`.
Lowered lower_to_ring(const Graph& graph, Scheme scheme, const RingCapabilities& capabilities,
                      const std::vector<long double>& tolerances, const Options& options, uint64_t least_modulus = 2);

}  // namespace t2
