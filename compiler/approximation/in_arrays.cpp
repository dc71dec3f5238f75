#include "compiler/approximation/approximate.hpp"
#include "compiler/ir/array/interpreter.hpp"

namespace t2 {
namespace {

/// Follows the largest error of each element through an array graph.
class ArrayErrors {
 public:
  explicit ArrayErrors(const ArrayGraph& graph)
      : graph_(graph), ranges_(element_ranges(graph)), errors_(graph.size()) {}

  std::vector<Site> find_sites() const {
    std::vector<Site> sites;
    for (const ArrayNode& node : graph_.nodes) {
      if (!node.function) continue;
      Site& site = sites.emplace_back(Site{*node.function, node.where});
      node.for_each_argument([&](size_t i) { site.domain = site.domain.joined(ranges_[node.argument()][i]); });
      if (site.domain.low > site.domain.high) site.domain = {1, 1};
    }
    return sites;
  }

  double follow(std::vector<Site>& sites, const std::vector<long double>& tolerances) {
    auto site = sites.begin();
    for (ArrayId id = 0; id < graph_.size(); ++id) {
      const ArrayNode& node = graph_[id];
      std::vector<double>& own = errors_[id];
      own.assign(node.size, 0);
      const auto has_error = [&](const Read& read) { return largest(read.node) != 0; };
      for (const ArrayTerm& term : node.terms) {
        if (std::ranges::any_of(term.reads, has_error)) add_term(term, own);
      }
      if (node.is_extreme) take_larger_error(node, own);
      if (node.function) own.assign(node.size, site++->pass_on(std::ranges::max(own)));
      largest_[id] = std::ranges::max(own);
    }
    double worst = 0;
    for (size_t i = 0; i < tolerances.size(); ++i) {
      const auto ratio =
          static_cast<double>(errors_[graph_.outputs[i].node][graph_.outputs[i].position] / tolerances[i]);
      worst = std::isnan(ratio) ? HUGE_VAL : std::max(worst, ratio);
    }
    return worst;
  }

  double largest(ArrayId id) const { return largest_.at(id); }

 private:
  /// The sum of the terms counts one operand's error twice, and the other's once.
  void take_larger_error(const ArrayNode& node, std::vector<double>& errors) const {
    const auto source = [](const ArrayTerm& term) { return term.reads.empty() ? 0 : term.reads[0].node; };
    const ArrayTerm& excess = *std::ranges::max_element(node.terms, {}, source);
    if (excess.reads.empty() || !graph_[source(excess)].function) return;
    const ArrayId difference = graph_[source(excess)].argument();
    TermWalk walk(excess);
    walk.for_each_product([&](size_t tap) {
      const double through_relu = largest(source(excess));
      const double first = errors[walk.result()] - through_relu;
      const double second = errors_[difference][walk.position(0, tap)] - first;
      errors[walk.result()] = through_relu - largest(difference) + std::max(first, second);
    });
  }

  void add_term(const ArrayTerm& term, std::vector<double>& sums) const {
    TermWalk walk(term);
    walk.for_each_product([&](size_t tap) {
      const auto error = [&](size_t read) { return errors_[term.reads[read].node][walk.position(read, tap)]; };
      const auto size = [&](size_t read) {
        return ranges_[term.reads[read].node][walk.position(read, tap)].magnitude();
      };
      sums[walk.result()] += term.reads.size() == 1 ? std::abs(walk.weight(tap)) * error(0)
                                                    : error(0) * (size(1) + error(1)) + error(1) * size(0);
    });
  }

  const ArrayGraph& graph_;
  std::vector<std::vector<Bounds>> ranges_;
  std::vector<std::vector<double>> errors_;
  std::map<ArrayId, double> largest_;
};

bool decides_the_result(const RealFunction& function, const std::vector<double>& arguments, size_t position) {
  if (function.rivals == 0) return true;
  const auto length = static_cast<size_t>(std::abs(function.rivals));
  return std::ranges::all_of(std::span(arguments).subspan(position - position % length, length),
                             [&](double lead) { return lead * static_cast<double>(function.rivals) >= 0; });
}

}  // namespace

ArrayGraph approximated(ArrayGraph graph, const ApproximationTask& task, Approximations& made) {
  ArrayGraph narrowed = graph;
  for (ArrayId id = 0; id < task.estimated_ranges.size(); ++id)
    narrowed.nodes[id].known = graph[id].known.narrowed(task.estimated_ranges[id]);
  ArrayErrors errors(narrowed);
  made = {errors.find_sites()};
  approximate_sites(made.sites, [&] { return errors.follow(made.sites, task.tolerances); }, task.options);

  const auto values =
      task.secrets != nullptr ? element_values(graph, *task.secrets) : std::vector<std::vector<double>>();
  auto site = made.sites.begin();
  for (ArrayId id = 0; id < graph.size(); ++id) {
    ArrayNode& node = graph.nodes[id];
    node.known = node.known + Bounds{-errors.largest(id), errors.largest(id)};
    if (!node.function) continue;
    node.for_each_argument([&](size_t i) {
      if (!values.empty() && !made.inside_gap && site->is_in_gap(values[node.argument()][i]) &&
          decides_the_result(site->function, values[node.argument()], i))
        made.inside_gap = inside_gap(*site, values[node.argument()][i]);
    });
    node.approximation = site++->approximation;
  }
  return graph;
}

}  // namespace t2
