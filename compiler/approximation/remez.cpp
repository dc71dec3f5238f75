#include "compiler/approximation/remez.hpp"

#include <numbers>
#include <tuple>
#include <utility>

namespace t2 {
namespace {

constexpr int kMostExchanges = 40;
constexpr size_t kPointsForEachTerm = 12;
constexpr int kRefinements = 30;

/// The polynomial is x q(w), where w runs from -1 to 1 as x runs from `least` to 1. A point is named by the angle whose
/// cosine is w.
class Exchange {
 public:
  Exchange(size_t terms, double least) : square_(least * least), weights_(terms) {}

  Bounds run() {
    std::vector<double> angles;
    for (size_t i = 0; i <= weights_.size(); ++i) angles.push_back(part_of_a_half_turn(i, weights_.size()));
    Bounds values;
    for (int round = 0; round < kMostExchanges; ++round) {
      const double levelled = level_errors_at(angles);
      angles = extremes();
      values = {HUGE_VAL, -HUGE_VAL};
      for (const double angle : angles) values = values.joined({at(angle), at(angle)});
      const double worst = std::max(1 - values.low, values.high - 1);
      if (angles.size() != weights_.size() + 1 || worst - levelled < 0x1p-12 * levelled * (1 - levelled)) break;
    }
    return values;
  }

  double operator()(double x) const { return x * inner((2 * x * x - 1 - square_) / (1 - square_)); }

  static double part_of_a_half_turn(size_t part, size_t parts) {
    return std::numbers::pi * static_cast<double>(part) / static_cast<double>(parts);
  }

 private:
  double x_at(double angle) const { return std::sqrt(square_ + (1 - square_) * std::pow(std::cos(angle / 2), 2)); }
  double at(double angle) const { return x_at(angle) * inner(std::cos(angle)); }

  /// This is Clenshaw's recurrence.
  double inner(double w) const {
    double next = 0;
    double after = 0;
    for (size_t k = weights_.size(); k-- > 1;) after = std::exchange(next, weights_[k] + 2 * w * next - after);
    return weights_[0] + w * next - after;
  }

  /// Sets the weights so that the errors at the angles are equal and alternate in sign. Returns their size.
  double level_errors_at(const std::vector<double>& angles) {
    const size_t count = angles.size();
    std::vector<std::vector<double>> rows(count);
    for (size_t i = 0; i < count; ++i) {
      for (size_t k = 0; k + 1 < count; ++k)
        rows[i].push_back(x_at(angles[i]) * std::cos(static_cast<double>(k) * angles[i]));
      rows[i].insert(rows[i].end(), {i % 2 == 0 ? 1.0 : -1.0, 1.0});
    }
    for (size_t k = 0; k < count; ++k) {
      const auto size = [&](const std::vector<double>& row) { return std::abs(row[k]); };
      std::swap(rows[k], *std::ranges::max_element(rows.begin() + static_cast<ptrdiff_t>(k), rows.end(), {}, size));
      for (size_t i = 0; i < count; ++i) {
        const double factor = i == k ? 0 : rows[i][k] / rows[k][k];
        for (size_t j = k; j <= count; ++j) rows[i][j] -= factor * rows[k][j];
      }
    }
    for (size_t k = 0; k + 1 < count; ++k) weights_[k] = rows[k][count] / rows[k][k];
    return std::abs(rows.back()[count] / rows.back()[count - 1]);
  }

  /// Returns the angle of the largest error in each stretch where the error keeps its sign.
  std::vector<double> extremes() const {
    const size_t points = kPointsForEachTerm * weights_.size();
    std::vector<std::pair<double, double>> peaks;
    for (size_t i = 0; i <= points; ++i) {
      const double angle = part_of_a_half_turn(i, points);
      const double error = at(angle) - 1;
      if (peaks.empty() || (error > 0) != (peaks.back().second > 0)) peaks.emplace_back(angle, error);
      if (std::abs(error) > std::abs(peaks.back().second)) peaks.back() = {angle, error};
    }
    std::vector<double> angles;
    for (auto [angle, error] : peaks) {
      double step = part_of_a_half_turn(1, points);
      for (int i = 0; i < kRefinements; ++i) {
        step /= 2;
        for (const double near : {std::max(angle - step, 0.0), std::min(angle + step, std::numbers::pi)}) {
          if (const double there = at(near) - 1; there / error > 1) std::tie(angle, error) = std::pair(near, there);
        }
      }
      angles.push_back(angle);
    }
    return angles;
  }

  double square_;
  std::vector<double> weights_;
};

}  // namespace

NearlyOne nearly_one(size_t degree, double least) {
  const size_t count = degree + 1;
  Exchange polynomial(count / 2, least);
  NearlyOne found{{Basis::Chebyshev, std::vector<long double>(count)}, polynomial.run()};
  for (size_t j = 0; j < count; ++j) {
    const double angle = Exchange::part_of_a_half_turn(2 * j + 1, 2 * count);
    const double value = polynomial(std::cos(angle));
    for (size_t k = 1; k < count; k += 2)
      found.series.coefficients[k] += 2 * value * std::cos(static_cast<double>(k) * angle) / static_cast<double>(count);
  }
  return found;
}

}  // namespace t2
