// A graph seen as inputs, products and weighted sums, with the nodes that have the same structure grouped by shape.
#pragma once

#include <unordered_map>

#include "compiler/ir/word/graph.hpp"
#include "compiler/layout/weights.hpp"

namespace t2 {

struct Term {
  Weight weight = 1;
  NodeId node = kNoNode;
};

/// A constant plus weighted terms. The terms name no node twice, and the deepest comes first.
struct WeightedSum {
  Weight constant = 0;
  std::vector<Term> terms;
};

enum class Role : uint8_t { Input, Product, Sum, Other };

/// Nodes of one shape can share a ciphertext. Shapes ignore constants. Short sums are padded to the longest, so
/// only those within a factor of four in length share a shape.
class Terms {
 public:
  /// Rows of a matrix share a few short sums by chance. Repeating those keeps all rows in one shape.
  static constexpr size_t kShortSum = 4;

  /// A sum of up to `longest_repeated` terms is inlined in each sum that uses it. 0 is for finding running sums.
  Terms(const Graph& graph, size_t longest_repeated);

  const Graph& graph() const { return graph_; }
  const Weights& weights() const { return weights_; }
  std::span<const Narrowing> ranges() const { return ranges_; }
  /// Returns a node's role, which is `Other` for a constant and for a sum that was inlined in all its users.
  Role role(NodeId id) const { return facts_[id].role; }
  uint32_t shape(NodeId id) const { return facts_[id].shape; }
  /// Returns the length of the longest chain of products that leads to a node.
  uint32_t depth(NodeId id) const { return facts_[id].depth; }
  /// Says whether several sums or products use the node.
  bool is_shared(NodeId id) const { return facts_[id].users > 1; }
  /// Returns the furthest node of which this one alone is a function, as a polynomial is of its argument. That is the
  /// node itself if it is an input, or if it joins several such variables.
  NodeId variable(NodeId id) const { return facts_[id].variable; }
  const WeightedSum& sum(NodeId id) const { return sums_.at(id); }
  /// Returns a product's factors, the deeper first. Factors of equal depth are ordered by shape.
  std::array<NodeId, 2> factors(NodeId id) const;

  /// Visits each distinct operand of a sum or a product once.
  template <typename Visit>
  void for_each_operand(NodeId id, Visit visit) const {
    if (role(id) == Role::Sum) std::ranges::for_each(sum(id).terms, visit, &Term::node);
    if (role(id) != Role::Product) return;
    const auto [a, b] = factors(id);
    visit(a);
    if (b != a) visit(b);
  }

 private:
  struct Facts {
    Role role = Role::Other;
    uint32_t shape = 0;
    uint32_t depth = 0;
    uint32_t users = 0;
    NodeId variable = kNoNode;
  };

  /// Returns the role that a node's operation gives it, before any sum is inlined.
  Role own_role(NodeId id) const;
  bool is_linear(NodeId id) const { return own_role(id) == Role::Sum; }
  /// An assumed sum keeps a wire of its own, to which its range then applies.
  bool may_inline(NodeId id) const { return role(id) == Role::Sum && !graph_.is_assumed(id); }
  WeightedSum flatten(NodeId head, const std::vector<bool>& merged);
  /// Adds the constant and the terms of the sum that `outer` names, each multiplied by the weight of `outer`.
  void inline_term(Term outer, Weight& constant, std::vector<Term>& terms) const;
  /// Inlines all sums nested in `whole`, provided that they bring no more terms than it already has. This restores the
  /// rows of a matrix with few distinct weights, which would otherwise be split at the partial sums that they share.
  void inline_nested_sums(WeightedSum& whole) const;
  void collect_like_terms(std::vector<Term>& terms) const;
  void count_users();

  const Graph& graph_;
  Weights weights_;
  std::vector<Narrowing> ranges_;
  size_t longest_repeated_;
  /// How many more terms may be repeated, which keeps the work in line with the graph.
  size_t repeats_left_;
  std::vector<Facts> facts_;
  std::unordered_map<NodeId, WeightedSum> sums_;
};

}  // namespace t2
