// Evaluates the polynomials within a curve afresh, so that it does not matter how the program spelt them:
//
//   1.5*s - 0.5*s*s*s                          3 levels   becomes   (-0.5 s) (s s) + 1.5 s    2 levels
//   63 steps of Chebyshev's recurrence        63 levels   becomes   baby and giant steps      6 levels
#pragma once

#include "compiler/curves/curve.hpp"

namespace t2 {

enum class Aim : uint8_t { NoMoreProducts, FewestLevels };

struct FreshCurve {
  Curve steps;
  /// For each of the old steps that the rest of the program reads, the new step.
  std::vector<std::optional<uint32_t>> renamed;
};

/// Returns nothing if no level can be saved. `is_read` marks the steps that the rest of the program reads.
std::optional<FreshCurve> evaluate_afresh(const Curve& curve, const std::vector<bool>& is_read, Bounds domain, Aim aim);

}  // namespace t2
