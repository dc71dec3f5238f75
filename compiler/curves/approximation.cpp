#include "compiler/curves/approximation.hpp"

#include <numbers>
#include <numeric>

#include "compiler/curves/series.hpp"

namespace t2 {
namespace {

constexpr size_t kPointsForEachDegree = 16;
constexpr double kWorkOfAWeight = 1.0 / 16;

}  // namespace

// On M Chebyshev points, a polynomial of degree d reaches at least cos(d pi / 2M) of its largest size.
void Approximation::append(const Curve& polynomial, size_t degree, uint32_t variable) {
  const size_t points = kPointsForEachDegree * std::max<size_t>(degree, 1);
  std::vector<Bounds> seen(polynomial.size(), {HUGE_VAL, -HUGE_VAL});
  std::vector<double> values(polynomial.size());
  for (size_t point = 0; point <= points; ++point) {
    values[0] =
        ranges[variable].high * std::cos(std::numbers::pi * static_cast<double>(point) / static_cast<double>(points));
    for (size_t i = 1; i < values.size(); ++i) {
      const CurveStep& step = polynomial[i];
      double value = step.is_product ? 1 : step.offset;
      for (const auto [operand, weight] : step.terms)
        value = step.is_product ? value * values[operand] : value + weight * values[operand];
      values[i] = value;
      seen[i] = seen[i].joined({value, value});
    }
  }
  const uint32_t before = last();
  for (size_t i = 1; i < polynomial.size(); ++i) {
    CurveStep step = polynomial[i];
    for (CurveStep::Term& term : step.terms) term.step = term.step == 0 ? variable : before + term.step;
    const double middle = std::midpoint(seen[i].low, seen[i].high);
    const double radius = (seen[i].high - middle) / std::cos(std::numbers::pi / 2 / kPointsForEachDegree);
    append(std::move(step), {middle - radius, middle + radius});
  }
  degrees.push_back(degree);
}

uint32_t Approximation::append(CurveStep step, Bounds range) {
  steps.push_back(std::move(step));
  ranges.push_back(range);
  return last();
}

uint32_t Approximation::levels() const {
  std::vector<uint32_t> levels = {scale == std::floor(scale) ? 0U : 1U};
  for (size_t i = 1; i < steps.size(); ++i) levels.push_back(levels_after(steps[i], levels));
  return levels.back();
}

size_t Approximation::products() const {
  return static_cast<size_t>(std::ranges::count_if(steps, &CurveStep::is_product));
}

double Approximation::work() const {
  double work = 0;
  for (const CurveStep& step : steps)
    work += step.is_product ? 1 : kWorkOfAWeight * static_cast<double>(step.terms.size());
  return work;
}

}  // namespace t2
