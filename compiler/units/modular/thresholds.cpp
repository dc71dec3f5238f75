#include "compiler/units/modular/thresholds.hpp"

#include "compiler/ir/word/ranges.hpp"
#include "compiler/support/primes.hpp"

namespace t2 {
namespace {

/// Each test of an operand is a polynomial with a term for each threshold. Past this many terms, compiling takes
/// minutes.
constexpr long double kMostThresholdTerms = 1'500'000;
constexpr uint32_t kTallestLevelledTree = 16;

bool reads_extreme(const Graph& graph, const Node& node) {
  return std::ranges::any_of(node.operands(), [&](NodeId operand) { return is_extreme(graph[operand].op); });
}

}  // namespace

bool suits_thresholds(const Graph& graph, uint64_t modulus) {
  const auto is_nested = [&](const Node& node) {
    return (is_extreme(node.op) || node.op == Op::Less) && reads_extreme(graph, node);
  };
  if (graph.modulus != 0 || !is_prime(modulus) || std::ranges::none_of(graph.nodes, is_nested)) return false;
  const std::vector<Interval> ranges = analyse_ranges(graph);
  long double terms = 0;
  for (const Node& node : graph.nodes) {
    if (!is_extreme(node.op) && !is_nested(node)) continue;
    for (const NodeId operand : node.operands()) {
      const long double span = ranges[operand].span();
      if (2 * span > static_cast<long double>(modulus)) return false;
      terms += is_extreme(graph[operand].op) ? span : span * span;
    }
  }
  return terms <= kMostThresholdTerms;
}

bool Thresholds::handles(NodeId id) const {
  return is_extreme(from_[id].op) || (from_[id].op == Op::Less && reads_extreme(from_, from_[id]));
}

NodeId Thresholds::is_below(NodeId id, int64_t threshold) {
  if (threshold <= low(id) || threshold > high(id)) return constant(threshold > high(id) ? 1 : 0);
  const auto span = static_cast<size_t>(high(id) - low(id));
  NodeId& test = tests_.try_emplace(id, span, kNoNode).first->second[static_cast<size_t>(threshold - low(id) - 1)];
  if (test != kNoNode) return test;
  // All thresholds share one polynomial of the difference, so that their tests have one shape.
  Table is_negative(2 * span);
  std::fill_n(is_negative.begin(), span, 1);
  const NodeId value = renamed_(id);
  return test =
             tables_.look_up(apply(Op::Subtract, value, constant(threshold)), low(id) - high(id), is_negative, where_);
}

NodeId Thresholds::is_less(NodeId a, NodeId b) {
  if (low(a) == high(a)) return complement(is_below(b, low(a) + 1));
  // `b` exceeds `a` if, for some t, `b` is t and `a` is below t.
  NodeId sum = constant(0);
  for (int64_t value = low(b); value <= high(b); ++value) {
    const NodeId at_most = is_below(b, value + 1);
    const NodeId equals = apply(Op::Subtract, at_most, is_below(b, value));
    sum = apply(Op::Add, sum, apply(Op::Multiply, equals, is_below(a, value)));
  }
  return sum;
}

NodeId Thresholds::joined(Op op, NodeId first, NodeId second) {
  if (op == Op::Max) return apply(Op::Multiply, first, second);
  const NodeId reaches = complement(first);
  return complement(apply(Op::Multiply, reaches, complement(second)));
}

NodeId Thresholds::lower(NodeId id) {
  const Node& node = from_[id];
  const auto [a, b, unused] = node.args;
  where_ = node.where;
  if (node.op == Op::Less) return is_less(a, b);
  const uint32_t tallest = std::max(height(a), height(b));
  heights_[id] = tallest + 1;
  // A test joined with itself is unchanged. That gives a ragged tree one shape on each level, so that it packs.
  const auto levelled = [&](NodeId operand, int64_t threshold) {
    NodeId test = is_below(operand, threshold);
    for (uint32_t level = height(operand); level < tallest && tallest <= kTallestLevelledTree; ++level)
      test = joined(node.op, test, test);
    return test;
  };
  std::vector<NodeId> tests;
  NodeId value = constant(high(id));
  for (int64_t threshold = low(id) + 1; threshold <= high(id); ++threshold) {
    const NodeId first = levelled(a, threshold);
    tests.push_back(joined(node.op, first, levelled(b, threshold)));
    value = apply(Op::Subtract, value, tests.back());
  }
  tests_[id] = std::move(tests);
  return value;
}

}  // namespace t2
