#include "compiler/ir/word/ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/word_curves.hpp"

namespace t2 {
namespace {

std::vector<bool> read_outside(const FoundCurve& curve, const std::vector<uint32_t>& uses) {
  std::vector<uint32_t> inner_uses(curve.steps.size());
  for (const CurveStep& step : curve.steps) {
    for (const CurveStep::Term& term : step.terms) ++inner_uses[term.step];
  }
  std::vector<bool> is_read(curve.steps.size());
  for (size_t i = 1; i < is_read.size(); ++i) is_read[i] = uses[curve.nodes[i]] > inner_uses[i];
  return is_read;
}

/// Adds to a graph the steps of a curve that are asked for.
class CurveWriter {
 public:
  CurveWriter(const Curve& curve, NodeId variable, Graph& to) : curve_(curve), to_(to), nodes_(curve.size(), kNoNode) {
    nodes_[0] = variable;
  }

  NodeId node_of(uint32_t index, Location where) {
    if (nodes_[index] != kNoNode) return nodes_[index];
    return nodes_[index] =
               add_step(curve_[index], [&](uint32_t operand) { return node_of(operand, where); }, where, to_);
  }

 private:
  const Curve& curve_;
  Graph& to_;
  std::vector<NodeId> nodes_;
};

}  // namespace

std::optional<Graph> revise_polynomials(const Graph& graph, Aim aim) {
  const std::vector<FoundCurve> curves = find_curves(graph);
  if (curves.empty()) return std::nullopt;
  const std::vector<Interval> ranges = analyse_ranges(graph);
  const std::vector<uint32_t> uses = graph.count_uses();

  // The turns of a loop take one domain and so the same coefficients, which lets them share ciphertexts.
  struct Alike {
    Bounds domain{HUGE_VAL, -HUGE_VAL};
    std::vector<const FoundCurve*> curves;
    std::optional<FreshCurve> fresh;
  };
  std::map<std::tuple<Curve, std::vector<bool>, uint32_t>, Alike> groups;
  for (const FoundCurve& curve : curves) {
    Alike& group = groups[{curve.steps, read_outside(curve, uses), graph[curve.nodes[0]].where.begin}];
    group.domain = group.domain.joined(bounds_of(ranges[curve.nodes[0]]));
    group.curves.push_back(&curve);
  }

  struct Replacement {
    NodeId variable;
    const Curve* curve;
    uint32_t step;
  };
  std::unordered_map<NodeId, Replacement> replacements;
  for (auto& [key, group] : groups) {
    const auto& [steps, is_read, place] = key;
    group.fresh = evaluate_afresh(steps, is_read, group.domain, aim);
    if (!group.fresh) continue;
    for (const FoundCurve* curve : group.curves) {
      for (size_t i = 1; i < steps.size(); ++i) {
        if (const std::optional<uint32_t> step = group.fresh->renamed[i]; step && is_read[i])
          replacements[curve->nodes[i]] = {curve->nodes[0], &group.fresh->steps, *step};
      }
    }
  }
  if (replacements.empty()) return std::nullopt;

  Graph to = empty_like(graph);
  std::vector<NodeId> renamed;
  std::unordered_map<NodeId, CurveWriter> writers;
  rewrite(graph, to, [&](NodeId id, const Node& node) {
    const auto found = replacements.find(id);
    if (found == replacements.end()) return renamed.emplace_back(copy_node(graph, node, to));
    const auto [variable, curve, step] = found->second;
    CurveWriter& writer = writers.try_emplace(variable, *curve, renamed[variable], to).first->second;
    return renamed.emplace_back(writer.node_of(step, node.where));
  });
  return tighten_ranges(simplify(to));
}

}  // namespace t2
