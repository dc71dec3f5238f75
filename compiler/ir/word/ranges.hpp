// Range analysis: what each node can hold, for all inputs in range.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// An interval for each node, over all its lanes. A word's interval is of its unsigned value. Under a modulus, some
/// integer congruent to the value lies in the interval.
std::vector<Interval> analyse_ranges(const Graph& graph);

/// The same, and for each word also the interval of its value in two's complement, whatever its type.
struct Ranges {
  std::vector<Interval> plain;
  std::vector<Interval> with_sign;

  Interval of(NodeId id, bool is_signed) const { return is_signed ? with_sign[id] : plain[id]; }
};
Ranges analyse_both_ranges(const Graph& graph);

/// All that a word of this type can stand for.
Interval whole_range(WordType type);
/// The narrowest word that holds the range, signed only if it must be.
WordType least_word(Interval range);
/// Of all its lanes.
Interval range_of_lanes(const Lanes& contents);

inline Interval point(long double value) { return {value, value}; }
Interval hull(Interval a, Interval b);
/// Of two intervals that hold one value.
Interval common(Interval a, Interval b);
Interval absolute(Interval a);
Interval operator+(Interval a, Interval b);
Interval operator-(Interval a);
Interval operator-(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval squared(Interval a);

}  // namespace t2
