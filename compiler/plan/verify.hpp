// Checks a finished plan by itself, with no help from the code that made it.
#pragma once

#include "compiler/plan/plan.hpp"

namespace t2 {

/// What a plan must keep to.
struct Requirements {
  /// The ring library's capabilities, which the CGGI checks do not read.
  const RingCapabilities& library;
  /// The security level, where 0 asks for no security.
  uint32_t security_bits = 0;
  /// In `fp`, the largest error allowed in each reading.
  std::span<const long double> tolerances;
};

/// Checks the plan's wiring, keys, levels, scales, noise and security. A fault is the compiler's own, so it is thrown
/// as a std::logic_error that names the operation and the rule.
void verify(const Plan& plan, const Requirements& required);

}  // namespace t2
