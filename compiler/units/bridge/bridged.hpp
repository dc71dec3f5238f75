// A word graph in which some values are residues.
#pragma once

#include <optional>

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Below this a long double is exact, and sums of two values fit in 64 bits.
constexpr long double kLargestExactResidue = 0x1p62L;

struct Bridged {
  Graph graph;
  /// For each output of a residue, the least integer that it can stand for. Empty for a word.
  std::vector<std::optional<int64_t>> least;
  /// Under this or any larger one, no two integers that must be told apart are congruent.
  uint64_t least_modulus = 2;
};

/// A program whose author chose its EncMod values. Without a modulus of its own, it is refused where exact results
/// would need one above `largest_modulus`.
Bridged keep_bridges(const Graph& graph, uint64_t largest_modulus);

/// Moves to residues each word that no comparison or bit operation needs, as far as `largest_modulus` holds their exact
/// values. An output that moved is congruent to its word modulo 2 to the width.
Bridged place_bridges(const Graph& words, uint64_t largest_modulus);

}  // namespace t2
