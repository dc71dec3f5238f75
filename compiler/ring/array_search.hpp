// Chooses the cheapest way to run an array graph on a ring scheme.
#pragma once

#include <variant>

#include "compiler/ir/array/graph.hpp"
#include "compiler/plan/lowered.hpp"

namespace t2 {

/// Returns the cheapest plan, or else what keeps the graph from fitting any ring.
std::variant<Lowered, Diagnostic> lower_arrays(const ArrayGraph& graph, Scheme scheme, const RingCapabilities& library,
                                               const Accuracy& accuracy, const Options& options);

}  // namespace t2
