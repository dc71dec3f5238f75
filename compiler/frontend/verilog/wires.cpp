#include "compiler/frontend/verilog/wires.hpp"

namespace t2::verilog {
namespace {

constexpr uint32_t kCountWidth = 32;

bool continues(Level before, Level after) {
  return before.node == after.node && (after.node == kNoNode || after.position == before.position + 1);
}

}  // namespace

Wires::Wires(Graph& graph, size_t nets) : levels(nets), graph_(graph) { levels[1].position = 1; }

NodeId Wires::read(const Bus& bus, WordType type) {
  std::vector<Level> bits(type.width, type.is_signed && !bus.empty() ? levels[bus.back()] : Level());
  for (size_t i = 0; i < std::min(bus.size(), bits.size()); ++i) bits[i] = levels[bus[i]];

  // Drop the top bits that only extend the rest, so that the extension is one conversion and keeps the range.
  const Level top = bits.back();
  while (bits.size() > 1 && (top == Level() ? bits.back() : bits[bits.size() - 2]) == top) bits.pop_back();
  const bool copies_sign = top != Level() && bits.size() < type.width;
  const NodeId narrow = join(bits);
  return convert(copies_sign ? convert(narrow, {graph_[narrow].type.width, true}) : narrow, type);
}

void Wires::write(const Bus& bus, NodeId word) {
  const Lanes* contents = graph_.constant(word);
  for (uint32_t i = 0; i < bus.size(); ++i) {
    if (contents != nullptr) {
      levels[bus[i]] = {kNoNode, bit_of(integer_of(contents->fill), i) ? 1U : 0U};
    } else {
      levels[bus[i]] = i < graph_[word].type.width ? Level{word, i} : Level();
    }
  }
}

NodeId Wires::apply(Op op, WordType type, std::initializer_list<NodeId> operands) {
  Node node{.op = op, .type = type, .where = where};
  std::ranges::copy(operands, node.args.begin());
  const auto [found, is_new] = known_.try_emplace(node);
  if (is_new) found->second = graph_.add(node);
  return found->second;
}

NodeId Wires::constant(const Integer& value, uint32_t width) {
  const auto [found, is_new] = constants_.try_emplace({width, value});
  if (is_new) found->second = graph_.add_constant(Lanes{value}, {width}, where);
  return found->second;
}

NodeId Wires::convert(NodeId word, WordType type) {
  return graph_[word].type == type ? word : apply(Op::Convert, type, {word});
}

NodeId Wires::join(std::span<const Level> bits) {
  const WordType type{static_cast<uint32_t>(bits.size())};
  std::vector<uint32_t> breaks;
  for (uint32_t i = 1; i < bits.size(); ++i) {
    if (!continues(bits[i - 1], bits[i])) breaks.push_back(i);
  }
  if (!breaks.empty()) {
    const uint32_t middle = breaks[breaks.size() / 2];
    const NodeId low = convert(join(bits.first(middle)), type);
    const NodeId high = convert(join(bits.subspan(middle)), type);
    return apply(Op::Or, type, {low, apply(Op::ShiftLeft, type, {high, constant(middle, kCountWidth)})});
  }
  const auto [word, first] = bits[0];
  if (word == kNoNode) {
    Integer value;
    for (size_t i = bits.size(); i-- > 0;) value = 2 * value + bits[i].position;
    return constant(value, type.width);
  }
  if (first == 0) return convert(word, type);
  const WordType whole{graph_[word].type.width};
  return convert(apply(Op::ShiftRight, whole, {convert(word, whole), constant(first, kCountWidth)}), type);
}

}  // namespace t2::verilog
