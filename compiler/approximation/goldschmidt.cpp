// Let r = 1 - kx, where k centres r on zero. Then 1/x = k (1 + r) / (1 - r^2), and 1 - r^2 is nearer to 1 than x was,
// so it takes the place of x in the next turn. Each turn holds u = mr, with m chosen so that the next u is u^2 plus a
// constant, and takes one level.
#include "compiler/approximation/methods.hpp"

namespace t2 {
namespace {

constexpr size_t kMostTurns = 14;

}  // namespace

Approximation by_goldschmidt(Bounds domain, double error) {
  const double sign = domain.low > 0 ? 1 : -1;
  const Bounds sizes = domain * sign;
  std::vector<double> centrings = {2 / (sizes.low + sizes.high)};
  std::vector<double> radii = {(sizes.high - sizes.low) / (sizes.high + sizes.low)};
  while (true) {
    const double square = radii.back() * radii.back();
    centrings.push_back(2 / (2 - square));
    radii.push_back(square / (2 - square));
    if (radii.back() / sizes.low <= error || radii.size() > kMostTurns) break;
  }
  const size_t turns = radii.size() - 1;
  std::vector<double> multiples(turns, 1);
  for (size_t i = turns - 1; i-- > 0;) multiples[i] = std::sqrt(multiples[i + 1] * centrings[i + 1]);
  double factor = sign * centrings[turns];
  for (size_t i = 0; i < turns; ++i) factor *= centrings[i] / multiples[i];

  Curve curve = {{}};
  const auto add = [&](CurveStep step) {
    curve.push_back(std::move(step));
    return static_cast<uint32_t>(curve.size() - 1);
  };
  uint32_t result = add({{{0, factor}}, factor * multiples[0]});
  for (uint32_t i = 1, u = 0; i < turns; ++i) {
    u = add({{{add(CurveStep::product(u, u))}}, multiples[i] * (1 - centrings[i])});
    result = add(CurveStep::product(result, add({{{u}}, multiples[i]})));
  }
  const double reach = multiples[0] * radii[0];
  Approximation found{.domain = domain,
                      .scale = -sign * multiples[0] * centrings[0],
                      .offset = multiples[0],
                      .ranges = {{-reach, reach}},
                      .error = radii.back() / sizes.low};
  found.append(curve, (size_t{1} << turns) - 1, 0);
  return found;
}

}  // namespace t2
