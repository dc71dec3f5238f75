// Bounds a curve by cutting its domain into cells. Within a cell, a step whose slope keeps its sign lies between its
// values at the two ends, and any other within its slope's reach of its value in the middle.
#include <array>
#include <deque>
#include <numeric>

#include "compiler/curves/curve.hpp"

namespace t2 {
namespace {

constexpr size_t kMostCells = 4096;
/// A long curve gets fewer cells, so that its cells times its pairs of steps stay below this.
constexpr size_t kMostWorkOnGains = 400'000'000;
/// A cell is cut while a step moves by more than this share of its size across it, which would blur the gains.
constexpr double kWidestMove = 1.0 / 16;
/// It is also cut while its bounds pass the values that were seen by more than this share.
constexpr double kLargestOvershoot = 0x1p-16;

Bounds exactly(double value) { return {value, value}; }
Bounds finite_or_all(Bounds bounds) { return bounds.low <= bounds.high ? bounds : Bounds{-HUGE_VAL, HUGE_VAL}; }

class Subdivision {
 public:
  explicit Subdivision(const Curve& curve) : curve_(curve), multiples_(curve.size()), states_(curve.size()) {
    for (uint32_t i = 0; i < curve.size(); ++i) {
      const CurveStep& step = curve[i];
      multiples_[i] = {i, 1};
      if (step.terms.size() != 1 || step.offset != 0) continue;
      const CurveStep::Term inner = multiples_[step.terms[0].step];
      multiples_[i] = {inner.step, inner.weight * step.terms[0].weight};
    }
  }

  /// Calls `visit` once for each final cell, whose bounds `value` then gives.
  template <typename Visit>
  void for_each_cell(Bounds domain, size_t most_cells, Visit visit) {
    std::deque<Bounds> waiting = {domain};
    for (size_t cells = 1; !waiting.empty(); waiting.pop_front()) {
      const Bounds cell = waiting.front();
      const double middle = std::midpoint(cell.low, cell.high);
      evaluate({cell.low, middle, cell.high});
      if (cells < most_cells && cell.low < middle && middle < cell.high && is_coarse()) {
        waiting.insert(waiting.end(), {{cell.low, middle}, {middle, cell.high}});
        ++cells;
      } else {
        visit();
      }
    }
  }

  Bounds value(size_t step) const { return states_[step].value; }

 private:
  using Points = std::array<double, 3>;

  struct State {
    /// The values at the cell's start, middle and end.
    Points points{};
    Bounds value;
    Bounds slope;
    /// The least and the greatest of the points in all cells so far.
    Bounds seen{HUGE_VAL, -HUGE_VAL};
  };

  void evaluate(const Points& cell) {
    const double radius = cell[2] - cell[1];
    for (size_t i = 0; i < curve_.size(); ++i) {
      State& state = states_[i];
      if (i == 0) {
        state = {cell, {cell[0], cell[2]}, exactly(1), state.seen};
      } else if (curve_[i].is_product) {
        multiply(curve_[i], state);
      } else {
        add_up(curve_[i], state);
      }
      state.slope = finite_or_all(state.slope);
      const auto [start, middle, end] = state.points;
      const Bounds ends = exactly(start).joined(exactly(end));
      const bool is_monotone = state.slope.low >= 0 || state.slope.high <= 0;
      const Bounds by_slope = is_monotone ? ends : exactly(middle) + state.slope * Bounds{-radius, radius};
      state.value = finite_or_all(state.value).narrowed(by_slope);
      state.seen = state.seen.joined(ends).joined(exactly(middle));
    }
  }

  void multiply(const CurveStep& step, State& state) const {
    const State& a = states_[step.terms[0].step];
    const State& b = states_[step.terms[1].step];
    for (size_t k = 0; k < state.points.size(); ++k) state.points.at(k) = a.points.at(k) * b.points.at(k);
    state.slope = a.slope * b.value + b.slope * a.value;
    // (2 y) y is a multiple of a square, and so keeps its sign.
    const CurveStep::Term left = multiples_[step.terms[0].step];
    const CurveStep::Term right = multiples_[step.terms[1].step];
    state.value =
        left.step == right.step ? value(left.step).squared() * (left.weight * right.weight) : a.value * b.value;
  }

