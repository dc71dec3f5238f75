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
};

/// Lays a graph out in stages. The layout is empty if no node is worth moving.
StagedLayout lay_out_stages(const Terms& terms, size_t row_length);

}  // namespace t2
