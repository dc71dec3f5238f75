#include "compiler/ir/array/polynomials.hpp"

#include <map>

#include "compiler/ir/array/interpreter.hpp"

namespace t2 {
namespace {

/// Below this, doubles hold integers and their fractions to within far less than 1/4.
constexpr double kSafeWholeNumber = 0x1p40;

std::optional<CurveStep> step_of(const ArrayGraph& graph, const ArrayNode& node) {
  CurveStep step{.is_product = node.kind == ArrayNode::Kind::Product};
  for (const ArrayTerm& term : node.terms) {
    if (!term.guards.empty() || !term.weights.empty() || !term.copies_in_place(node.size)) return std::nullopt;
    if (term.reads.empty()) step.offset += term.scale;
    for (const Read& read : term.reads) {
      if (graph[read.node].size != node.size) return std::nullopt;
      step.terms.push_back({read.node, term.scale});
    }
  }
  return step;
}

std::vector<FoundCurve> find_curves(const ArrayGraph& graph) {
  CurveFinder finder;
  for (ArrayId id = 0; id < graph.size(); ++id) {
    if (graph[id].is_assumed || graph[id].function) continue;
    if (std::optional<CurveStep> step = step_of(graph, graph[id])) finder.add(id, std::move(*step));
  }
  return finder.take();
}

std::vector<bool> read_outside(const ArrayGraph& graph, const FoundCurve& curve) {
  std::vector<bool> is_read(graph.size());
  for (const ArrayOutput output : graph.outputs) is_read[output.node] = true;
  for (ArrayId id = 0; id < graph.size(); ++id) {
    if (std::ranges::binary_search(curve.nodes, id)) continue;
    for (const ArrayId source : graph[id].sources()) is_read[source] = true;
  }
  std::vector<bool> steps(curve.nodes.size());
  for (size_t i = 1; i < steps.size(); ++i) steps[i] = is_read[curve.nodes[i]];
  return steps;
}

/// Adds to a graph the steps of a curve that are asked for.
class ArrayWriter {
 public:
  ArrayWriter(FreshCurve fresh, ArrayGraph& to)
      : fresh_(std::move(fresh)), to_(to), nodes_(fresh_.steps.size(), kNoArray) {}

  /// Returns the node for an old step. It takes its place in the source from `old`.
  ArrayId replace(size_t step, ArrayId variable, const ArrayNode& old) {
    nodes_[0] = variable;
    return node_of(fresh_.renamed[step].value(), old);
  }

 private:
  ArrayId node_of(uint32_t index, const ArrayNode& old) {
    if (nodes_[index] != kNoArray) return nodes_[index];
    const CurveStep& step = fresh_.steps[index];
    const Loops loops = old.size > 1 ? Loops{{0, old.size}} : Loops();
    const Varying each{Affine::turn_of(loops)};
    ArrayNode node{step.is_product ? ArrayNode::Kind::Product : ArrayNode::Kind::Linear, old.size, {}, old.where};
    for (const auto [operand, weight] : step.terms) {
      if (!step.is_product || node.terms.empty())
        node.terms.push_back({.loops = loops, .result = each, .scale = weight});
      node.terms.back().reads.push_back({node_of(operand, old), each});
    }
    if (step.offset != 0) node.terms.push_back({.loops = loops, .result = each, .scale = step.offset});
    to_.nodes.push_back(std::move(node));
    return nodes_[index] = to_.size() - 1;
  }

  FreshCurve fresh_;
  ArrayGraph& to_;
  std::vector<ArrayId> nodes_;
};

}  // namespace

void tighten_ranges(ArrayGraph& graph) {
  for (const FoundCurve& curve : find_curves(graph)) {
    const std::vector<Bounds> ranges = ranges_of(curve.steps, proven_ranges(graph)[curve.nodes[0]]);
    const bool is_whole = graph.domain == Domain::Integer;
    if (is_whole && !(std::ranges::max(ranges, {}, &Bounds::magnitude).magnitude() < kSafeWholeNumber)) continue;
    for (size_t i = 1; i < ranges.size(); ++i) {
      const Bounds whole{std::ceil(ranges[i].low - 0.25), std::floor(ranges[i].high + 0.25)};
      graph.nodes[curve.nodes[i]].known = is_whole ? whole : ranges[i];
    }
  }
}

std::optional<ArrayGraph> revise_polynomials(const ArrayGraph& graph, Aim aim) {
  const std::vector<FoundCurve> curves = find_curves(graph);
  if (curves.empty()) return std::nullopt;
  const std::vector<Bounds> ranges = proven_ranges(graph);
  ArrayGraph to{graph.domain};
  std::map<ArrayId, ArrayWriter> writers;
  // Each replaced node has its curve's variable, and its own step.
  std::map<ArrayId, std::pair<ArrayId, size_t>> replaced;
  for (const FoundCurve& curve : curves) {
    const std::vector<bool> is_read = read_outside(graph, curve);
    std::optional<FreshCurve> fresh = evaluate_afresh(curve.steps, is_read, ranges[curve.nodes[0]], aim);
    if (!fresh) continue;
    writers.try_emplace(curve.nodes[0], std::move(*fresh), to);
    for (size_t i = 1; i < is_read.size(); ++i) {
      if (is_read[i]) replaced[curve.nodes[i]] = {curve.nodes[0], i};
    }
  }
  if (replaced.empty()) return std::nullopt;

  std::vector<ArrayId> renamed;
  for (ArrayId id = 0; id < graph.size(); ++id) {
    if (const auto found = replaced.find(id); found != replaced.end()) {
      const auto [variable, step] = found->second;
      renamed.push_back(writers.at(variable).replace(step, renamed[variable], graph[id]));
      if (!graph[id].name.empty()) to.nodes[renamed.back()].name = graph[id].name;
      continue;
    }
    for (ArrayTerm& term : to.nodes.emplace_back(graph[id]).terms) {
      for (Read& read : term.reads) read.node = renamed[read.node];
    }
    renamed.push_back(to.size() - 1);
  }
  for (const auto [node, position] : graph.outputs) to.outputs.push_back({renamed[node], position});
  to.prune();
  tighten_ranges(to);
  return to;
}

}  // namespace t2
