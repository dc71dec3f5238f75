// Minima and maxima of integers in a narrow range, by one test for each threshold.
//
//   max(a, b, c) < t  is  (a < t) * (b < t) * (c < t),  and a value is its bound less the thresholds that lie above it
//
// Only the first operands are compared. So n values in a range of r take depth log r + log n, where a tournament takes
// log r * log n. There are r times as many products, but they fill the slots of few ciphertexts.
#pragma once

#include <functional>
#include <unordered_map>

#include "compiler/units/modular/tables.hpp"

namespace t2 {

/// Whether a minimum or maximum is taken of others, and the ranges are narrow enough for thresholds.
bool suits_thresholds(const Graph& graph, uint64_t modulus);

class Thresholds {
 public:
  /// Gives the new node of an old one.
  using Renamed = std::function<NodeId(NodeId)>;

  Thresholds(const Graph& from, const std::vector<Interval>& ranges, Graph& to, Tables& tables, Renamed renamed)
      : from_(from), ranges_(ranges), to_(to), tables_(tables), renamed_(std::move(renamed)) {}

  /// Whether the node is a minimum or a maximum, or orders one.
  bool handles(NodeId id) const;
  NodeId lower(NodeId id);

 private:
  int64_t low(NodeId id) const { return static_cast<int64_t>(ranges_[id].low); }
  int64_t high(NodeId id) const { return static_cast<int64_t>(ranges_[id].high); }
  NodeId apply(Op op, NodeId a, NodeId b) { return to_.add(op, {}, {a, b}, where_); }
  NodeId constant(int64_t value) { return to_.add_constant(value, {}, where_); }
  NodeId complement(NodeId truth) { return apply(Op::Subtract, constant(1), truth); }
  /// Returns the truth of `id` < `threshold`.
  NodeId is_below(NodeId id, int64_t threshold);
  NodeId is_less(NodeId a, NodeId b);
  /// Joins the tests of two operands against one threshold.
  NodeId joined(Op op, NodeId first, NodeId second);
  uint32_t height(NodeId id) const { return heights_.contains(id) ? heights_.at(id) : 0; }

  const Graph& from_;
  const std::vector<Interval>& ranges_;
  Graph& to_;
  Tables& tables_;
  Renamed renamed_;
  /// For each old node, its tests against low + 1 to high. A test that nothing has needed is kNoNode.
  std::unordered_map<NodeId, std::vector<NodeId>> tests_;
  /// For each old minimum or maximum, the height of its tree.
  std::unordered_map<NodeId, uint32_t> heights_;
  Location where_;
};

}  // namespace t2
