// A read at a secret index is a pick: a sum of selections, of which at most one holds.
#pragma once

#include <functional>

#include "compiler/idioms/algebra.hpp"

namespace t2 {

class Picks {
 public:
  using Select = std::function<NodeId(NodeId condition, NodeId yes, NodeId no)>;

  Picks(const Graph& from, Algebra& to, bool splits_indices);

  bool is_pick(NodeId old) const { return is_root_[old]; }
  /// Takes the pick `old`, which was copied to `copy`, and returns its value. If the index was itself selected among
  /// indices that have been looked up, as in `if (a[i] > a[best]) best = i`, that is a selection among the results.
  NodeId read(NodeId old, NodeId copy, const Select& select);
  /// Returns the formula with `element` in place of a pick that reads that element wherever `condition` holds.
  /// Returns the formula unchanged if there is no such pick near its top.
  NodeId resolved(NodeId formula, NodeId condition, NodeId element, int steps = kMostStepsToAPick);

 private:
  static constexpr int kMostStepsToAPick = 3;
  /// The new nodes of each condition and its value.
  using Choices = std::vector<std::pair<NodeId, NodeId>>;

  /// Lists the choices in order, and returns the old index that they all test, or else kNoNode.
  NodeId collect(NodeId old, Choices& choices) const;
  NodeId through_selection(NodeId index, const std::vector<NodeId>& table, const Select& select);
  NodeId digit_by_digit(NodeId index, std::vector<NodeId> table);
  NodeId pick(NodeId index, std::span<const NodeId> values, int64_t first);

  const Graph& from_;
  Algebra& to_;
  bool splits_indices_;
  std::vector<bool> is_root_;
  /// For each new pick, its choices, sorted.
  std::unordered_map<NodeId, Choices> choices_;
  /// For each array that has been read, the result for each index.
  std::map<std::vector<NodeId>, std::map<NodeId, NodeId>> looked_up_;
};

}  // namespace t2
