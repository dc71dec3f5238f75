// An interval in plain doubles. There is one for each element and for each slot, so it must be quick.
#pragma once

#include <algorithm>
#include <cmath>
#include <compare>

namespace t2 {

struct Bounds {
  double low = 0;
  double high = 0;

  double magnitude() const { return std::max(-low, high); }
  bool is_zero() const { return low == 0 && high == 0; }
  Bounds squared() const {
    const double least = std::clamp(0.0, std::min(low, high), std::max(low, high));
    return {least * least, magnitude() * magnitude()};
  }

  bool within(Bounds other) const { return low >= other.low && high <= other.high; }
  Bounds joined(Bounds other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  /// Returns the part that `known` allows. Bounds that miss it, as a rounding can make them, stay as they are.
  Bounds narrowed(Bounds known) const {
    const Bounds part{std::fmax(low, known.low), std::fmin(high, known.high)};
    return part.low <= part.high ? part : *this;
  }

  auto operator<=>(const Bounds&) const = default;
  Bounds operator+(Bounds other) const { return {low + other.low, high + other.high}; }
  Bounds operator*(double factor) const {
    // Zero times an infinite bound is zero.
    if (factor == 0) return {};
    return {std::min(low * factor, high * factor), std::max(low * factor, high * factor)};
  }
  Bounds operator*(Bounds other) const {
    if (is_zero()) return {};
    const Bounds first = *this * other.low;
    const Bounds second = *this * other.high;
    return {std::min(first.low, second.low), std::max(first.high, second.high)};
  }
};

}  // namespace t2
