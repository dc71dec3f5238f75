#include "compiler/ir/word/interpreter.hpp"

namespace t2 {
namespace {

/// One lane of one operation on integers or words, before it is wrapped.
class ExactLane {
 public:
  ExactLane(const Graph& graph, const Node& node, std::span<const Number* const> operands)
      : graph_(graph), node_(node), operands_(operands) {}

  Integer value() const {
    const uint32_t width = node_.type.width;
    switch (node_.op) {
      // A zero divisor gives a quotient of all ones, before its sign is applied.
      case Op::Divide: return raw(1) == 0 ? Integer(view(0) < 0 ? 1 : -1) : Integer(view(0) / view(1));
      case Op::Remainder: return raw(1) == 0 ? raw(0) : Integer(view(0) % view(1));
      case Op::And: return raw(0) & raw(1);
      case Op::Or: return raw(0) | raw(1);
      case Op::Xor: return raw(0) ^ raw(1);
      case Op::Not: return ~raw(0);
      case Op::ShiftLeft: return raw(0) << shift_count();
      case Op::ShiftRight: return raw(0) >> shift_count();
      case Op::ShiftRightArithmetic: return signed_view(raw(0), {width, true}) >> shift_count();
      case Op::CircularShiftLeft: return circular_left_shift(view(1));
      case Op::CircularShiftRight: return circular_left_shift(-view(1));
      case Op::Equal: return raw(0) == raw(1) ? 1 : 0;
      case Op::Less: return negative(view(0) - view(1)) ? 1 : 0;
      case Op::Select:
        if (graph_.domain == Domain::Word) return raw(bit_of(raw(0), 0) ? 1 : 2);
        return raw(0) * raw(1) + (1 - raw(0)) * raw(2);
      case Op::Min: return raw(negative(view(0) - view(1)) ? 0 : 1);
      case Op::Max: return raw(negative(view(0) - view(1)) ? 1 : 0);
      case Op::Abs: return negative(view(0)) ? Integer(-view(0)) : raw(0);
      case Op::Convert:
        return node_.type.is_signed && wraps() && negative(raw(0)) ? Integer(raw(0) - graph_.modulus) : view(0);
      default: throw std::logic_error("not a lane-wise operation");
    }
  }

 private:
  const Integer& raw(size_t i) const { return integer_of(*operands_[i]); }
  Integer view(size_t i) const { return signed_view(raw(i), graph_[node_.args.at(i)].type); }
  uint64_t shift_count() const { return raw(1) < node_.type.width ? raw(1).get_ui() : node_.type.width; }

  bool wraps() const { return graph_.modulus != 0 && graph_[node_.args[0]].type.width == 0; }

  /// Under a modulus, order is circular: the upper half of the residues is negative.
  bool negative(const Integer& value) const {
    if (wraps()) return residue(value, graph_.modulus) > (graph_.modulus - 1) / 2;
    return value < 0;
  }

  Integer circular_left_shift(const Integer& count) const {
    const uint64_t steps = residue(count, node_.type.width).get_ui();
    return (raw(0) << steps) | (raw(0) >> (node_.type.width - steps));
  }

  const Graph& graph_;
  const Node& node_;
  std::span<const Number* const> operands_;
};

Number evaluate_lane(const Graph& graph, const Node& node, std::span<const Number* const> operands) {
  switch (node.op) {
    case Op::Add: return *operands[0] + *operands[1];
    case Op::Subtract: return *operands[0] + -*operands[1];
    case Op::Multiply: return *operands[0] * *operands[1];
    case Op::Negate: return -*operands[0];
    default: return ExactLane(graph, node, operands).value();
  }
}

Lanes rotated(Lanes contents, int64_t steps, int64_t lanes) {
  for (auto& [lane, value] : contents.listed) lane = wrap_lane(lane - steps, lanes);
  std::ranges::sort(contents.listed, {}, &std::pair<int64_t, Number>::first);
  return contents;
}

Lanes summed(const Graph& graph, const Node& node, const Lanes& contents) {
  Number sum = contents.fill * number_in(graph.domain, graph.lanes - std::ssize(contents.listed));
  for (const auto& [lane, value] : contents.listed) sum = sum + value;
  return {graph.reduce(std::move(sum), node.type)};
}

Lanes input_lanes(const Graph& graph, const Node& node, const std::vector<Number>& secrets) {
  const SecretInput& input = graph.input(node);
  if (input.count == 0) return {graph.reduce(secrets[input.first], node.type)};
  Lanes contents{number_in(graph.domain, 0)};
  for (uint32_t lane = 0; lane < input.count; ++lane) {
    contents.listed.emplace_back(lane, graph.reduce(secrets[input.first + lane], node.type));
  }
  if (input.count == graph.lanes) contents.fill = contents.listed[0].second;
  return contents;
}

}  // namespace

Lanes evaluate(const Graph& graph, const Node& node, std::span<const Lanes* const> operands) {
  if (node.op == Op::Rotate) return rotated(*operands[0], node.immediate, graph.lanes);
  if (node.op == Op::SumLanes) return summed(graph, node, *operands[0]);

  std::array<const Number*, 3> values{};
  const auto apply = [&] {
    return graph.reduce(evaluate_lane(graph, node, std::span(values).first(operands.size())), node.type);
  };
  std::vector<int64_t> lanes;
  for (size_t i = 0; i < operands.size(); ++i) {
    values.at(i) = &operands[i]->fill;
    for (const auto& [lane, value] : operands[i]->listed) lanes.push_back(lane);
  }
  Lanes result{apply()};
  std::ranges::sort(lanes);
  lanes.erase(std::unique(lanes.begin(), lanes.end()), lanes.end());
  for (const int64_t lane : lanes) {
    for (size_t i = 0; i < operands.size(); ++i) values.at(i) = &operands[i]->at(lane);
    result.listed.emplace_back(lane, apply());
  }
  return result;
}

std::vector<Number> interpret(const Graph& graph, const std::vector<Number>& secrets) {
  std::vector<Lanes> held(graph.size());
  std::vector<uint32_t> uses = graph.count_uses();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::Input) {
      held[id] = input_lanes(graph, node, secrets);
    } else if (node.op == Op::Constant) {
      held[id] = *graph.constant(id);
    } else if (node.op != Op::Barrier) {
      std::array<const Lanes*, 3> operands{};
      std::ranges::transform(node.operands(), operands.begin(), [&](NodeId operand) { return &held[operand]; });
      held[id] = evaluate(graph, node, std::span(operands).first(node.operands().size()));
      for (const NodeId operand : node.operands()) {
        if (--uses[operand] == 0) held[operand] = {};
      }
    }
  }

  std::vector<Number> values;
  values.reserve(graph.outputs.size());
  for (const Output& output : graph.outputs) {
    const Number& value = held[output.node].at(output.lane);
    values.push_back(graph.domain == Domain::Word ? Number(signed_view(integer_of(value), graph[output.node].type))
                                                  : value);
  }
  return values;
}

}  // namespace t2
