// The search for one weighted sum that decides the tables of two blind rotations.
#pragma once

#include <unordered_map>

#include "compiler/cggi/network.hpp"

namespace t2::cggi {

class JointSums {
 public:
  struct Found {
    std::vector<Term> terms;
    /// For each wanted signal, the sums at which it is 1.
    std::vector<Sums> ones;
  };
  static constexpr size_t kMostSignals = 64;

  explicit JointSums(const Network& network) : network_(network) {}

  /// Starts a search. `second` may read outputs of `first`, and `wanted` are outputs of either.
  void begin(BlindRotationId first, BlindRotationId second, std::span<const SignalId> wanted);
  /// Returns the next joint sum, if any. Sums with the fewest values come first, and among them the least noisy.
  std::optional<Found> next();

 private:
  /// Up to this many bits are weighted one by one. With more, the two blind rotations' sums are weighted as wholes.
  static constexpr size_t kAxes = 4;
  using Weights = std::array<int, kAxes>;

  struct Leaf {
    SignalId signal = 0;
    int in_first = 0;
    int in_second = 0;
    double variance = 0;
  };
  /// One case that can occur: where it lies on the axes, and which wanted signals are set.
  struct Point {
    Weights at;
    uint64_t outcome;
  };
  struct Candidate {
    int sum_count;
    /// The noise of the sum, plus an estimate of the noise that its tables give out.
    double noise;
    Weights weights;
  };
  struct Separation {
    Weights weights;
    /// How often the outcome changes from one sum to the next.
    int changes;
  };

  void gather_leaves();
  void tabulate_outcomes(std::span<const SignalId> wanted);
  uint64_t outcome(int first_sum, int second_sum) const;
  void search_by_leaves();
  void search_by_sums();
  const std::vector<Separation>& separations();
  int weight_of(size_t leaf, const Weights& weights) const;
  void propose(const Weights& weights, int changes = 0);
  std::optional<Found> attempt(const Weights& weights) const;

  const Network& network_;
  BlindRotationId first_ = kNoBlindRotation;
  BlindRotationId second_ = kNoBlindRotation;
  size_t wanted_count_ = 0;
  std::vector<Leaf> leaves_;
  /// The terms of the second blind rotation that are outputs of the first.
  std::vector<Term> fed_;
  /// The greatest common divisor of the weights of the second blind rotation's other terms.
  int divisor_ = 1;
  int least_first_ = 0;
  int least_second_ = 0;
  /// `first_outcomes_` and `fed_sums_` are indexed by the first sum, and `second_outcomes_` by the second.
  std::array<uint64_t, 32> first_outcomes_ = {};
  std::array<int, 32> fed_sums_ = {};
  std::array<uint64_t, 32> second_outcomes_ = {};
  std::vector<Point> points_;
  /// The candidates that are left to try, with the best last.
  std::vector<Candidate> candidates_;
  /// The separations found so far, keyed by the number of leaves and by which points have equal outcomes.
  std::array<std::unordered_map<uint64_t, std::vector<Separation>>, kAxes + 1> known_;
  std::array<std::vector<Weights>, kAxes + 1> all_weights_;
};

}  // namespace t2::cggi
