#include <set>

#include "compiler/approximation/approximate.hpp"
#include "compiler/ir/word/interpreter.hpp"
#include "compiler/ir/word/ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/word_curves.hpp"

namespace t2 {
namespace {

/// Follows the largest error of each node through a word graph. The uses of a function at one place, and after equally
/// many other functions, form one site. They then take the same steps, and can share ciphertexts.
class WordErrors {
 public:
  explicit WordErrors(const Graph& graph) : graph_(graph), ranges_(analyse_ranges(graph)), errors_(graph.size()) {}

  std::vector<Site> find_sites() {
    std::vector<Site> sites;
    std::map<std::tuple<uint32_t, uint32_t, int64_t>, size_t> numbers;
    std::vector<uint32_t> functions_before(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      uint32_t& round = functions_before[id];
      for (const NodeId operand : node.operands()) round = std::max(round, functions_before[operand]);
      if (node.op == Op::Function) {
        const auto [number, is_new] = numbers.try_emplace({++round, node.where.begin, node.immediate}, sites.size());
        if (is_new) sites.push_back({graph_.function(node), node.where});
        Site& site = sites[site_of_[id] = number->second];
        site.domain = site.domain.joined(bounds_of(ranges_[node.args[0]]));
      }
      rounds_.resize(std::max<size_t>(rounds_.size(), round + 1));
      (node.op == Op::Function ? rounds_[round].functions : rounds_[round].others).push_back(id);
    }
    return sites;
  }

  double follow(std::vector<Site>& sites, const std::vector<long double>& tolerances) {
    for (const Round& round : std::span(rounds_).subspan(1)) {
      std::map<size_t, double> by_site;
      for (const NodeId id : round.functions) {
        double& error = by_site[site_of(id)];
        error = std::max(error, errors_[graph_[id].args[0]]);
      }
      for (auto& [site, error] : by_site) error = sites[site].pass_on(error);
      for (const NodeId id : round.functions) errors_[id] = by_site[site_of(id)];
      for (const NodeId id : round.others) errors_[id] = from_operands(graph_[id]);
    }
    double worst = 0;
    for (size_t i = 0; i < tolerances.size(); ++i) {
      const auto ratio = static_cast<double>(errors_[graph_.outputs[i].node] / tolerances[i]);
      worst = std::isnan(ratio) ? HUGE_VAL : std::max(worst, ratio);
    }
    return worst;
  }

  size_t site_of(NodeId id) const { return site_of_.at(id); }
  double error(NodeId id) const { return errors_[id]; }

 private:
  /// The nodes that follow equally many functions.
  struct Round {
    std::vector<NodeId> functions;
    std::vector<NodeId> others;
  };

  /// In b + relu(a - b) and a - relu(a - b), the error is no larger than that of a or of b.
  std::optional<double> of_extreme(const Node& node) const {
    if (node.op != Op::Add && node.op != Op::Subtract) return std::nullopt;
    const auto [other, excess, unused] = node.args;
    if (graph_[excess].op != Op::Function || graph_.function(graph_[excess]).kind != RealFunction::Kind::Relu)
      return std::nullopt;
    const NodeId gap = graph_[excess].args[0];
    const Node& difference = graph_[gap];
    if (difference.op != Op::Subtract || difference.args[node.op == Op::Add ? 1 : 0] != other) return std::nullopt;
    return errors_[excess] - errors_[gap] + std::max(errors_[difference.args[0]], errors_[difference.args[1]]);
  }

  double from_operands(const Node& node) const {
    const auto [a, b, unused] = node.args;
    const auto size = [&](NodeId id) { return static_cast<double>(ranges_[id].magnitude()); };
    if (node.op == Op::Multiply) return errors_[a] * (size(b) + errors_[b]) + errors_[b] * size(a);
    if (const std::optional<double> error = of_extreme(node)) return *error;
    if (node.op == Op::SumLanes) return errors_[a] * static_cast<double>(graph_.lanes);
    return errors_[a] + (b != kNoNode ? errors_[b] : 0);
  }

