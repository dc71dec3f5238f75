// Why a ring scheme cannot run a program, in terms that its author can act on.
#pragma once

#include "compiler/ir/word/graph.hpp"
#include "compiler/plan/plan.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

/// Refuses a --plain-modulus that the library cannot take. 0 passes.
void check_given_modulus(uint64_t given, const RingCapabilities& library);
void check_given_ring(uint32_t given, const RingCapabilities& library);

/// Gives the depth that `request` has room for beside the depth needed, and ends the message with `more`.
[[noreturn]] void refuse_depth(const Graph& graph, uint32_t needed, Location where, PlanRequest request,
                               const Options& options, const std::string& more);
[[noreturn]] void refuse_lanes(int64_t lanes, uint32_t largest_ring, const Options& options);

}  // namespace t2
