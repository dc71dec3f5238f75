// Range analysis: what each node can hold, for all inputs in range.
#pragma once

#include <memory>

#include "compiler/ir/word/graph.hpp"
#include "compiler/support/bounds.hpp"

namespace t2 {

/// Returns an interval for each node, over all its lanes. A word's interval bounds its unsigned value. Under a modulus,
/// some integer congruent to the value lies in the interval.
std::vector<Interval> analyse_ranges(const Graph& graph);

/// The intervals of `analyse_ranges`, and for each word, whatever its type, that of its value in two's complement.
struct Ranges {
  std::vector<Interval> plain;
  std::vector<Interval> with_sign;

  Interval of(NodeId id, bool is_signed) const { return is_signed ? with_sign[id] : plain[id]; }
};
Ranges analyse_both_ranges(const Graph& graph);

class RangeAnalysis;

/// The same ranges, for a graph that is still being built.
class GrowingRanges {
 public:
  explicit GrowingRanges(const Graph& graph);
  GrowingRanges(const GrowingRanges&) = delete;
  GrowingRanges& operator=(const GrowingRanges&) = delete;
  ~GrowingRanges();

  /// Analyses the nodes that were added since the last call.
  const Ranges& now();
  /// Narrows the range of the node that was analysed last.
  void narrow_last(Interval known);

 private:
  std::unique_ptr<RangeAnalysis> analysis_;
};

/// Returns the range of all values that a word of this type can stand for.
Interval whole_range(WordType type);
/// Returns the narrowest type of word that holds the range. It is signed only if it must be.
WordType least_word(Interval range);
/// Returns the least interval that holds every lane.
Interval range_of_lanes(const Lanes& contents);

inline Bounds bounds_of(Interval range) { return {static_cast<double>(range.low), static_cast<double>(range.high)}; }
inline Interval point(long double value) { return {value, value}; }
Interval hull(Interval a, Interval b);
/// Returns the intersection of two intervals.
Interval common(Interval a, Interval b);
Interval absolute(Interval a);
Interval operator+(Interval a, Interval b);
Interval operator-(Interval a);
Interval operator-(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval squared(Interval a);

}  // namespace t2
