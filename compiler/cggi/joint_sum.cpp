#include "compiler/cggi/joint_sum.hpp"

#include <bit>
#include <numeric>
#include <utility>

namespace t2::cggi {
namespace {

using Weights = std::array<int, 4>;

constexpr size_t kMostKeptWeights = 48;
/// A table that changes often is noisier to extract, and harder to join with others.
constexpr double kNoiseOfAChange = 8;

int dot(const Weights& a, const Weights& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0); }

int span_of(const Weights& weights) {
  return std::accumulate(weights.begin(), weights.end(), 0, [](int sum, int weight) { return sum + std::abs(weight); });
}

/// Lists the choices of weights for `count` axes, smallest span first. A choice and its negative count as one.
std::vector<Weights> list_weights(size_t count, int largest_span) {
  std::vector<Weights> all = {{}};
  for (size_t axis = 0; axis < count; ++axis) {
    for (size_t i = 0, known = all.size(); i < known; ++i) {
      for (const int weight : {1, 2, 3, 4, 8, -1, -2, -3, -4, -8}) {
        Weights longer = all[i];
        longer[axis] = weight;
        if (span_of(longer) <= largest_span && (weight > 0 || i > 0)) all.push_back(longer);
      }
    }
  }
  std::ranges::stable_sort(all, {}, [](const Weights& weights) {
    return std::pair(span_of(weights), std::ranges::count_if(weights, [](int weight) { return weight < 0; }));
  });
  return all;
}

/// The outcome at each sum. `gather` fails if two points have the same sum but different outcomes.
struct Outcomes {
  Sums reached = 0;
  std::array<uint64_t, 32> by_sum;

  template <typename Points>
  bool gather(const Points& points, const Weights& weights, int least) {
    return std::ranges::all_of(points, [&](const auto& point) {
      const auto sum = static_cast<unsigned>(dot(point.at, weights) - least);
      if ((reached >> sum) % 2 == 1) return by_sum[sum] == point.outcome;
      reached |= 1U << sum;
      by_sum[sum] = point.outcome;
      return true;
    });
  }

  int changes() const {
    int count = 0;
    uint64_t previous = by_sum[0];
    for (Sums left = reached; left != 0; left &= left - 1) {
      const uint64_t outcome = by_sum[static_cast<size_t>(std::countr_zero(left))];
      count += std::exchange(previous, outcome) != outcome ? 1 : 0;
    }
    return count;
  }
};

Sums shifted(Sums sums, int steps) {
  return steps < 0 ? sums >> static_cast<unsigned>(-steps) : sums << static_cast<unsigned>(steps);
}

}  // namespace

void JointSums::begin(BlindRotationId first, BlindRotationId second, std::span<const SignalId> wanted) {
  first_ = first;
  second_ = second;
  wanted_count_ = wanted.size();
  points_.clear();
  candidates_.clear();
  gather_leaves();
  tabulate_outcomes(wanted);
  if (leaves_.size() <= kAxes) {
    search_by_leaves();
  } else {
    search_by_sums();
  }
  std::ranges::sort(candidates_, std::greater(), [](const Candidate& candidate) {
    return std::tie(candidate.sum_count, candidate.noise, candidate.weights);
  });
}

void JointSums::gather_leaves() {
  leaves_.clear();
  fed_.clear();
  divisor_ = 0;
  for (const Term term : network_.blind_rotations[first_].terms) leaves_.push_back({term.signal, term.weight});
  for (const Term term : network_.blind_rotations[second_].terms) {
    if (network_.signals[term.signal].source == first_) {
      fed_.push_back(term);
      continue;
    }
    auto place = std::ranges::lower_bound(leaves_, term.signal, {}, &Leaf::signal);
    if (place == leaves_.end() || place->signal != term.signal) place = leaves_.insert(place, {term.signal});
    place->in_second = term.weight;
    divisor_ = std::gcd(divisor_, term.weight);
  }
  divisor_ = std::max(divisor_, 1);
  for (Leaf& leaf : leaves_) {
    leaf.in_second /= divisor_;
    leaf.variance = network_.variance(leaf.signal);
  }
  least_first_ = least_sum(network_.blind_rotations[first_].terms);
  least_second_ = least_sum(network_.blind_rotations[second_].terms);
}

void JointSums::tabulate_outcomes(std::span<const SignalId> wanted) {
  first_outcomes_ = second_outcomes_ = {};
  fed_sums_ = {};
  const Sums first_sums = reachable_sums(network_.blind_rotations[first_].terms);
  const Sums second_sums = reachable_sums(network_.blind_rotations[second_].terms);
  const auto for_each_one = [&](SignalId id, auto visit) {
    const Signal& signal = network_.signals[id];
    for (Sums left = signal.ones & (signal.source == first_ ? first_sums : second_sums); left != 0; left &= left - 1)
      visit(static_cast<size_t>(std::countr_zero(left)));
  };
  for (size_t i = 0; i < wanted.size(); ++i) {
    auto& outcomes = network_.signals[wanted[i]].source == first_ ? first_outcomes_ : second_outcomes_;
    for_each_one(wanted[i], [&](size_t sum) { outcomes[sum] |= uint64_t{1} << i; });
  }
  for (const Term term : fed_) for_each_one(term.signal, [&](size_t sum) { fed_sums_[sum] += term.weight; });
}

uint64_t JointSums::outcome(int first_sum, int second_sum) const {
  const auto row = static_cast<size_t>(first_sum - least_first_);
  const int whole = second_sum * divisor_ + fed_sums_[row] - least_second_;
  return first_outcomes_[row] | second_outcomes_[static_cast<size_t>(whole)];
}

