// A polynomial that stands in for a function of one real. The argument x is first mapped to `scale * x + offset`, which
// is the variable of the steps. The last step is the result.
#pragma once

#include <map>

#include "compiler/curves/curve.hpp"

namespace t2 {

struct Approximation {
  Bounds domain;
  double scale = 1;
  double offset = 0;
  Curve steps = {{}};
  /// By step, a range that holds it for any argument in the domain. Each also holds the value for a variable of zero.
  std::vector<Bounds> ranges = {{-1, 1}};
  /// The steps whose noise, up to this size, is allowed for in `error`. Such noise then counts no further.
  std::map<uint32_t, double> absorbed;

  /// The degrees of the polynomials that are composed.
  std::vector<size_t> degrees;
  double error = 0;

  /// Appends a polynomial of this degree in the step `variable`, whose range must be symmetric about zero.
  void append(const Curve& polynomial, size_t degree, uint32_t variable);
  uint32_t append(CurveStep step, Bounds range);
  uint32_t last() const { return static_cast<uint32_t>(steps.size() - 1); }
  /// The levels include that of the first map.
  uint32_t levels() const;
  size_t products() const;
  /// Counts the products, and a product by a number as a small part of one.
  double work() const;
};

}  // namespace t2
