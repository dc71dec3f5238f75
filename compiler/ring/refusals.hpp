// Says why a ring scheme cannot run a program, in terms that its author can act on.
#pragma once

#include "compiler/ring/makers.hpp"

namespace t2 {

/// Refuses a --plain-modulus or a --ring-degree that the library cannot take.
void check_given_parameters(const Options& options, const RingCapabilities& library);

[[noreturn]] void refuse_lanes(const RingTask& task);
[[noreturn]] void refuse_batching(const RingTask& task, const std::optional<Shortfall>& shortfall);
/// Unless the user asked for bootstrapping, the message leads with the depth that the program needs.
[[noreturn]] void refuse_bootstrapping(const RingTask& task, Obstacle obstacle,
                                       const std::optional<Shortfall>& shortfall);

}  // namespace t2
