// Builds a simplified graph, and knows each node's range and depth as it goes.
//
// A truth is a value that is 0 or 1. Its narrow form is a word of one bit, or in a graph of integers the value itself.
// "And" and "or" are the minimum and the maximum of narrow truths, and "f is not set, and x" is f < x. So a flag that
// is set once is a running maximum, and whatever is recorded with it is that maximum's position.
#pragma once

#include <optional>

#include "compiler/ir/word/ranges.hpp"
#include "compiler/passes/simplifier.hpp"

namespace t2 {

/// Returns a rough depth of a node's circuit, given those of the nodes before it.
uint32_t rough_depth(const Graph& graph, NodeId id, const std::vector<uint32_t>& earlier);

class Algebra {
 public:
  explicit Algebra(const Graph& from) : from_(from), simplifier_(from, true), ranges_(simplifier_.graph()) {}

  /// Calls `replace` as `rewrite` does, and returns the new graph with all its drafts still in it.
  template <typename Replace>
  const Graph& rebuild(Replace replace) {
    rewrite(from_, simplifier_.graph(), [&](NodeId id, const Node& node) {
      where_ = node.where;
      return renamed_.emplace_back(replace(id, node));
    });
    return graph();
  }

  /// Returns the new node of an old one that `rebuild` has passed.
  NodeId renamed(NodeId old) const { return renamed_[old]; }
  const Graph& graph() const { return simplifier_.graph(); }
  /// Returns a copy, since the graph may grow while it is in use.
  Node operator[](NodeId id) const { return graph()[id]; }
  bool is_constant(NodeId id) const { return graph().constant(id) != nullptr; }
  bool holds(NodeId id, int64_t value) const { return simplifier_.holds(id, value); }
  /// Returns the range of a node, read by its own signedness.
  Interval range(NodeId id) { return ranges_.now().of(id, graph()[id].type.is_signed); }
  uint32_t depth(NodeId id);
  /// Whether the node's values have a true order, which residues under a given modulus lack.
  bool is_ordered(NodeId id) { return graph()[id].type.width > 0 || graph().modulus == 0 || is_truth(id); }

  NodeId copy(const Node& node) { return simplifier_.add(node); }
  NodeId constant(int64_t value, WordType type) { return simplifier_.constant(Integer(value), type, where_); }
  /// The result has the type of `a`.
  NodeId apply(Op op, NodeId a, NodeId b = kNoNode) { return copy({op, graph()[a].type, {a, b, kNoNode}, 0, where_}); }
  NodeId less(NodeId a, NodeId b) { return copy({Op::Less, truth_type(), {a, b, kNoNode}, 0, where_}); }
  NodeId selection(NodeId condition, NodeId yes, NodeId no) {
    return copy({Op::Select, graph()[yes].type, {condition, yes, no}, 0, where_});
  }
  NodeId converted(NodeId id, WordType type);
  NodeId equal(NodeId a, NodeId b) { return copy({Op::Equal, truth_type(), {a, b, kNoNode}, 0, where_}); }
  /// Joins two values of which at least one is zero, so that the range does not grow.
  NodeId one_of(NodeId a, NodeId b) {
    const WordType type = graph()[a].type;
    return copy({type.width > 0 ? Op::Xor : Op::Add, type, {a, b, kNoNode}, kOneOperandIsZero, where_});
  }
  /// Tests an integer count for zero, by the same polynomial as all other counts from this place in the source.
  NodeId is_zero_count(NodeId count) {
    return copy({Op::Equal, {}, {count, constant(0, {}), kNoNode}, kTestsACount, where_});
  }

  bool is_truth(NodeId id);
  bool is_narrow_truth(NodeId id) { return graph()[id].type == truth_type() && is_truth(id); }
  /// Returns a truth's narrow form. Of any other word, it returns the lowest bit.
  NodeId narrowed(NodeId id);

  // The rest take narrow truths, and return one.
  NodeId truth(bool value) { return constant(value ? 1 : 0, truth_type()); }
  /// Returns what the truth is the negation of, or kNoNode.
  NodeId negation_of(NodeId id);
  NodeId negated(NodeId id);
  NodeId both(NodeId a, NodeId b);
  NodeId either(NodeId a, NodeId b);
  /// Returns the two truths that `both` made this one of, if it did.
  std::optional<std::pair<NodeId, NodeId>> conjuncts_of(NodeId id) const;

 private:
  /// A truth that says: `flag` is not set, and `rest` holds.
  struct Unless {
    NodeId flag;
    NodeId rest;
  };

  WordType truth_type() const { return {graph().domain == Domain::Word ? 1U : 0U}; }
  std::optional<Unless> as_unless(NodeId id);
  /// Joins two truths, with up to `flags` of their deepest negated parts outermost.
  NodeId with_flags_outside(NodeId a, NodeId b, int flags);

  const Graph& from_;
  Simplifier simplifier_;
  GrowingRanges ranges_;
  std::vector<NodeId> renamed_;
  std::vector<uint32_t> depths_;
  std::unordered_map<NodeId, std::pair<NodeId, NodeId>> conjuncts_;
  Location where_;
};

}  // namespace t2
