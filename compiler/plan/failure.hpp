// Chances of a wrong result, as powers of two. docs/parameters.md derives them.
#pragma once

#include <algorithm>
#include <cmath>

#include "compiler/ir/circuit/circuit.hpp"

namespace t2 {

/// The chance of what cannot happen.
constexpr double kNever = -HUGE_VAL;

/// A bound on the chance that any of `count` events happens, however they depend on one another.
inline double chance_of_any(double count, double each) { return count == 0 ? kNever : std::log2(count) + each; }

inline double chance_of_either(double a, double b) {
  const auto [less, more] = std::minmax(a, b);
  return less == kNever ? more : more + std::log2(1 + std::exp2(less - more));
}

/// Bounds the number of random values on which the noise of `operations` ring operations depends. Each draws a few
/// polynomials, with a value at each root of unity or in each coefficient.
inline double noise_draws(size_t operations, uint32_t ring_degree) {
  return 8.0 * ring_degree * static_cast<double>(std::max<size_t>(operations, 1));
}

}  // namespace t2
