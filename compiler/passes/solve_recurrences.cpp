#include <cmath>

#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/word_curves.hpp"

namespace t2 {
namespace {

/// A recurrence has at least this many products by constants, one after another.
constexpr uint32_t kFewestScalings = 6;
constexpr size_t kMostVisits = 20'000'000;
constexpr size_t kMostTerms = 500'000;

struct WeightedSum {
  std::vector<std::pair<NodeId, double>> terms;
  long double offset = 0;
};

class RecurrenceSolver {
 public:
  explicit RecurrenceSolver(const Graph& graph) : graph_(graph), steps_(graph.size()), scalings_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (std::optional<CurveStep> step = step_of(graph, id); step && !step->is_product) steps_[id] = std::move(step);
      if (!steps_[id]) continue;
      for (const auto [operand, weight] : steps_[id]->terms) {
        const uint32_t before = is_inner(operand) ? scalings_[operand] : 0;
        scalings_[id] = std::max(scalings_[id], before + (std::abs(weight) == 1 ? 0 : 1));
      }
    }
  }

  /// Solves each node that is read from outside its recurrence.
  std::map<NodeId, WeightedSum> solve() {
    std::vector<bool> is_read(graph_.size());
    for (const Output& output : graph_.outputs) is_read[output.node] = true;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      is_read[id] = is_read[id] || graph_.is_assumed(id);
      for (const NodeId operand : graph_[id].operands()) is_read[operand] = is_read[operand] || !steps_[id];
    }
    std::map<NodeId, WeightedSum> sums;
    size_t terms = 0;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!is_read[id] || scalings_[id] < kFewestScalings) continue;
      terms += (sums[id] = sum_of(id)).terms.size();
      if (terms > kMostTerms || visits_ > kMostVisits) return {};
    }
    return sums;
  }

 private:
  /// An assumed value stays, since its range would be lost.
  bool is_inner(NodeId id) const { return steps_[id] && !graph_.is_assumed(id); }

  WeightedSum sum_of(NodeId root) {
    WeightedSum sum;
    for (std::map<NodeId, long double, std::greater<>> pending{{root, 1}}; !pending.empty(); ++visits_) {
      const auto [id, factor] = *pending.begin();
      pending.erase(pending.begin());
      const std::optional<CurveStep>& step = steps_[id];
      if (!step || (id != root && !is_inner(id))) {
        sum.terms.emplace_back(id, static_cast<double>(factor));
        continue;
      }
      sum.offset += factor * step->offset;
      for (const auto [operand, weight] : step->terms) pending[operand] += factor * weight;
    }
    std::ranges::reverse(sum.terms);
    return sum;
  }

  const Graph& graph_;
  /// By node, its step if that is linear.
  std::vector<std::optional<CurveStep>> steps_;
  std::vector<uint32_t> scalings_;
  size_t visits_ = 0;
};

}  // namespace

std::optional<Graph> solve_recurrences(const Graph& graph) {
  if (graph.domain != Domain::Real) return std::nullopt;
  const std::map<NodeId, WeightedSum> sums = RecurrenceSolver(graph).solve();
  if (sums.empty()) return std::nullopt;
  Graph to = empty_like(graph);
  std::vector<NodeId> renamed;
  rewrite(graph, to, [&](NodeId id, const Node& node) {
    const auto sum = sums.find(id);
    if (sum == sums.end()) return renamed.emplace_back(copy_node(graph, node, to));
    const auto constant = [&](double value) { return to.add_constant(Lanes{value}, {}, node.where); };
    NodeId total = constant(static_cast<double>(sum->second.offset));
    for (const auto& [source, weight] : sum->second.terms) {
      const NodeId term = to.add(Op::Multiply, {}, {renamed[source], constant(weight)}, node.where);
      total = to.add(Op::Add, {}, {total, term}, node.where);
    }
    return renamed.emplace_back(total);
  });
  return tighten_ranges(simplify(to));
}

}  // namespace t2
