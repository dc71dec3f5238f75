#include "compiler/passes/word_curves.hpp"

namespace t2 {

std::optional<CurveStep> step_of(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.op == Op::Negate) return CurveStep{{{node.args[0], -1}}};
  if (node.op != Op::Add && node.op != Op::Subtract && node.op != Op::Multiply) return std::nullopt;
  CurveStep step;
  for (size_t i = 0; i < 2; ++i) {
    const NodeId operand = node.args.at(i);
    const double sign = node.op == Op::Subtract && i == 1 ? -1 : 1;
    if (graph.constant(operand) == nullptr) {
      step.terms.push_back({operand, sign});
      continue;
    }
    const Number* value = graph.uniform_constant(operand);
    if (value == nullptr || static_cast<double>(approximate(*value)) != approximate(*value)) return std::nullopt;
    step.offset = sign * static_cast<double>(approximate(*value));
  }
  if (step.terms.empty()) return std::nullopt;
  step.is_product = node.op == Op::Multiply && step.terms.size() == 2;
  if (node.op == Op::Multiply && !step.is_product) step.terms[0].weight = std::exchange(step.offset, 0);
  return step;
}

NodeId add_step(const CurveStep& step, const std::function<NodeId(uint32_t)>& node_of, Location where, Graph& to) {
  const auto apply = [&](Op op, NodeId a, NodeId b) { return to.add(op, {}, {a, b}, where); };
  const auto constant = [&](double value) { return to.add_constant(Lanes{value}, {}, where); };
  NodeId total = constant(step.is_product ? 1 : step.offset);
  for (const auto [operand, weight] : step.terms) {
    const NodeId term = apply(Op::Multiply, node_of(operand), constant(weight));
    total = apply(step.is_product ? Op::Multiply : Op::Add, total, term);
  }
  return total;
}

std::vector<FoundCurve> find_curves(const Graph& graph) {
  CurveFinder finder;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.is_assumed(id)) continue;
    if (std::optional<CurveStep> step = step_of(graph, id)) finder.add(id, std::move(*step));
  }
  return finder.take();
}

}  // namespace t2