  const Graph& graph_;
  std::vector<Interval> ranges_;
  std::vector<double> errors_;
  std::unordered_map<NodeId, size_t> site_of_;
  std::vector<Round> rounds_;
};

/// Each step's range is stated, since no analysis would find that of so long a curve.
NodeId write_out(const Approximation& approximation, NodeId argument, Location where, Graph& to) {
  const CurveStep entry{{{0, approximation.scale}}, approximation.offset};
  std::vector<NodeId> nodes;
  for (uint32_t i = 0; i < approximation.steps.size(); ++i) {
    const NodeId node = i == 0
                            ? add_step(
                                  entry, [&](uint32_t) { return argument; }, where, to)
                            : add_step(approximation.steps[i], [&](uint32_t step) { return nodes[step]; }, where, to);
    const auto absorbed = approximation.absorbed.find(i);
    const Bounds range = approximation.ranges[i];
    to.narrow(nodes.emplace_back(node),
              {{range.low, range.high}, where, absorbed != approximation.absorbed.end() ? absorbed->second : 0});
  }
  return nodes.back();
}

void find_gap(const Graph& graph, const WordErrors& errors, const std::vector<Number>& secrets, Approximations& made) {
  std::multimap<NodeId, const Site*> readers;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::Function) readers.emplace(graph[id].args[0], &made.sites[errors.site_of(id)]);
  }
  const bool moves_lanes =
      std::ranges::any_of(graph.nodes, [](Op op) { return op == Op::Rotate || op == Op::SumLanes; }, &Node::op);
  std::set<int64_t> printed;
  for (const Output& output : graph.outputs) printed.insert(output.lane);
  interpret(graph, secrets, [&](NodeId id, const Lanes& lanes) {
    for (auto [reader, end] = readers.equal_range(id); reader != end; ++reader) {
      const auto check = [&, &site = *reader->second](const Number& value) {
        if (!made.inside_gap && site.is_in_gap(std::get<double>(value)))
          made.inside_gap = inside_gap(site, std::get<double>(value));
      };
      // The lanes that are not listed matter only if they are printed, or can move.
      if (moves_lanes) check(lanes.fill);
      for (const int64_t lane : printed) check(lanes.at(lane));
      for (size_t i = 0; moves_lanes && i < lanes.listed.size(); ++i) check(lanes.listed[i].second);
    }
  });
}

}  // namespace

Graph approximated(Graph graph, const ApproximationTask& task, Approximations& made) {
  for (NodeId id = 0; id < task.estimated_ranges.size(); ++id)
    graph.narrow(id, {{task.estimated_ranges[id].low, task.estimated_ranges[id].high}});
  graph = tighten_ranges(tidy(graph, task.options.optimises()));
  WordErrors errors(graph);
  made = {errors.find_sites()};
  task.options.limits.steps.enforce(made.sites.size() * graph.size(), {}, "sharing out the error");
  approximate_sites(made.sites, [&] { return errors.follow(made.sites, task.tolerances); }, task.options);
  if (task.secrets != nullptr) find_gap(graph, errors, *task.secrets, made);

  // An estimate may not hold in every slot, and the planner makes its own.
  if (!task.estimated_ranges.empty())
    std::erase_if(graph.narrowings, [](const auto& entry) { return !entry.second.assumed_at; });
  for (auto& [id, narrowing] : graph.narrowings)
    narrowing.range = narrowing.range + Interval{-errors.error(id), errors.error(id)};
  Graph to = empty_like(graph);
  rewrite(graph, to, [&](NodeId id, const Node& node) {
    if (node.op != Op::Function) return copy_node(graph, node, to);
    return write_out(*made.sites[errors.site_of(id)].approximation, node.args[0], node.where, to);
  });
  return tidy(to, task.options.optimises());
}

}  // namespace t2