  void add_up(const CurveStep& step, State& state) const {
    state.points.fill(step.offset);
    state.value = exactly(step.offset);
    state.slope = {};
    for (const auto [operand, weight] : step.terms) {
      const State& term = states_[operand];
      for (size_t k = 0; k < state.points.size(); ++k) state.points.at(k) += weight * term.points.at(k);
      state.value = state.value + term.value * weight;
      state.slope = state.slope + term.slope * weight;
    }
  }

  bool is_coarse() const {
    return std::ranges::any_of(states_, [](const State& state) {
      const double size = state.seen.magnitude();
      const double overshoot = std::max(state.seen.low - state.value.low, state.value.high - state.seen.high);
      return state.value.high - state.value.low > kWidestMove * size || overshoot > kLargestOvershoot * size;
    });
  }

  const Curve& curve_;
  /// Each step as a multiple of an earlier one, or of itself.
  std::vector<CurveStep::Term> multiples_;
  std::vector<State> states_;
};

/// The derivatives of one step by each earlier step, as middles and radii, which multiply quickly.
struct Derivatives {
  std::vector<double> middles;
  std::vector<double> radii;

  void add(const Derivatives& other, Bounds factor) {
    const double middle = std::midpoint(factor.low, factor.high);
    const double radius = factor.high - middle;
    for (size_t j = 0; j < other.middles.size(); ++j) {
      middles[j] += middle * other.middles[j];
      radii[j] += std::abs(middle) * other.radii[j] + radius * (std::abs(other.middles[j]) + other.radii[j]);
    }
  }
};

}  // namespace

void Enclosure::join(const Enclosure& other) {
  for (size_t i = 0; i < ranges.size(); ++i) ranges[i] = ranges[i].joined(other.ranges[i]);
  for (size_t i = 0; i < gains.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) gains[i][j] = std::max(gains[i][j], other.gains[i][j]);
  }
}

std::vector<Bounds> ranges_of(const Curve& curve, Bounds domain) {
  std::vector<Bounds> ranges(curve.size(), {HUGE_VAL, -HUGE_VAL});
  Subdivision cells(curve);
  cells.for_each_cell(domain, kMostCells, [&] {
    for (size_t i = 0; i < ranges.size(); ++i) ranges[i] = ranges[i].joined(cells.value(i));
  });
  return ranges;
}

Enclosure with_gains(const Curve& curve, Bounds domain) {
  Enclosure found{std::vector<Bounds>(curve.size(), {HUGE_VAL, -HUGE_VAL})};
  for (size_t i = 0; i < curve.size(); ++i) found.gains.emplace_back(i + 1);
  std::vector<Derivatives> rows(curve.size());
  Subdivision cells(curve);
  cells.for_each_cell(domain, std::min(kMostCells, kMostWorkOnGains / curve.size() / curve.size()), [&] {
    for (size_t i = 0; i < curve.size(); ++i) {
      found.ranges[i] = found.ranges[i].joined(cells.value(i));
      Derivatives& row = rows[i];
      row.middles.assign(i + 1, 0);
      row.radii.assign(i + 1, 0);
      row.middles[i] = 1;
      const std::vector<CurveStep::Term>& terms = curve[i].terms;
      for (size_t k = 0; k < terms.size(); ++k)
        row.add(rows[terms[k].step], curve[i].is_product ? cells.value(terms[1 - k].step) : exactly(terms[k].weight));
      for (size_t j = 0; j <= i; ++j) {
        const double gain = std::abs(row.middles[j]) + row.radii[j];
        found.gains[i][j] = std::isnan(gain) ? HUGE_VAL : std::max(found.gains[i][j], gain);
      }
    }
  });
  return found;
}

}  // namespace t2
