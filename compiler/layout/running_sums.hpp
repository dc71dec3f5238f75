// Prefix sums: sums that each add a little to the one before, and that are all needed.
#pragma once

#include "compiler/layout/terms.hpp"

namespace t2 {

/// A quick test, which is true of every graph in which `find_running_sums` finds a chain.
bool may_have_running_sums(const Graph& graph);

/// Returns, for each later sum of a long chain, the node before it. That node is one of its terms, with weight 1.
/// `terms` must inline no sums.
std::unordered_map<NodeId, NodeId> find_running_sums(const Terms& terms);

}  // namespace t2
