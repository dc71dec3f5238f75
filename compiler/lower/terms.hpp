// A graph seen as inputs, products and weighted sums, with the nodes that have the same structure grouped by shape.
#pragma once

#include "compiler/graph/graph.hpp"

namespace t2 {

struct Term {
  Number weight;
  NodeId node = kNoNode;
};

struct WeightedSum {
  Number constant;
  std::vector<Term> terms;
};

enum class Role : uint8_t { Input, Product, Sum, Other };

/// Nodes of one shape can share a ciphertext. Shapes ignore constants. Short sums are padded to the longest, so
/// only those within a factor of four in length share a shape.
class Terms {
 public:
  explicit Terms(const Graph& graph);

  /// `Other` for a constant, and for a partial sum that was merged into its only user.
  Role role(NodeId id) const { return roles_[id]; }
  uint32_t shape(NodeId id) const { return shapes_[id]; }
  bool is_shared(NodeId id) const { return uses_[id] > 1; }
  const WeightedSum& sum(NodeId id) const { return sums_.at(id); }
  /// In the order of their shapes.
  std::array<NodeId, 2> factors(NodeId id) const;

 private:
  bool is_linear(NodeId id) const;
  WeightedSum flatten(NodeId head, const std::vector<bool>& merged) const;

  const Graph& graph_;
  std::vector<uint32_t> uses_;
  std::vector<Role> roles_;
  std::vector<uint32_t> shapes_;
  std::map<NodeId, WeightedSum> sums_;
};

}  // namespace t2
