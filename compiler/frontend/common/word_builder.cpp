#include "compiler/frontend/common/word_builder.hpp"

#include <fmt/core.h>

#include "compiler/ir/word/ranges.hpp"

namespace t2 {

void WordBuilder::warn(const Diagnostic& warning) {
  if (warned_.insert(warning.where.begin).second) warnings_.push_back(warning);
}

Integer WordBuilder::exact(PublicValue value) const {
  if (value.wide == 0)
    return value.is_unsigned ? Integer(static_cast<uint64_t>(value.integer)) : Integer(value.integer);
  const WideLiteral& literal = wide_literals_[value.wide - 1];
  return Integer(literal.digits, literal.radix) * value.integer;
}

Number WordBuilder::number(PublicValue value, Type type, Location where) {
  if (graph_.domain == Domain::Real) return value.as_real();
  Integer integer = exact(value);
  if (type.width == 0) return integer;
  const Integer half = power_of_two(type.width - 1);
  if (integer >= -half && integer < (type.base == Base::EncSint ? half : Integer(2 * half))) return integer;
  if (value.wide != 0)
    throw CompileError(
        where, fmt::format("this integer does not fit in {}",
                           type.base == Base::EncInt ? fmt::format("{} bits", type.width) : name_of(type.element())));
  if (!warned_.contains(where.begin))
    warn({where,
          fmt::format("{} does not fit in {} bits, so only its low bits are kept", integer.get_str(), type.width)});
  return integer;
}

NodeId WordBuilder::constant(PublicValue value, Type type, Location where) {
  return constant(Lanes{number(value, type, where)}, type, where);
}

NodeId WordBuilder::constant(Lanes contents, Type type, Location where) {
  const Interval written = range_of_lanes(contents);
  const NodeId node = graph_.add_constant(std::move(contents), word_type(type), where);
  if (type.width > 0 && written.low < 0) negative_constants_[node] = written;
  return node;
}

NodeId WordBuilder::convert(NodeId value, WordType type, Location where) {
  return graph_[value].type == type ? value : graph_.add(Op::Convert, type, {value}, where);
}

NodeId WordBuilder::reciprocal(NodeId a, Location where) {
  using Kind = RealFunction::Kind;
  const Node node = graph_[a];
  const bool is_root = node.op == Op::Function && graph_.function(node).kind == Kind::Sqrt && !graph_.is_assumed(a);
  return is_root ? function({Kind::Power, -0.5}, node.args[0], where) : function({Kind::Reciprocal}, a, where);
}

NodeId WordBuilder::condition(NodeId node) {
  is_condition_.resize(graph_.size());
  is_condition_[node] = true;
  return node;
}

NodeId WordBuilder::compare(Op op, NodeId a, NodeId b, Location where) {
  return condition(graph_.add(op, {words() ? 1U : 0U}, {a, b}, where));
}

NodeId WordBuilder::not_zero(NodeId value, Location where) {
  // No conversion of a word changes whether a condition is zero.
  NodeId origin = value;
  while (graph_[origin].op == Op::Convert && !graph_.is_residue(graph_[origin].args[0]))
    origin = graph_[origin].args[0];
  if (origin < is_condition_.size() && is_condition_[origin]) return origin;
  return invert(compare(Op::Equal, value, graph_.add_constant(0, graph_[value].type, where), where), where);
}

NodeId WordBuilder::invert(NodeId condition, Location where) {
  if (words()) return this->condition(graph_.add(Op::Not, {1}, {condition}, where));
  return this->condition(graph_.add(Op::Subtract, {}, {graph_.add_constant(1, {}, where), condition}, where));
}

NodeId WordBuilder::both(NodeId a, NodeId b, Location where) {
  return condition(graph_.add(words() ? Op::And : Op::Multiply, graph_[a].type, {a, b}, where));
}

NodeId WordBuilder::either(NodeId a, NodeId b, Location where) {
  const NodeId not_a = invert(a, where);
  return invert(both(not_a, invert(b, where), where), where);
}

NodeId WordBuilder::is_position(NodeId index, uint64_t position, Location where) {
  const WordType type = graph_[index].type;
  if (type.width > 0 && position >= power_of_two(type.width - (type.is_signed ? 1 : 0))) return kNoNode;
  if (type.width == 0 && graph_.modulus != 0 && position >= graph_.modulus) return kNoNode;
  const NodeId literal = graph_.add_constant(static_cast<int64_t>(position), type, where);
  return condition(graph_.add(Op::Equal, {words() ? 1U : 0U}, {index, literal}, where, kTestsAnIndex));
}

NodeId WordBuilder::pick(std::span<const std::pair<NodeId, NodeId>> conditions_and_values, WordType type,
                         Location where) {
  const size_t count = conditions_and_values.size();
  if (count == 0) return graph_.add_constant(0, type, where);
  if (count == 1) {
    const auto [condition, value] = conditions_and_values[0];
    return select(condition, value, graph_.add_constant(0, type, where), where);
  }
  const NodeId left = pick(conditions_and_values.first(count / 2), type, where);
  const NodeId right = pick(conditions_and_values.subspan(count / 2), type, where);
  return graph_.add(type.width > 0 ? Op::Xor : Op::Add, type, {left, right}, where, kOneOperandIsZero);
}

NodeId WordBuilder::select(NodeId condition, NodeId yes, NodeId no, Location where) {
  return yes == no ? yes : graph_.add(Op::Select, graph_[yes].type, {condition, yes, no}, where);
}

}  // namespace t2
