// A polynomial as a sum of powers or of Chebyshev polynomials, and its evaluation in baby and giant steps.
#pragma once

#include <map>

#include "compiler/curves/curve.hpp"

namespace t2 {

enum class Basis : uint8_t { Powers, Chebyshev };

struct Series {
  Basis basis = Basis::Powers;
  /// The lowest comes first.
  std::vector<long double> coefficients;

  /// Zeros at the end do not count.
  size_t degree() const;
  void add(const Series& other, long double weight);
  Series operator*(const Series& other) const;
};

/// Appends steps to a curve, each only once, and counts the levels of CKKS that lead to each.
class CurveBuilder {
 public:
  uint32_t add(CurveStep step);
  /// Appends a series in the step `variable`, in the fewest levels that its degree allows. The degree must not be 0.
  uint32_t evaluate(const Series& series, uint32_t variable);

  const Curve& curve() const { return curve_; }
  uint32_t levels(uint32_t step) const { return levels_[step]; }

 private:
  uint32_t element(Basis basis, size_t index, uint32_t variable);
  /// Returns the series as a sum that has not been added yet. `levels` is how many it may take.
  CurveStep as_sum(const Series& series, uint32_t variable, size_t babies, int levels);

  Curve curve_ = {{}};
  std::vector<uint32_t> levels_ = {0};
  std::map<CurveStep, uint32_t> known_;
};

/// A product takes a level, and so does a weight that is no whole number.
uint32_t levels_after(const CurveStep& step, const std::vector<uint32_t>& earlier);

}  // namespace t2
