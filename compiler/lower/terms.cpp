#include "compiler/lower/terms.hpp"

#include <bit>
#include <set>

namespace t2 {

constexpr size_t kLongestRepeatedSum = 4;

Terms::Terms(const Graph& graph)
    : graph_(graph), uses_(graph.count_uses()), roles_(graph.size(), Role::Other), shapes_(graph.size()) {
  // A weight is not spread over a sum: that would turn one product into many.
  std::vector<bool> merged(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_linear(id) || graph[id].op == Op::Multiply) continue;
    for (const NodeId operand : graph[id].operands()) merged[operand] = is_linear(operand) && !is_shared(operand);
  }

  std::map<std::tuple<Role, std::set<uint32_t>, size_t>, uint32_t> known_shapes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (merged[id] || graph.constant(id) != nullptr) continue;
    std::set<uint32_t> parts;
    size_t length_class = 0;
    if (graph[id].op == Op::Input) {
      roles_[id] = Role::Input;
    } else if (is_linear(id)) {
      roles_[id] = Role::Sum;
      sums_.emplace(id, flatten(id, merged));
      for (const Term& term : sums_[id].terms) parts.insert(shapes_[term.node]);
      length_class = std::bit_width(sums_[id].terms.size()) / 2;
    } else {
      roles_[id] = Role::Product;
      for (const NodeId factor : graph[id].operands()) parts.insert(shapes_[factor]);
    }
    shapes_[id] =
        known_shapes.try_emplace({roles_[id], std::move(parts), length_class}, known_shapes.size()).first->second;
  }
}

std::array<NodeId, 2> Terms::factors(NodeId id) const {
  const auto [a, b, unused] = graph_[id].args;
  return shapes_[b] < shapes_[a] ? std::array{b, a} : std::array{a, b};
}

bool Terms::is_linear(NodeId id) const {
  const Node& node = graph_[id];
  if (node.op != Op::Multiply) return !node.operands().empty();
  return graph_.constant(node.args[0]) != nullptr || graph_.constant(node.args[1]) != nullptr;
}

WeightedSum Terms::flatten(NodeId head, const std::vector<bool>& merged) const {
  WeightedSum sum{number_in(graph_.domain, 0)};
  std::vector<Term> pending = {{number_in(graph_.domain, 1), head}};
  while (!pending.empty()) {
    const Term term = std::move(pending.back());
    pending.pop_back();
    const auto [a, b, unused] = graph_[term.node].args;
    const Op op = graph_[term.node].op;
    if (op == Op::Constant) {
      sum.constant = sum.constant + term.weight * graph_.constant(term.node)->fill;
    } else if (term.node != head && !merged[term.node]) {
      // Rows of a matrix share a few short sums by chance. Repeating those keeps all rows in one shape.
      const auto shared = sums_.find(term.node);
      if (shared == sums_.end() || shared->second.terms.size() > kLongestRepeatedSum) {
        sum.terms.push_back(term);
        continue;
      }
      sum.constant = sum.constant + term.weight * shared->second.constant;
      for (const Term& inner : shared->second.terms) sum.terms.push_back({term.weight * inner.weight, inner.node});
    } else if (op == Op::Multiply) {
      const bool first_is_weight = graph_.constant(a) != nullptr;
      sum.terms.push_back({term.weight * graph_.constant(first_is_weight ? a : b)->fill, first_is_weight ? b : a});
    } else if (op == Op::Negate) {
      pending.push_back({-term.weight, a});
    } else {
      pending.push_back({op == Op::Subtract ? -term.weight : term.weight, b});
      pending.push_back({term.weight, a});
    }
  }
  return sum;
}

}  // namespace t2
