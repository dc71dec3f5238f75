#include "compiler/ir/word/interpreter.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/simplifier.hpp"

namespace t2 {

NodeId Simplifier::operation(Node node) {
  const NodeId first = node.args[0];
  if (std::ranges::all_of(node.operands(), [&](NodeId operand) { return to_.constant(operand) != nullptr; })) {
    std::vector<const Lanes*> constants;
    for (const NodeId operand : node.operands()) constants.push_back(to_.constant(operand));
    return share(to_.add_constant(evaluate(to_, node, constants), node.type, node.where));
  }
  if (node.op == Op::Rotate && (uniform_[first] || wrap_lane(node.immediate, to_.lanes) == 0)) return first;
  if (node.op == Op::SumLanes && uniform_[first]) {
    return operation({Op::Multiply, node.type, {first, constant(to_.lanes, node), kNoNode}, 0, node.where});
  }
  if (optimises_) {
    // A constant goes second, where the identities look for it.
    const auto order = [&](NodeId id) { return std::pair(to_.constant(id) != nullptr, id); };
    if (info_of(node.op).commutes && order(node.args[1]) < order(first)) std::swap(node.args[0], node.args[1]);
    if (const NodeId simpler = by_identity(node); simpler != kNoNode) return simpler;
  }
  return share(to_.add(node));
}

NodeId Simplifier::by_identity(const Node& node) {
  const auto [a, b, c] = node.args;
  switch (node.op) {
    case Op::Add: return holds(b, 0) ? a : kNoNode;
    case Op::Subtract:
      if (a == b) return constant(0, node);
      if (holds(a, 0)) return negated(b, node);
      return holds(b, 0) ? a : kNoNode;
    case Op::Multiply:
      if (holds(b, 0)) return b;
      if (holds(b, 1)) return a;
      return holds(b, -1) ? negated(a, node) : kNoNode;
    case Op::Negate: return to_[a].op == Op::Negate ? to_[a].args[0] : kNoNode;
    case Op::Equal: return a == b ? constant(1, node) : kNoNode;
    case Op::Less: return a == b ? constant(0, node) : kNoNode;
    case Op::Min:
    case Op::Max: return a == b ? a : kNoNode;
    case Op::Select:
      if (b == c || holds(a, 1)) return b;
      return holds(a, 0) ? c : kNoNode;
    case Op::Rotate:
      if (to_[a].op != Op::Rotate) return kNoNode;
      return operation({Op::Rotate, node.type, to_[a].args, node.immediate + to_[a].immediate, node.where});
    default: return kNoNode;
  }
}

bool Simplifier::holds(NodeId id, int64_t value) const {
  const Number* held = to_.uniform_constant(id);
  return held != nullptr && *held == to_.reduce(number_in(to_.domain, value), to_[id].type);
}

NodeId Simplifier::negated(NodeId id, const Node& like) {
  return operation({Op::Negate, like.type, {id, kNoNode, kNoNode}, 0, like.where});
}

NodeId Simplifier::share(NodeId id) {
  const Node node = to_[id];
  if (optimises_) {
    if (const auto [earlier, is_new] = seen_.try_emplace(node, id); !is_new) {
      to_.nodes.pop_back();
      return earlier->second;
    }
  }
  uniform_.push_back(to_.is_uniform(id, uniform_));
  return id;
}

Graph tidy(const Graph& graph, bool optimises) {
  Simplifier simplifier(graph, optimises);
  rewrite(graph, simplifier.graph(), [&](NodeId, const Node& node) { return simplifier.add(node); });
  return prune(simplifier.graph());
}

Graph fold_constants(const Graph& graph) { return tidy(graph, false); }

Graph simplify(const Graph& graph) { return tidy(graph, true); }

}  // namespace t2
