#include "compiler/units/bridge/residue_lowering.hpp"

#include "compiler/ir/word/ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"

namespace t2 {

std::optional<Interval> range_read_as_bits(const Graph& graph, NodeId id, const std::vector<Interval>& ranges) {
  const Node& node = graph[id];
  if (node.operands().empty() || !graph.is_residue(node.args[0])) return std::nullopt;
  if (node.op == Op::Convert) return ranges[node.args[0]];
  if (!is_comparison(node.op)) return std::nullopt;
  // The range of an equality test includes zero, so that no other difference is congruent to zero.
  return node.op == Op::Equal && graph.modulus == 0 ? hull(compared_difference(node, ranges), {})
                                                    : compared_difference(node, ranges);
}

void ResidueLowering::lower_before(NodeId end) {
  for (auto id = static_cast<NodeId>(lowered_.size()); id < end; ++id)
    lowered_.push_back(from_.is_residue(id) ? lower(id) : kNoNode);
}

NodeId ResidueLowering::lower(NodeId id) {
  Node node = from_[id];
  if (node.op == Op::Convert)
    return conversions_.to_residue(bits_read_by_(id), from_[node.args[0]].type.is_signed, node.where);
  node = with_operands(
      node, [&](NodeId operand) { return from_.is_residue(operand) ? lowered_[operand] : bits_read_by_(id)[0]; });
  if (!is_comparison(node.op)) return copy_node(from_, node, to_);

  const NodeId is_less = conversions_.is_negative(operand_of(id), node.where);
  NodeId yes = node.args[0];
  NodeId no = node.op == Op::Abs ? to_.add(Op::Negate, {}, {yes}, node.where) : node.args[1];
  if (node.op != Op::Min) std::swap(yes, no);
  return to_.add(Op::Select, {}, {is_less, yes, no}, node.where);
}

Operand ResidueLowering::operand_of(NodeId id) {
  if (ranges_.empty()) ranges_ = analyse_ranges(from_);
  const Node& node = from_[id];
  const Interval range = range_read_as_bits(from_, id, ranges_).value_or(Interval{});
  Operand operand{lowered_[node.args[0]], {range, to_.modulus}};
  if (node.operands().size() == 2)
    operand.node = to_.add(Op::Subtract, {}, {operand.node, lowered_[node.args[1]]}, node.where);

  if (from_.modulus == 0) {
    if (range.span() >= static_cast<long double>(to_.modulus)) throw std::logic_error("the modulus is too small");
    operand.least = static_cast<int64_t>(range.low);
  } else if (node.op != Op::Convert || node.type.is_signed) {
    operand.least = -static_cast<int64_t>(to_.modulus / 2);
  }
  return operand;
}

NodeId ResidueLowering::bit(NodeId word, uint32_t position) {
  const auto [found, is_new] = words_.try_emplace(word);
  if (is_new) {
    const Node& node = from_[word];
    const Operand operand = operand_of(word);
    if (node.op == Op::Convert) found->second = conversions_.to_bits(operand, node.type, node.where);
    if (node.op == Op::Equal) found->second = {conversions_.is_zero(operand, node.where)};
    if (node.op == Op::Less) found->second = {conversions_.is_negative(operand, node.where)};
  }
  return found->second[position];
}

}  // namespace t2
