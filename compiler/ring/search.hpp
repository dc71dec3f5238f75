// Chooses the cheapest way to run a program on a ring scheme.
#pragma once

#include "compiler/plan/lowered.hpp"
#include "compiler/ring/task.hpp"

namespace t2 {

/// Returns the cheapest plan, or nothing if none beats the state's ceiling. Throws a CompileError that says what ran
/// out if no plan fits. A plaintext modulus that the search derives is at least `least_modulus`. Exact integers
/// must fit one modulus.
std::optional<Lowered> lower_to_ring(const Graph& graph, Scheme scheme, const RingCapabilities& library,
                                     const Accuracy& accuracy, const Options& options, SearchState& state,
                                     uint64_t least_modulus = 2);

}  // namespace t2
