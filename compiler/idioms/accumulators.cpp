#include "compiler/idioms/accumulators.hpp"

#include <set>

namespace t2 {
namespace {

/// These keep the pass linear. An arm may hold a whole inner loop, and so may a condition.
constexpr size_t kMostStepsToABase = 2048;
constexpr size_t kMostNodesInACondition = 20'000;

/// Returns the associative operation that the node applies to its first operand, or `Constant` if it applies none.
Op accumulating_op(const Node& node) {
  if (node.immediate == kOneOperandIsZero) return Op::Constant;
  if (node.op == Op::Subtract) return Op::Add;
  const bool associates =
      node.op == Op::Add || node.op == Op::Multiply || node.op == Op::Or || node.op == Op::Xor || is_extreme(node.op);
  return associates ? node.op : Op::Constant;
}

/// For each node that was reached from an arm, the node that it was reached from.
using Users = std::map<NodeId, NodeId>;

/// Rebuilds the path from `base` up to its arm, with `base` left out.
NodeId without_base(Algebra& graph, const Users& users, NodeId base) {
  NodeId rest = kNoNode;
  for (NodeId below = base, user = users.at(base); user != kNoNode; below = user, user = users.at(user)) {
    const Node node = graph[user];
    const NodeId other = node.args[0] == below ? node.args[1] : node.args[0];
    if (rest != kNoNode) {
      rest = graph.apply(node.op, rest, other);
    } else {
      rest = node.op == Op::Subtract ? graph.apply(Op::Negate, other) : other;
    }
  }
  return rest;
}

}  // namespace

std::optional<Accumulation> find_accumulation(Algebra& graph, NodeId yes, NodeId no) {
  const Op op = accumulating_op(graph[std::max(yes, no)]);
  if (op == Op::Constant || graph.is_constant(yes) || graph.is_constant(no)) return std::nullopt;
  std::array<Users, 2> users = {Users{{yes, kNoNode}}, Users{{no, kNoNode}}};
  // Operands are older than their users, so opening the newest node first cannot pass a common one.
  std::set<std::pair<NodeId, size_t>> pending = {{yes, 0}, {no, 1}};
  std::array<size_t, 2> open = {1, 1};
  for (size_t steps = 0; !pending.empty() && steps < kMostStepsToABase; ++steps) {
    const auto [id, side] = pending.extract(std::prev(pending.end())).value();
    const Node node = graph[id];
    for (size_t i = 0; accumulating_op(node) == op && i < (node.op == Op::Subtract ? 1 : 2); ++i) {
      const NodeId operand = node.args.at(i);
      if (graph.is_constant(operand) || !users.at(side).try_emplace(operand, id).second) continue;
      if (users.at(1 - side).contains(operand))
        return Accumulation{op, operand, without_base(graph, users[0], operand),
                            without_base(graph, users[1], operand)};
      pending.emplace(operand, side);
      ++open.at(side);
    }
    if (--open.at(side) == 0) break;
  }
  return std::nullopt;
}

bool may_depend_on(const Graph& graph, NodeId user, NodeId value) {
  std::set<NodeId> pending = {user};
  for (size_t steps = 0; !pending.empty() && *pending.rbegin() >= value; ++steps) {
    const NodeId id = pending.extract(std::prev(pending.end())).value();
    if (id == value || steps == kMostNodesInACondition) return true;
    pending.insert(graph[id].operands().begin(), graph[id].operands().end());
  }
  return false;
}

}  // namespace t2
