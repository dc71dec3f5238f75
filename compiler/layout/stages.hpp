// Layouts for a program whose layers read one another's results: each shared value is computed once, in one slot.
#pragma once

#include "compiler/layout/packs.hpp"

namespace t2 {

/// Where a node was computed: an index among the packs, and a slot.
struct Home {
  size_t pack = 0;
  size_t slot = 0;
};

struct StagedLayout {
  /// The outputs and the moved nodes, in one row each, and in an order in which they can be computed.
  std::vector<Pack> packs;
  /// The homes of the shared nodes that cost more to repeat than to move.
  std::unordered_map<NodeId, Home> homes;
  /// For each pack of running sums, the number of slots from one sum to the next. The row's second half stays empty.
  std::map<size_t, size_t> scans;
  /// For each later sum of such a pack, the sum before it.
  std::unordered_map<NodeId, NodeId> previous;
};

/// Lays a graph out in stages. The layout is empty if no node is worth moving, or if `scans` finds no running sums.
StagedLayout lay_out_stages(const Terms& terms, size_t row_length, bool scans);

}  // namespace t2