void JointSums::search_by_leaves() {
  for (size_t row = 0; row < size_t{1} << leaves_.size(); ++row) {
    Point point{};
    int first_sum = 0;
    int second_sum = 0;
    for (size_t i = 0; i < leaves_.size(); ++i) {
      point.at[i] = static_cast<int>((row >> i) % 2);
      first_sum += point.at[i] * leaves_[i].in_first;
      second_sum += point.at[i] * leaves_[i].in_second;
    }
    point.outcome = outcome(first_sum, second_sum);
    points_.push_back(point);
  }
  for (const auto& [weights, changes] : separations()) propose(weights, changes);
}

const std::vector<JointSums::Separation>& JointSums::separations() {
  uint64_t partition = 0;
  for (const Point& point : points_) {
    const auto first_alike = std::ranges::find(points_, point.outcome, &Point::outcome) - points_.begin();
    partition = 16 * partition + static_cast<uint64_t>(first_alike);
  }
  const auto [found, is_new] = known_[leaves_.size()].try_emplace(partition);
  if (!is_new) return found->second;

  std::vector<Weights>& all = all_weights_[leaves_.size()];
  if (all.empty()) all = list_weights(leaves_.size(), std::min(2 * network_.set.values, 1 << leaves_.size()) - 1);
  for (const Weights& weights : all) {
    const int least = (dot(weights, {1, 1, 1, 1}) - span_of(weights)) / 2;
    if (Outcomes outcomes; outcomes.gather(points_, weights, least))
      found->second.push_back({weights, outcomes.changes()});
    if (found->second.size() == kMostKeptWeights) break;
  }
  return found->second;
}

void JointSums::search_by_sums() {
  // The candidates keep one of the two sums as it is, and scale the other by each factor that still fits.
  const int most = 2 * network_.set.values;
  propose({1, 0});
  for (const int sign : {1, -1}) {
    for (const size_t scaled : {0U, 1U}) {
      for (int factor = 1 + static_cast<int>(scaled); factor < most; ++factor) {
        Weights weights = {1, sign};
        weights[scaled] *= factor;
        const size_t before = candidates_.size();
        propose(weights);
        if (candidates_.size() == before && factor > 1) break;
      }
    }
  }

  // Not every pair of the two sums occurs, since they may share leaves. `pairs` collects those that do.
  int least_rest = 0;
  for (const Leaf& leaf : leaves_) least_rest += std::min(leaf.in_second, 0);
  std::array<Sums, 32> pairs = {};
  pairs[static_cast<size_t>(-least_first_)] = shifted(1, -least_rest);
  const int rows = sum_count(network_.blind_rotations[first_].terms);
  for (const Leaf& leaf : leaves_) {
    const std::array<Sums, 32> before = pairs;
    for (int row = std::max(-leaf.in_first, 0); row < rows - std::max(leaf.in_first, 0); ++row)
      pairs[static_cast<size_t>(row) + static_cast<size_t>(leaf.in_first)] |=
          shifted(before[static_cast<size_t>(row)], leaf.in_second);
  }
  for (int row = 0; row < rows; ++row) {
    for (Sums left = pairs[static_cast<size_t>(row)]; left != 0; left &= left - 1) {
      const Weights at = {row + least_first_, std::countr_zero(left) + least_rest};
      points_.push_back({at, outcome(at[0], at[1])});
    }
  }
}

int JointSums::weight_of(size_t leaf, const Weights& weights) const {
  if (leaves_.size() <= kAxes) return weights[leaf];
  return weights[0] * leaves_[leaf].in_first + weights[1] * leaves_[leaf].in_second;
}

void JointSums::propose(const Weights& weights, int changes) {
  Candidate candidate{1, kNoiseOfAChange * changes, weights};
  for (size_t i = 0; i < leaves_.size(); ++i) {
    const int weight = weight_of(i, weights);
    candidate.sum_count += std::abs(weight);
    candidate.noise += weight * weight * leaves_[i].variance;
  }
  if (candidate.sum_count <= 2 * network_.set.values) candidates_.push_back(candidate);
}

std::optional<JointSums::Found> JointSums::next() {
  std::optional<Found> found;
  for (; !found && !candidates_.empty(); candidates_.pop_back()) found = attempt(candidates_.back().weights);
  return found;
}

std::optional<JointSums::Found> JointSums::attempt(const Weights& weights) const {
  int least = 0;
  for (size_t i = 0; i < leaves_.size(); ++i) least += std::min(weight_of(i, weights), 0);
  Outcomes outcomes;
  if (!outcomes.gather(points_, weights, least)) return std::nullopt;

  Found found;
  for (size_t i = 0; i < wanted_count_; ++i) {
    Sums ones = 0;
    for (Sums left = outcomes.reached; left != 0; left &= left - 1) {
      const auto sum = static_cast<unsigned>(std::countr_zero(left));
      ones |= static_cast<Sums>((outcomes.by_sum[sum] >> i) % 2) << sum;
    }
    if (!Table::through(outcomes.reached, ones, network_.set.values)) return std::nullopt;
    found.ones.push_back(ones);
  }
  for (size_t i = 0; i < leaves_.size(); ++i) {
    if (const int weight = weight_of(i, weights); weight != 0) found.terms.push_back({leaves_[i].signal, weight});
  }
  return found;
}

}  // namespace t2::cggi
