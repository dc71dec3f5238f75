#include "compiler/ir/word/interpreter.hpp"

namespace t2 {
namespace {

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

Lanes applied(const RealFunction& function, Lanes contents) {
  contents.fill = function(std::get<double>(contents.fill));
  for (auto& [lane, value] : contents.listed) value = function(std::get<double>(value));
  return contents;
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
  if (node.op == Op::Function) return applied(graph.function(node), *operands[0]);

  const auto in_one_lane = info_of(node.op).in_one_lane;
  if (in_one_lane == nullptr) throw std::logic_error("not a lane-wise operation");
  LaneOperands lane_operands{.result = node.type, .domain = graph.domain, .modulus = graph.modulus};
  std::array<const Number*, 3>& values = lane_operands.numbers;
  const auto apply = [&] { return graph.reduce(in_one_lane(lane_operands), node.type); };
  std::vector<int64_t> lanes;
  for (size_t i = 0; i < operands.size(); ++i) {
    values.at(i) = &operands[i]->fill;
    lane_operands.types.at(i) = graph[node.args.at(i)].type;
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

std::vector<Number> interpret(const Graph& graph, const std::vector<Number>& secrets,
                              const std::function<void(NodeId, Lanes&)>& observe) {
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
    if (observe && node.op != Op::Barrier) observe(id, held[id]);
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
