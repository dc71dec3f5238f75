// Finds the reductions that loops hide under conditions and indices, and gives them the form that an expert would
// write.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

struct IdiomOptions {
  /// Whether more work is worth much less depth, as on the ring schemes.
  bool favours_depth = false;
  /// Whether many values may share a ciphertext.
  bool packs = false;
};

/// Returns graphs with the same outputs as `graph`, the likely cheapest first. The last suits any size.
std::vector<Graph> idiomatic_forms(const Graph& graph, IdiomOptions options);

}  // namespace t2
