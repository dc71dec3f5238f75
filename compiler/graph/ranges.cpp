#include "compiler/graph/ranges.hpp"

#include <cmath>
#include <random>
#include <unordered_map>

#include "compiler/graph/interpreter.hpp"

namespace t2 {
namespace {

/// Below this a long double holds every integer, sums and products included, or is visibly past it.
constexpr long double kExact = 0x1p63L;
constexpr Interval kAnything = {-HUGE_VALL, HUGE_VALL};

Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Interval point(long double value) { return {value, value}; }

Interval absolute(Interval a) { return {std::max({a.low, -a.high, 0.0L}), a.magnitude()}; }

class RangeAnalysis {
 public:
  explicit RangeAnalysis(const Graph& graph) : graph_(graph) {}

  std::vector<Interval> run() {
    std::unordered_map<Node, NodeId, SameComputation, SameComputation> first_seen;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      // Equal computations share a number, so that (a - b) * (a - b) is a square at every -O level.
      Node node = graph_[id];
      for (NodeId& operand : node.args) {
        if (operand != kNoNode) operand = numbers_[operand];
      }
      numbers_.push_back(first_seen.try_emplace(node, id).first->second);
      ranges_.push_back(settled(graph_.domain == Domain::Word ? of_word(node) : of_number(node), node));
    }
    return std::move(ranges_);
  }

 private:
  Interval operand(const Node& node, size_t i) const { return ranges_[node.args.at(i)]; }

  Interval settled(Interval range, const Node& node) const {
    if (graph_.domain == Domain::Word) {
      const long double largest = std::ldexp(1.0L, static_cast<int>(node.type.width)) - 1;
      return range.within(0, std::min(largest, kExact)) ? range : Interval{0, largest};
    }
    if (graph_.modulus != 0 && !(range.within(-kExact, kExact) && range.high - range.low < graph_.modulus)) {
      return {0, static_cast<long double>(graph_.modulus - 1)};
    }
    return std::isfinite(range.low) && std::isfinite(range.high) ? range : kAnything;
  }

  Interval of_constant(const Row& row) const {
    const auto of_value = [&](const Number& value) {
      return point(approximate(graph_.modulus == 0 ? value : Number(centred(integer_of(value), graph_.modulus))));
    };
    Interval range = of_value(row.fill);
    for (const auto& [lane, value] : row.listed) range = hull(range, of_value(value));
    return range;
  }

  Interval of_number(const Node& node) const {
    const auto at = [&](size_t i) { return operand(node, i); };
    const bool same = node.args[0] == node.args[1];
    const bool circular = graph_.modulus != 0;
    switch (node.op) {
      case Op::Input:
        return graph_.input(node).bit >= 0 ? Interval{0, 1} : graph_.secret_ranges[graph_.input(node).range];
      case Op::Constant: return of_constant(graph_.constants[static_cast<size_t>(node.immediate)]);
      case Op::Barrier: return {};
      case Op::Add: return node.immediate == kOneOperandIsZero ? hull(at(0), at(1)) : at(0) + at(1);
      case Op::Subtract: return same ? point(0) : at(0) - at(1);
      case Op::Multiply: return same ? squared(at(0)) : at(0) * at(1);
      case Op::Negate: return -at(0);
      case Op::Equal:
      case Op::Less: return {0, 1};
      case Op::Select: return at(0).within(0, 1) ? hull(at(1), at(2)) : at(2) + at(0) * (at(1) - at(2));
      case Op::Min:
        return circular ? hull(at(0), at(1))
                        : Interval{std::min(at(0).low, at(1).low), std::min(at(0).high, at(1).high)};
      case Op::Max:
        return circular ? hull(at(0), at(1))
                        : Interval{std::max(at(0).low, at(1).low), std::max(at(0).high, at(1).high)};
      case Op::Abs: return circular ? hull(at(0), -at(0)) : absolute(at(0));
      case Op::Rotate: return at(0);
      case Op::SumLanes: return at(0) * point(static_cast<long double>(graph_.lanes));
      default: return kAnything;
    }
  }

  Interval of_word(const Node& node) const {
    const auto at = [&](size_t i) { return operand(node, i); };
    const bool reads_sign = !node.operands().empty() && graph_[node.args[0]].type.is_signed;
    switch (node.op) {
      case Op::And: return {0, std::min(at(0).high, at(1).high)};
      case Op::Or:
      case Op::Xor: return {0, std::ldexp(2.0L, std::ilogb(std::max({at(0).high, at(1).high, 1.0L}))) - 1};
      case Op::ShiftRight: return {0, std::floor(at(0).high / std::exp2(at(1).low))};
      case Op::Remainder: return reads_sign ? kAnything : Interval{0, at(1).low > 0 ? at(1).high - 1 : at(0).high};
      case Op::Select: return hull(at(1), at(2));
      case Op::Min:
      case Op::Max: return reads_sign ? hull(at(0), at(1)) : of_number(node);
      case Op::Abs:
      case Op::Convert: {
        const long double sign_bit = std::ldexp(1.0L, static_cast<int>(graph_[node.args[0]].type.width) - 1);
        return reads_sign && at(0).high >= sign_bit ? kAnything : at(0);
      }
      default: return of_number(node);
    }
  }

  const Graph& graph_;
  std::vector<NodeId> numbers_;
  std::vector<Interval> ranges_;
};

/// Secrets that lie `position(...)` of the way through their ranges.
template <typename Position>
std::vector<Number> probe(const Graph& graph, Position position) {
  std::vector<Number> secrets;
  for (const SecretInput& input : graph.inputs) {
    const Interval range = graph.secret_ranges[input.range];
    const uint32_t end = input.first + std::max(input.count, 1U);
    secrets.resize(std::max<size_t>(secrets.size(), end));
    for (uint32_t i = input.first; i < end; ++i) {
      secrets[i] = static_cast<double>(std::lerp(range.low, range.high, static_cast<long double>(position(input))));
    }
  }
  return secrets;
}

}  // namespace

Interval operator+(Interval a, Interval b) { return {a.low + b.low, a.high + b.high}; }
Interval operator-(Interval a) { return {-a.high, -a.low}; }
Interval operator-(Interval a, Interval b) { return a + -b; }

Interval operator*(Interval a, Interval b) {
  const auto times = [](long double x, long double y) { return point(x == 0 || y == 0 ? 0 : x * y); };
  return hull(hull(times(a.low, b.low), times(a.low, b.high)), hull(times(a.high, b.low), times(a.high, b.high)));
}

Interval squared(Interval a) { return absolute(a) * absolute(a); }

std::vector<Interval> analyse_ranges(const Graph& graph) { return RangeAnalysis(graph).run(); }

std::vector<long double> attained_sizes(const Graph& graph) {
  std::vector<long double> sizes(graph.taps.size());
  const auto try_probe = [&](auto position) {
    const std::vector<Number> values = interpret(graph, probe(graph, position));
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::max(sizes[i], std::abs(approximate(values[i])));
  };
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): the same circuit on every run
  for (const uint32_t end : {0U, 1U}) {
    try_probe([&](const SecretInput&) { return end; });
    try_probe([&](const SecretInput& input) { return (input.range + end) % 2; });
    try_probe([&](const SecretInput&) { return random() % 2; });
    try_probe([&](const SecretInput&) { return static_cast<double>(random()) / std::mt19937::max(); });
  }
  return sizes;
}

}  // namespace t2
