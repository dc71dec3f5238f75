#include "compiler/layout/terms.hpp"

#include <bit>
#include <set>

#include "compiler/layout/ring_builder.hpp"

namespace t2 {

constexpr size_t kRepeatsForEachNode = 32;

Terms::Terms(const Graph& graph, size_t longest_repeated)
    : graph_(graph),
      weights_(graph.modulus),
      ranges_(ranges_of_reals(graph)),
      longest_repeated_(longest_repeated),
      repeats_left_(kRepeatsForEachNode * graph.size()),
      facts_(graph.size()) {
  const std::vector<uint32_t> uses = graph.count_uses();
  std::vector<bool> merged(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_linear(id)) continue;
    for (const NodeId operand : graph[id].operands())
      merged[operand] = is_linear(operand) && uses[operand] == 1 && !graph.is_assumed(operand);
  }

  std::map<std::tuple<Role, std::set<uint32_t>, size_t>, uint32_t> known_shapes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (merged[id] || graph.constant(id) != nullptr) continue;
    Facts& facts = facts_[id];
    facts.role = own_role(id);
    size_t length_class = 0;
    if (facts.role == Role::Sum)
      length_class = std::bit_width(sums_.emplace(id, flatten(id, merged)).first->second.terms.size()) / 2;
    std::set<uint32_t> parts;
    for_each_operand(id, [&](NodeId operand) {
      parts.insert(shape(operand));
      facts.depth = std::max(facts.depth, depth(operand) + (facts.role == Role::Product ? 1 : 0));
      facts.variable = facts.variable == kNoNode || facts.variable == variable(operand) ? variable(operand) : id;
    });
    if (facts.variable == kNoNode) facts.variable = id;
    // Each running sum would have a shape of its own, and pass it on to its users. They are moved, so one serves.
    if (longest_repeated == 0 && facts.role == Role::Sum && facts.variable == id &&
        std::ranges::any_of(sum(id).terms, [&](const Term& term) { return term.weight == 1 && uses[term.node] > 1; }))
      std::tie(parts, length_class) = std::pair(std::set<uint32_t>(), 0);
    facts.shape =
        known_shapes.try_emplace({facts.role, std::move(parts), length_class}, known_shapes.size()).first->second;
  }
  count_users();
}

std::array<NodeId, 2> Terms::factors(NodeId id) const {
  const auto [a, b, unused] = graph_[id].args;
  return std::pair(depth(b), shape(a)) > std::pair(depth(a), shape(b)) ? std::array{b, a} : std::array{a, b};
}

Role Terms::own_role(NodeId id) const {
  const Node& node = graph_[id];
  switch (node.op) {
    case Op::Input: return Role::Input;
    case Op::Constant: return Role::Other;
    case Op::Add:
    case Op::Subtract:
    case Op::Negate: return Role::Sum;
    case Op::Multiply:
      return graph_.constant(node.args[0]) != nullptr || graph_.constant(node.args[1]) != nullptr ? Role::Sum
                                                                                                  : Role::Product;
    default: throw std::logic_error("the packer takes only sums and products");
  }
}

WeightedSum Terms::flatten(NodeId head, const std::vector<bool>& merged) {
  WeightedSum result;
  std::vector<Term> pending = {{1, head}};
  while (!pending.empty()) {
    const auto [weight, node] = pending.back();
    pending.pop_back();
    const auto [a, b, unused] = graph_[node].args;
    const Op op = graph_[node].op;
    if (op == Op::Constant) {
      const Weight value = weights_.of(graph_.constant(node)->fill);
      result.constant = weights_.sum(result.constant, weights_.product(weight, value));
    } else if (node != head && !merged[node]) {
      if (!may_inline(node) || sum(node).terms.size() > std::min(longest_repeated_, repeats_left_)) {
        result.terms.push_back({weight, node});
        continue;
      }
      repeats_left_ -= sum(node).terms.size();
      inline_term({weight, node}, result.constant, result.terms);
    } else if (op == Op::Multiply) {
      const bool first_is_weight = graph_.constant(a) != nullptr;
      const Weight factor = weights_.of(graph_.constant(first_is_weight ? a : b)->fill);
      pending.push_back({weights_.product(weight, factor), first_is_weight ? b : a});
    } else if (op == Op::Negate) {
      pending.push_back({-weight, a});
    } else if (op == Op::Add || op == Op::Subtract) {
      pending.push_back({op == Op::Subtract ? -weight : weight, b});
      pending.push_back({weight, a});
    } else {
      throw std::logic_error("this operation is not linear");
    }
  }
  collect_like_terms(result.terms);
  if (longest_repeated_ > 0) inline_nested_sums(result);
  return result;
}

void Terms::inline_term(Term outer, Weight& constant, std::vector<Term>& terms) const {
  const WeightedSum& inner = sum(outer.node);
  constant = weights_.sum(constant, weights_.product(outer.weight, inner.constant));
  for (const Term& term : inner.terms) terms.push_back({weights_.product(outer.weight, term.weight), term.node});
}

void Terms::inline_nested_sums(WeightedSum& whole) const {
  WeightedSum longer{whole.constant};
  size_t added = 0;
  for (std::vector<Term> pending = whole.terms; !pending.empty();) {
    const auto [weight, node] = pending.back();
    pending.pop_back();
    if (!may_inline(node)) {
      longer.terms.push_back({weight, node});
      continue;
    }
    added += sum(node).terms.size();
    if (added > whole.terms.size()) return;
    inline_term({weight, node}, longer.constant, pending);
  }
  if (added == 0) return;
  collect_like_terms(longer.terms);
  whole = std::move(longer);
}

void Terms::collect_like_terms(std::vector<Term>& terms) const {
  std::ranges::stable_sort(terms, {}, [&](const Term& term) { return std::pair(~depth(term.node), term.node); });
  std::vector<Term> collected;
  for (const Term& term : terms) {
    if (collected.empty() || collected.back().node != term.node) collected.push_back({0, term.node});
    collected.back().weight = weights_.sum(collected.back().weight, term.weight);
  }
  std::erase_if(collected, [](const Term& term) { return term.weight == 0; });
  terms = std::move(collected);
}

void Terms::count_users() {
  std::vector<bool> is_output(graph_.size());
  for (const Output& output : graph_.outputs) is_output[output.node] = true;
  for (NodeId id = graph_.size(); id-- > 0;) {
    if (facts_[id].users == 0 && !is_output[id]) facts_[id].role = Role::Other;
    for_each_operand(id, [&](NodeId operand) { ++facts_[operand].users; });
  }
}

}  // namespace t2
