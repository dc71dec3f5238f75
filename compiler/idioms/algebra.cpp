#include "compiler/idioms/algebra.hpp"

namespace t2 {

uint32_t rough_depth(const Graph& graph, NodeId id, const std::vector<uint32_t>& earlier) {
  constexpr uint32_t kDepthOfAComparison = 4;
  const Node& node = graph[id];
  uint32_t own = 0;
  if (is_extreme(node.op) || node.op == Op::Less || node.op == Op::Equal)
    own = graph[node.args[0]].type.width == 1 ? 1 : kDepthOfAComparison;
  return graph.depth(id, earlier) + own;
}

uint32_t Algebra::depth(NodeId id) {
  while (depths_.size() <= id) depths_.push_back(rough_depth(graph(), static_cast<NodeId>(depths_.size()), depths_));
  return depths_[id];
}

NodeId Algebra::converted(NodeId id, WordType type) {
  return graph()[id].type == type ? id : copy({Op::Convert, type, {id, kNoNode, kNoNode}, 0, where_});
}

bool Algebra::is_truth(NodeId id) {
  const WordType type = graph()[id].type;
  return !graph().is_residue(id) && type != WordType{1, true} && ranges_.now().plain[id].within(0, 1);
}

NodeId Algebra::narrowed(NodeId id) {
  while (graph()[id].op == Op::Convert && !graph().is_residue(graph()[id].args[0])) id = graph()[id].args[0];
  return converted(id, truth_type());
}

NodeId Algebra::negation_of(NodeId id) {
  const Node node = graph()[id];
  if (node.op == Op::Not && node.type == truth_type()) return node.args[0];
  const bool is_complement = node.op == Op::Subtract && node.type.width == 0 && holds(node.args[0], 1);
  return is_complement && is_truth(node.args[1]) ? node.args[1] : kNoNode;
}

NodeId Algebra::negated(NodeId id) {
  if (const NodeId opposite = negation_of(id); opposite != kNoNode) return opposite;
  return graph().domain == Domain::Word ? apply(Op::Not, id) : apply(Op::Subtract, truth(true), id);
}

std::optional<Algebra::Unless> Algebra::as_unless(NodeId id) {
  const Node node = graph()[id];
  if (node.op == Op::Less && is_narrow_truth(node.args[0]) && is_narrow_truth(node.args[1]))
    return Unless{node.args[0], node.args[1]};
  const NodeId flag = negation_of(id);
  return flag != kNoNode ? std::optional(Unless{flag, truth(true)}) : std::nullopt;
}

NodeId Algebra::both(NodeId a, NodeId b) {
  if (holds(a, 0) || holds(b, 1) || a == b) return a;
  if (holds(b, 0) || holds(a, 1)) return b;
  const NodeId joined = with_flags_outside(a, b, 2);
  if (joined > std::max(a, b)) conjuncts_.try_emplace(joined, a, b);
  return joined;
}

std::optional<std::pair<NodeId, NodeId>> Algebra::conjuncts_of(NodeId id) const {
  const auto found = conjuncts_.find(id);
  return found != conjuncts_.end() ? std::optional(found->second) : std::nullopt;
}

NodeId Algebra::with_flags_outside(NodeId a, NodeId b, int flags) {
  if (flags == 0) return apply(Op::Min, a, b);
  std::optional<Unless> unless = as_unless(a);
  if (const std::optional<Unless> other = as_unless(b);
      other && (!unless || depth(other->flag) > depth(unless->flag))) {
    unless = other;
    b = a;
  }
  if (!unless) return apply(Op::Min, a, b);
  return less(unless->flag, holds(unless->rest, 1) ? b : with_flags_outside(unless->rest, b, flags - 1));
}

NodeId Algebra::either(NodeId a, NodeId b) {
  if (holds(a, 1) || holds(b, 0) || a == b) return a;
  if (holds(b, 1) || holds(a, 0)) return b;
  for (const auto& [flag, other] : {std::pair(a, b), std::pair(b, a)}) {
    const Node node = graph()[other];
    if (node.op == Op::Max && (node.args[0] == flag || node.args[1] == flag)) return other;
    const std::optional<Unless> unless = as_unless(other);
    if (unless && unless->flag == flag)
      return holds(unless->rest, 1) ? unless->rest : apply(Op::Max, flag, unless->rest);
  }
  return apply(Op::Max, a, b);
}

}  // namespace t2
