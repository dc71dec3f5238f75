// Each stage of a sign takes least..1 to a narrower range under 1. It leaves room on both sides for noise, so that
// noise in one stage is not magnified by the steep slopes that the later ones have inside the gap.
#include <array>
#include <bit>
#include <utility>

#include "compiler/approximation/methods.hpp"
#include "compiler/approximation/remez.hpp"

namespace t2 {
namespace {

using Kind = RealFunction::Kind;

constexpr std::array<size_t, 10> kDegrees = {3, 5, 7, 9, 11, 13, 15, 23, 27, 31};
constexpr uint32_t kMostLevelsOfASign = 48;
/// The room for noise is at most these shares of a stage's least value, and of the spread of its values.
constexpr double kShareOfLeast = 1.0 / 128;
constexpr double kShareOfSpread = 1.0 / 16;
/// Doubles cannot level the errors of a polynomial that is nearer to 1 than this.
constexpr double kLeastErrorOfASign = 0x1p-40;

struct Stage {
  Series series;
  double room = 0;
};

struct Composition {
  std::vector<Stage> stages;
  /// Where the next stage would start, and how far the last one is from 1.
  double least = 0;
  double error = 1;
  /// The last stage's largest value with its noise. It is divided by this if another stage follows.
  double top = 1;
};

Curve curve_of(const Series& series) {
  CurveBuilder builder;
  builder.evaluate(series, 0);
  return builder.curve();
}

size_t products_at(size_t degree) {
  static std::map<size_t, size_t> known;
  if (!known.contains(degree)) {
    const Curve curve = curve_of(nearly_one(degree, 0.1).series);
    known[degree] = static_cast<size_t>(std::ranges::count_if(curve, &CurveStep::is_product));
  }
  return known[degree];
}

Composition extended(Composition before, size_t degree, bool has_room) {
  if (!before.stages.empty()) {
    for (long double& coefficient : before.stages.back().series.coefficients) coefficient /= before.top;
    before.stages.back().room /= before.top;
  }
  auto [series, values] = nearly_one(degree, before.least);
  const double room = has_room ? std::min(kShareOfLeast * values.low, kShareOfSpread * (values.high - values.low)) : 0;
  before.stages.push_back({std::move(series), room});
  const double top = values.high + room;
  return {std::move(before.stages), (values.low - room) / top,
          std::max({1 - values.low, values.high - 1, kLeastErrorOfASign}), top};
}

Composition compose(double least, double error, bool has_room) {
  // By levels and then by products, the composition that comes nearest to 1.
  std::vector<std::map<size_t, Composition>> best(kMostLevelsOfASign + 1);
  best[0][0] = {.least = std::min(least, 0.9)};
  Composition nearest;
  for (uint32_t levels = 0; levels <= kMostLevelsOfASign && nearest.error > kLeastErrorOfASign; ++levels) {
    for (const size_t degree : kDegrees) {
      if (std::bit_width(degree) > levels) break;
      for (const auto& [products, before] : best[levels - std::bit_width(degree)]) {
        Composition after = extended(before, degree, has_room);
        Composition& rival = best[levels][products + products_at(degree)];
        if (after.least > rival.least) rival = std::move(after);
      }
    }
    double reached = 0;
    std::erase_if(best[levels], [&](const auto& entry) {
      return entry.second.least <= std::exchange(reached, std::max(reached, entry.second.least));
    });
    for (const auto& [products, found] : best[levels]) {
      if (found.error <= error) return found;
      if (found.error < nearest.error) nearest = found;
    }
  }
  return nearest;
}

/// Returns the most that x (1 - sign(x)) reaches inside the gap, where all noise pulls the sign down.
double error_in_gap(const Composition& sign, double gap) {
  constexpr int kPoints = 512;
  double largest = 0;
  for (int i = 0; i < kPoints; ++i) {
    double value = gap * i / kPoints;
    for (const Stage& stage : sign.stages) {
      const double angle = std::acos(std::clamp(value, -1.0, 1.0));
      value = &stage == &sign.stages.back() ? 0 : -stage.room;
      for (size_t k = 1; k < stage.series.coefficients.size(); k += 2)
        value += static_cast<double>(stage.series.coefficients[k]) * std::cos(static_cast<double>(k) * angle);
    }
    largest = std::max(largest, gap * (i + 1) / kPoints * (1 - value));
  }
  return largest;
}

/// Appends `factor * sign + offset`.
void append_sign(Composition sign, double factor, double offset, Approximation& to) {
  Series& last = sign.stages.back().series;
  for (long double& coefficient : last.coefficients) coefficient *= factor;
  last.coefficients[0] = offset;
  for (const Stage& stage : sign.stages) {
    to.append(curve_of(stage.series), stage.series.degree(), to.last());
    if (&stage == &sign.stages.back()) break;
    to.ranges.back() = {-1, 1};
    if (stage.room > 0) to.absorbed[to.last()] = stage.room;
  }
}

}  // namespace

Approximation by_sign(Kind kind, Bounds domain, double gap, double error) {
  const double radius = domain.magnitude();
  Approximation found{.domain = domain, .scale = 1 / radius};
  if (kind == Kind::Step) {
    const Composition sign = compose(gap / radius, 2 * error, true);
    append_sign(sign, 0.5, 0.5, found);
    found.error = sign.error / 2;
    return found;
  }
  if (kind == Kind::IsZero) {
    // At a tie the slopes are steepest, so no noise can be allowed for.
    const Composition sign = compose(gap / radius, error / 3, false);
    append_sign(sign, 1, 0, found);
    const Bounds square = found.ranges.back().squared();
    const uint32_t product = found.append(CurveStep::product(found.last(), found.last()), square);
    found.append({{{product, -1}}, 1}, square * -1.0 + Bounds{1, 1});
    found.error = 3 * sign.error;
    return found;
  }
  // Both are x times a sign, so the sign may be far off where x is small.
  const double factor = kind == Kind::Relu ? radius / 2 : radius;
  const double allowed = error / factor;
  Composition sign;
  for (const double widths : {9.0, 7.0, 5.0, 3.0, 0.9}) {
    const double least = std::min(widths * allowed, 0.9);
    sign = compose(least, allowed, true);
    found.error = factor * std::max(sign.error, error_in_gap(sign, least));
    if (found.error <= error) break;
  }
  append_sign(sign, factor, radius - factor, found);
  found.append(CurveStep::product(0, found.last()), {-found.error, radius + found.error});
  return found;
}

}  // namespace t2
