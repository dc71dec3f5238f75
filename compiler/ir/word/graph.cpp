#include "compiler/ir/word/graph.hpp"

#include <cmath>

#include "compiler/support/hash.hpp"

namespace t2 {

size_t SameComputation::operator()(const Node& node) const {
  return hash_bytes(
      std::array<int64_t, 5>{node.args[0], node.args[1], node.args[2], node.immediate,
                             static_cast<int64_t>(node.type.width) << 8U | static_cast<uint8_t>(node.op)});
}

bool SameComputation::operator()(const Node& a, const Node& b) const {
  return a.op == b.op && a.type == b.type && a.args == b.args && a.immediate == b.immediate;
}

NodeId Graph::add(const Node& node) {
  size_limit.enforce(nodes.size() + 1, node.where, "the unrolled program");
  nodes.push_back(node);
  return size() - 1;
}

NodeId Graph::add(Op op, WordType type, std::initializer_list<NodeId> operands, Location where, int64_t immediate) {
  Node node{.op = op, .type = type, .immediate = immediate, .where = where};
  std::ranges::copy(operands, node.args.begin());
  return add(node);
}

NodeId Graph::add_input(const SecretInput& input, WordType type, Location where) {
  inputs.push_back(input);
  return add(Op::Input, type, {}, where, std::ssize(inputs) - 1);
}

NodeId Graph::add_constant(Lanes contents, WordType type, Location where) {
  const auto overflows = [](const Number& value) {
    return std::holds_alternative<double>(value) && !std::isfinite(std::get<double>(value));
  };
  if (overflows(contents.fill) ||
      std::ranges::any_of(contents.listed, overflows, &std::pair<int64_t, Number>::second)) {
    throw CompileError(where, "the result is too large for a double");
  }
  contents.fill = reduce(std::move(contents.fill), type);
  for (auto& [lane, value] : contents.listed) value = reduce(std::move(value), type);
  // If every cyclic lane is listed, none holds the fill, which must then not widen the constant's range.
  if (lanes != 0 && std::ssize(contents.listed) == lanes) contents.fill = contents.listed[0].second;
  std::erase_if(contents.listed, [&](const auto& entry) { return entry.second == contents.fill; });

  const auto [found, is_new] = constant_indices_.try_emplace(contents, std::ssize(constants));
  if (is_new) constants.push_back(std::move(contents));
  return add(Op::Constant, type, {}, where, found->second);
}

NodeId Graph::add_constant(int64_t value, WordType type, Location where) {
  return add_constant(Lanes{number_in(domain, value)}, type, where);
}

NodeId Graph::add_function(const RealFunction& function, NodeId argument, Location where) {
  const int64_t index = std::ranges::find(functions, function) - functions.begin();
  if (index == std::ssize(functions)) functions.push_back(function);
  return add(Op::Function, {}, {argument}, where, index);
}

void Graph::narrow(NodeId id, const Narrowing& narrowing) {
  if (domain == Domain::Word || modulus != 0 || constant(id) != nullptr) return;
  Narrowing& known = narrowings.try_emplace(id, narrowing).first->second;
  known.range = {std::max(known.range.low, narrowing.range.low), std::min(known.range.high, narrowing.range.high)};
  if (narrowing.assumed_at) known.assumed_at = narrowing.assumed_at;
  known.absorbs = std::min(known.absorbs, narrowing.absorbs);
}

const Lanes* Graph::constant(NodeId id) const {
  return nodes[id].op == Op::Constant ? &constants[static_cast<size_t>(nodes[id].immediate)] : nullptr;
}

const Number* Graph::uniform_constant(NodeId id) const {
  const Lanes* contents = constant(id);
  return contents != nullptr && contents->uniform() ? &contents->fill : nullptr;
}

Number Graph::reduce(Number value, WordType type) const {
  if (type.width > 0) return low_bits(integer_of(value), type.width);
  if (modulus != 0) return residue(integer_of(value), modulus);
  return value;
}

bool Graph::uses_lanes() const {
  return std::ranges::any_of(inputs, [](const SecretInput& input) { return input.count > 0; }) ||
         !std::ranges::all_of(constants, &Lanes::uniform);
}

bool Graph::is_uniform(NodeId id, const std::vector<bool>& earlier) const {
  const Node& node = nodes[id];
  if (node.op == Op::Input) return input(node).count == 0;
  if (node.op == Op::Constant) return constant(id)->uniform();
  return node.op == Op::SumLanes ||
         std::ranges::all_of(node.operands(), [&](NodeId operand) { return earlier[operand]; });
}

bool Graph::multiplies(NodeId id) const {
  const Node& node = nodes[id];
  const auto is_secret = [&](NodeId operand) { return constant(operand) == nullptr; };
  return (node.op == Op::Multiply || node.op == Op::Select) && is_secret(node.args[0]) &&
         std::ranges::any_of(node.operands().subspan(1), is_secret);
}

uint32_t Graph::depth(NodeId id, const std::vector<uint32_t>& earlier) const {
  uint32_t deepest = 0;
  for (const NodeId operand : nodes[id].operands()) deepest = std::max(deepest, earlier[operand]);
  return deepest + (multiplies(id) ? 1 : 0);
}

std::vector<uint32_t> Graph::count_uses() const {
  std::vector<uint32_t> uses(nodes.size());
  for (const Node& node : nodes) {
    for (const NodeId operand : node.operands()) ++uses[operand];
  }
  for (const Output& output : outputs) ++uses[output.node];
  return uses;
}

}  // namespace t2
