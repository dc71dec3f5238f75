// Says what ran out when a circuit of reals fits no ring, where it grew, and what would make it fit.
#pragma once

#include "compiler/ring/task.hpp"

namespace t2 {

/// Returns nothing if the circuit has more levels than any precision leaves room for.
std::optional<Diagnostic> blame_sizes_or_errors(const Circuit& circuit, const RingTask& task);

}  // namespace t2
