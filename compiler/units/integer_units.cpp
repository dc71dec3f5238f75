#include "compiler/units/integer_units.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "compiler/graph/ranges.hpp"
#include "compiler/graph/rewriter.hpp"
#include "compiler/plan/primes.hpp"
#include "compiler/units/polynomial.hpp"

namespace t2 {
namespace {

/// Interpolation is quadratic in the number of differences, and `bin` is faster long before this many.
constexpr long double kMostDifferences = 1U << 13U;

bool is_comparison(Op op) {
  return op == Op::Equal || op == Op::Less || op == Op::Min || op == Op::Max || op == Op::Abs;
}

Interval compared_difference(const Node& node, const std::vector<Interval>& ranges) {
  return node.op == Op::Abs ? ranges[node.args[0]] : ranges[node.args[0]] - ranges[node.args[1]];
}

class IntegerUnits {
 public:
  IntegerUnits(const Graph& from, uint64_t modulus, bool interpolates)
      : from_(from), to_(empty_like(from)), modulus_(modulus), interpolates_(interpolates) {
    to_.modulus = modulus;
    if (has_comparisons(from)) ranges_ = analyse_ranges(from);
  }

  Graph run() {
    rewrite(from_, to_, [&](NodeId id, const Node& node) {
      where_ = node.where;
      if (is_comparison(node.op)) return comparison(node, compared_difference(from_[id], ranges_));
      return node.op == Op::Select ? select(node.args[0], node.args[1], node.args[2]) : copy_node(from_, node, to_);
    });
    return std::move(to_);
  }

 private:
  enum class Test : uint8_t { IsZero, IsNegative, NegativePart };

  NodeId apply(Op op, NodeId a, NodeId b) { return to_.add(op, {}, {a, b}, where_); }
  NodeId constant(int64_t value) { return to_.add_constant(value, {}, where_); }
  NodeId select(NodeId condition, NodeId yes, NodeId no) {
    return apply(Op::Add, no, apply(Op::Multiply, condition, apply(Op::Subtract, yes, no)));
  }

  NodeId comparison(const Node& node, Interval range) {
    if (!is_prime(modulus_)) {
      throw CompileError(where_, fmt::format("comparing needs a prime plaintext modulus, and {} is not one", modulus_),
                         "", Failure::Unsupported);
    }
    const auto [a, b, unused] = node.args;
    const NodeId difference = node.op == Op::Abs ? a : apply(Op::Subtract, a, b);
    if (node.op == Op::Equal) return test(Test::IsZero, difference, range);
    if (node.op == Op::Less) return test(Test::IsNegative, difference, range);
    const NodeId part = test(Test::NegativePart, difference, range);
    if (node.op == Op::Min) return apply(Op::Add, b, part);
    return apply(Op::Subtract, a, node.op == Op::Max ? part : apply(Op::Add, part, part));
  }

  NodeId test(Test test, NodeId difference, Interval range) {
    const long double count = std::min<long double>(range.high - range.low + 1, modulus_);
    // Paterson-Stockmeyer takes about 2 sqrt(count) products; Fermat about log2(modulus), but is deeper.
    const long double fermat_products = std::bit_width(modulus_) + std::popcount(modulus_ - 1);
    if (test == Test::IsZero && (!interpolates_ || count > kMostDifferences || std::sqrt(count) > fermat_products)) {
      return is_zero(difference);
    }
    if (count > kMostDifferences) {
      throw CompileError(
          where_,
          fmt::format("this comparison has {:.0f} possible differences, but the int encoding can order at most {:.0f}",
                      count, kMostDifferences),
          "narrow the inputs' ranges, or use --encoding bin", Failure::Infeasible);
    }
    const auto first = static_cast<int64_t>(std::fmod(range.low, static_cast<long double>(modulus_)));
    std::vector<uint64_t> values;
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t point = to_residue(first + i, modulus_);
      const bool holds = test == Test::IsZero ? point == 0 : point > (modulus_ - 1) / 2;
      values.push_back(static_cast<uint64_t>(holds) * (test == Test::NegativePart ? point : 1));
    }
    if (interpolates_) return evaluate_polynomial(to_, interpolate(first, values, modulus_), difference, where_);

    NodeId negative = constant(0);
    for (int64_t i = 0; i < count; ++i) {
      if (values[static_cast<size_t>(i)] != 0)
        negative = apply(Op::Add, negative, is_zero(apply(Op::Subtract, difference, constant(first + i))));
    }
    return test == Test::IsNegative ? negative : apply(Op::Multiply, negative, difference);
  }

  /// 1 - x^(p-1), by Fermat's little theorem; depth log2(p).
  NodeId is_zero(NodeId x) {
    NodeId power = kNoNode;
    for (uint64_t exponent = modulus_ - 1; exponent > 0; exponent /= 2) {
      if (exponent % 2 == 1) power = power == kNoNode ? x : apply(Op::Multiply, power, x);
      if (exponent > 1) x = apply(Op::Multiply, x, x);
    }
    return apply(Op::Subtract, constant(1), power);
  }

  const Graph& from_;
  Graph to_;
  uint64_t modulus_;
  bool interpolates_;
  std::vector<Interval> ranges_;
  Location where_;
};

}  // namespace

bool has_comparisons(const Graph& graph) { return std::ranges::any_of(graph.nodes, is_comparison, &Node::op); }

uint64_t least_exact_modulus(const Graph& graph, uint32_t most_bits) {
  const std::vector<Interval> ranges = analyse_ranges(graph);
  // A prime of the right form must still be found above the result.
  const long double most = std::ldexp(0.999L, static_cast<int>(most_bits));
  long double modulus = 2;
  const Node* culprit = nullptr;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const long double compared = is_comparison(graph[id].op) ? compared_difference(graph[id], ranges).magnitude() : 0;
    modulus = std::max(modulus, 2 * std::max(ranges[id].magnitude(), compared) + 1);
    if (modulus > most && culprit == nullptr) culprit = &graph[id];
  }
  if (culprit == nullptr) return static_cast<uint64_t>(modulus);
  const std::string needed =
      std::isfinite(modulus)
          ? fmt::format("{:.0f}", std::max<long double>(std::ceil(std::log2(modulus)), most_bits + 1))
          : "over 16,000";
  throw CompileError(
      culprit->where,
      fmt::format(
          "values from here on can outgrow the plaintext modulus: exact results need {} bits, and {} are available",
          needed, most_bits),
      "narrow the inputs' ranges, let values wrap with --plain-modulus T or -w WIDTH, or approximate with --encoding "
      "fp",
      Failure::Infeasible);
}

Graph apply_integer_units(const Graph& graph, uint64_t modulus, bool interpolates) {
  return IntegerUnits(graph, modulus, interpolates).run();
}

}  // namespace t2
