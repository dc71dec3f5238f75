// What the units that compare integers share: which differences a comparison can meet, and what that asks of a modulus.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Interpolation is quadratic in the number of differences, and `bin` is faster long before this many.
constexpr size_t kMostDifferences = 8192;

/// Whether the operation compares. `min`, `max` and `abs` count as comparisons.
bool is_comparison(Op op);
bool has_comparisons(const Graph& graph);
Interval compared_difference(const Node& node, const std::vector<Interval>& ranges);

/// The residues that a value in `range` can have: first, first + 1, and so on.
struct Residues {
  Residues(Interval range, uint64_t modulus);

  int64_t first = 0;
  uint64_t count = 0;
};

inline bool is_negative(uint64_t residue, uint64_t modulus) { return residue > (modulus - 1) / 2; }

/// Refuses a modulus that is not prime, and an ordering of too many differences.
void check_comparable(const Graph& graph, const Node& node, Residues differences, uint64_t modulus);

}  // namespace t2
