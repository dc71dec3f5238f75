#include "compiler/curves/series.hpp"

#include <numbers>
#include <numeric>

#include "compiler/approximation/methods.hpp"

namespace t2 {
namespace {

constexpr size_t kHighestDegreeOfASeries = 1023;
/// The error is measured at the cosines of this many equal parts of a half turn. Every eighth gives the coefficients.
constexpr size_t kGrid = 32768;
constexpr size_t kStride = 8;
/// A coefficient below this share of the error is left out, as every second one of an odd or even function is.
constexpr double kNegligibleShare = 0x1p-14;

double cosine(size_t parts) {
  static const std::vector<double> table = [] {
    std::vector<double> values(2 * kGrid);
    for (size_t i = 0; i < values.size(); ++i) values[i] = std::cos(std::numbers::pi * static_cast<double>(i) / kGrid);
    return values;
  }();
  return table[parts % (2 * kGrid)];
}

double coefficient(const std::vector<double>& values, size_t index) {
  long double sum = 0;
  for (size_t j = 0; j <= kGrid; j += kStride) sum += values[j] * cosine(index * j) * (j % kGrid == 0 ? 0.5 : 1);
  return static_cast<double>(sum * kStride / kGrid * (index == 0 ? 1 : 2));
}

/// Allows for a corner between two points of the grid, by the longest move from one point to the next.
double largest_error(const std::vector<double>& residuals) {
  double largest = std::abs(residuals[0]);
  double longest_move = 0;
  for (size_t j = 1; j < residuals.size(); ++j) {
    largest = std::max(largest, std::abs(residuals[j]));
    longest_move = std::max(longest_move, std::abs(residuals[j] - residuals[j - 1]));
  }
  return largest + longest_move / 2;
}

}  // namespace

Approximation by_series(const std::function<double(double)>& function, Bounds domain, double error) {
  const double middle = std::midpoint(domain.low, domain.high);
  const double radius = domain.high - middle;
  std::vector<double> values(kGrid + 1);
  for (size_t j = 0; j <= kGrid; ++j)
    values[j] = function(std::clamp(middle + radius * cosine(j), domain.low, domain.high));
  Approximation found{.domain = domain, .error = HUGE_VAL};
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return found;

  Series series{Basis::Chebyshev};
  std::vector<double> residuals = values;
  for (size_t index = 0; index <= kHighestDegreeOfASeries && found.error > error; ++index) {
    const double own = coefficient(values, index);
    const bool counts = index == 0 || std::abs(own) > kNegligibleShare * error;
    series.coefficients.push_back(counts ? own : 0);
    if (!counts) continue;
    for (size_t j = 0; j <= kGrid; ++j) residuals[j] -= own * cosine(index * j);
    found.error = largest_error(residuals);
  }
  if (series.degree() == 0) {
    const auto constant = static_cast<double>(series.coefficients[0]);
    found.scale = 0;
    found.append({{{0, 0}}, constant}, {constant, constant});
    found.degrees = {0};
    return found;
  }
  found.scale = 1 / radius;
  found.offset = -middle / radius;
  CurveBuilder builder;
  builder.evaluate(series, 0);
  found.append(builder.curve(), series.degree(), 0);
  return found;
}

}  // namespace t2
