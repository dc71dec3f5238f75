// Each sum is also kept as weights on the values that are no sums, so that (a + b) - a has the range of b.
#include "compiler/ir/word/ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/passes/word_curves.hpp"

namespace t2 {
namespace {

constexpr size_t kMostNodesToTighten = 500'000;
/// A sum of more values counts as one value.
constexpr size_t kMostWeights = 64;
/// Bounding a curve takes up to a few milliseconds, so only curves with this many steps in all are bounded.
constexpr size_t kMostStepsToBound = 20'000;
/// Below this, doubles hold integers and their fractions to within far less than 1/4.
constexpr long double kSafeInteger = 0x1p40L;

struct Form {
  /// Sorted by node.
  std::vector<std::pair<NodeId, long double>> weights;
  long double offset = 0;

  void add(const Form& other, long double factor) {
    offset += factor * other.offset;
    const auto middle = std::ssize(weights);
    for (const auto& [node, weight] : other.weights) weights.emplace_back(node, factor * weight);
    std::ranges::inplace_merge(weights, weights.begin() + middle);
    for (size_t i = 1; i < weights.size(); ++i) {
      if (weights[i].first == weights[i - 1].first) weights[i].second += std::exchange(weights[i - 1].second, 0);
    }
    std::erase_if(weights, [](const auto& entry) { return entry.second == 0; });
  }
};

class Tightener {
 public:
  explicit Tightener(const Graph& from)
      : from_(from), to_(empty_like(from)), ranges_(to_), uses_(from.count_uses()), forms_(from.size()) {
    for (FoundCurve& curve : find_curves(from)) curves_.emplace(curve.nodes[0], std::move(curve));
  }

  Graph run() {
    rewrite(from_, to_, [&](NodeId id, const Node& node) {
      // Every node is copied, so it keeps its number.
      copy_node(from_, node, to_);
      if (const auto known = from_.narrowings.find(id); known != from_.narrowings.end()) to_.narrow(id, known->second);
      ranges_.now();
      follow_weights(id);
      if (const auto found = on_curves_.find(id); found != on_curves_.end()) narrow(id, found->second);
      if (const auto curve = curves_.find(id); curve != curves_.end()) bound(curve->second);
      return id;
    });
    return std::move(to_);
  }

 private:
  Interval range(NodeId id) { return ranges_.now().plain[id]; }
  bool is_safe(Interval range) const { return from_.domain == Domain::Real || range.magnitude() < kSafeInteger; }

  void narrow(NodeId id, Interval found) {
    if (from_.domain == Domain::Integer) found = {std::ceil(found.low - 0.25L), std::floor(found.high + 0.25L)};
    const Interval both = common(range(id), found);
    if (!(both.low <= both.high && both.span() < range(id).span() * (1 - 0x1p-30L))) return;
    to_.narrow(id, {both});
    ranges_.narrow_last(both);
  }

  void follow_weights(NodeId id) {
    Form form{{{id, 1}}};
    const std::optional<CurveStep> step = step_of(from_, id);
    if (step && !step->is_product && !from_.is_assumed(id)) {
      Form sum{.offset = step->offset};
      for (const auto [operand, weight] : step->terms) sum.add(forms_[operand], weight);
      Interval total = point(sum.offset);
      bool is_exact = is_safe(total);
      for (const auto& [node, weight] : sum.weights) {
        total = total + range(node) * point(weight);
        is_exact = is_exact && is_safe(total) && is_safe(point(weight));
      }
      if (is_exact) narrow(id, total);
      if (is_exact && sum.weights.size() <= kMostWeights) form = std::move(sum);
    }
    forms_[id] = std::move(form);
    for (const NodeId operand : from_[id].operands()) {
      if (--uses_[operand] == 0) forms_[operand] = {};
    }
  }

  void bound(const FoundCurve& curve) {
    const std::pair key(curve.steps, bounds_of(range(curve.nodes[0])));
    auto known = bounded_.find(key);
    if (known == bounded_.end()) {
      steps_ += curve.steps.size();
      if (steps_ > kMostStepsToBound) return;
      known = bounded_.emplace(key, ranges_of(key.first, key.second)).first;
    }
    const auto interval = [](Bounds bounds) { return Interval{bounds.low, bounds.high}; };
    if (!std::ranges::all_of(known->second, [&](Bounds each) { return is_safe(interval(each)); })) return;
    for (size_t i = 1; i < curve.nodes.size(); ++i) on_curves_[curve.nodes[i]] = interval(known->second[i]);
  }

  const Graph& from_;
  Graph to_;
  GrowingRanges ranges_;
  std::vector<uint32_t> uses_;
  std::vector<Form> forms_;
  /// The curves by their variables, and the ranges that those bounded so far give their nodes.
  std::unordered_map<NodeId, FoundCurve> curves_;
  std::unordered_map<NodeId, Interval> on_curves_;
  std::map<std::pair<Curve, Bounds>, std::vector<Bounds>> bounded_;
  size_t steps_ = 0;
};

}  // namespace

Graph tighten_ranges(const Graph& graph) {
  const bool applies = graph.domain != Domain::Word && graph.modulus == 0 && graph.size() <= kMostNodesToTighten;
  return applies ? Tightener(graph).run() : graph;
}

}  // namespace t2
