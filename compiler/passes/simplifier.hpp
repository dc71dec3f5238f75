// Builds a graph node by node, and simplifies each node as it is added.
#pragma once

#include <unordered_map>

#include "compiler/ir/word/rewriter.hpp"

namespace t2 {

class Simplifier {
 public:
  /// Constants are always folded. With `optimises`, equal computations are shared and identities are applied.
  Simplifier(const Graph& from, bool optimises) : from_(from), to_(empty_like(from)), optimises_(optimises) {}

  Graph& graph() { return to_; }
  const Graph& graph() const { return to_; }
  /// Takes a node whose operands are in the new graph. An input or a constant is copied from the old graph.
  NodeId add(const Node& node) {
    return node.operands().empty() ? share(copy_node(from_, node, to_)) : operation(node);
  }
  NodeId constant(Number value, WordType type, Location where) {
    return share(to_.add_constant(Lanes{std::move(value)}, type, where));
  }
  /// Whether the node is this constant in every lane.
  bool holds(NodeId id, int64_t value) const;

 private:
  NodeId operation(Node node);
  NodeId by_identity(const Node& node);
  NodeId constant(int64_t value, const Node& like) { return share(to_.add_constant(value, like.type, like.where)); }
  NodeId negated(NodeId id, const Node& like);
  /// Takes the node just added, and returns it or an earlier one that computes the same.
  NodeId share(NodeId id);

  const Graph& from_;
  Graph to_;
  bool optimises_;
  std::vector<bool> uniform_;
  std::unordered_map<Node, NodeId, SameComputation, SameComputation> seen_;
};

}  // namespace t2
