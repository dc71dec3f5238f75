// Range analysis without rounding, for integers of any size. It is slower than that of ranges.hpp.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

struct ExactRange {
  Integer low;
  Integer high;

  bool within(const ExactRange& other) const { return low >= other.low && high <= other.high; }
  bool has_zero() const { return low <= 0 && high >= 0; }
  /// Returns the narrowest type of word that holds the range. It is signed only if it must be.
  WordType least_word() const;
};

ExactRange hull(const ExactRange& a, const ExactRange& b);
ExactRange values_of(WordType type);

/// Returns each node's range, over all its lanes. A word is read by its own signedness, and one that may wrap gets its
/// type's whole range. An integer that passes `kExactWord` gets the whole range of that.
std::vector<ExactRange> exact_ranges(const Graph& graph);

}  // namespace t2
