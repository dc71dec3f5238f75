#include "compiler/ir/word/exact_ranges.hpp"

#include <fmt/core.h>

#include <optional>

namespace t2 {
namespace {

ExactRange only(const Integer& value) { return {value, value}; }
ExactRange opposite(const ExactRange& a) { return {-a.high, -a.low}; }
ExactRange sum_of(const ExactRange& a, const ExactRange& b) { return {a.low + b.low, a.high + b.high}; }
ExactRange sizes_of(const ExactRange& a) {
  return {std::max<Integer>({a.low, -a.high, 0}), std::max<Integer>(-a.low, a.high)};
}

/// Takes a function that is monotonic in each operand, and so has its extremes at the corners.
template <typename Function>
ExactRange at_corners(const ExactRange& a, const ExactRange& b, Function function) {
  const auto [low, high] = std::minmax<Integer>(
      {function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
  return {low, high};
}

ExactRange product_of(const ExactRange& a, const ExactRange& b) {
  return at_corners(a, b, [](const Integer& x, const Integer& y) { return Integer(x * y); });
}

ExactRange quotient_of(const ExactRange& a, const ExactRange& b) {
  const auto by = [&](const ExactRange& divisors) {
    return at_corners(a, divisors, [](const Integer& x, const Integer& y) { return Integer(x / y); });
  };
  if (!b.has_zero()) return by(b);
  ExactRange range{-1, a.low < 0 ? 1 : 0};
  if (b.high > 0) range = hull(range, by({1, b.high}));
  return b.low < 0 ? hull(range, by({b.low, -1})) : range;
}

ExactRange remainder_of(const ExactRange& a, const ExactRange& b) {
  ExactRange whole = hull(a, only(0));
  if (b.has_zero()) return whole;
  const Integer most = sizes_of(b).high - 1;
  return {std::max<Integer>(whole.low, -most), std::min(whole.high, most)};
}

/// A negative count reads as a very large one.
ExactRange shifted(const ExactRange& a, const ExactRange& counts, bool is_left) {
  const auto clamped = [](const Integer& count) { return std::clamp<Integer>(count, 0, kExactWidth); };
  ExactRange range =
      at_corners(a, {clamped(counts.low), clamped(counts.high)}, [&](const Integer& x, const Integer& y) {
        return is_left ? Integer(x << y.get_ui()) : Integer(x >> y.get_ui());
      });
  return counts.low < 0 ? hull(range, {a.low < 0 ? -1 : 0, 0}) : range;
}

ExactRange conjunction_of(const ExactRange& a, const ExactRange& b) {
  if (a.low < 0 && b.low < 0) return values_of(hull(a, b).least_word());
  return {0, std::min(a.low < 0 ? b.high : a.high, b.low < 0 ? a.high : b.high)};
}

class ExactAnalysis {
 public:
  explicit ExactAnalysis(const Graph& graph) : graph_(graph) {
    const auto exact = [](long double end) { return Integer(fmt::format("{:.0f}", end), 10); };
    for (const Interval range : graph.secret_ranges) secrets_.push_back({exact(range.low), exact(range.high)});
    for (const auto& [index, ends] : graph.declared_ranges) secrets_[index] = {ends.first, ends.second};
  }

  std::vector<ExactRange> run() {
    const ExactRange widest = values_of(kExactWord);
    for (const Node& node : graph_.nodes) {
      if (node.type.width == 0 && graph_.modulus != 0) {
        ranges_.push_back(hull(only(graph_.modulus), only(-Integer(graph_.modulus))));
        continue;
      }
      const ExactRange& held = node.type.width == 0 || node.type == kExactWord ? widest : values_of(node.type);
      std::optional<ExactRange> range = of(node);
      ranges_.push_back(range && range->within(held) ? *range : held);
    }
    return std::move(ranges_);
  }

 private:
  ExactRange of_leaf(const Node& node) const {
    if (node.op == Op::Barrier) return only(0);
    if (node.op == Op::Input) {
      const SecretInput& input = graph_.input(node);
      return input.bit != kWholeSecret ? ExactRange{0, 1} : secrets_[input.range];
    }
    const Lanes& contents = graph_.constants[static_cast<size_t>(node.immediate)];
    ExactRange range = only(signed_view(integer_of(contents.fill), node.type));
    for (const auto& [lane, value] : contents.listed)
      range = hull(range, only(signed_view(integer_of(value), node.type)));
    return range;
  }

  std::optional<ExactRange> of(const Node& node) const {
    if (node.operands().empty()) return of_leaf(node);
    const ExactRange& a = ranges_[node.args[0]];
    const ExactRange& b = ranges_[node.operands().back()];
    switch (node.op) {
      case Op::Add: return node.immediate == kOneOperandIsZero ? hull(a, b) : sum_of(a, b);
      case Op::Subtract: return sum_of(a, opposite(b));
      case Op::Multiply: return &a == &b ? product_of(sizes_of(a), sizes_of(a)) : product_of(a, b);
      case Op::Negate: return opposite(a);
      case Op::Divide: return quotient_of(a, b);
      case Op::Remainder: return remainder_of(a, b);
      case Op::And: return conjunction_of(a, b);
      case Op::Or:
      case Op::Xor: return node.immediate == kOneOperandIsZero ? hull(a, b) : values_of(hull(a, b).least_word());
      case Op::Not: return sum_of(opposite(a), only(-1));
      case Op::ShiftLeft: return shifted(a, b, true);
      case Op::ShiftRight: return a.low >= 0 ? std::optional(shifted(a, b, false)) : std::nullopt;
      case Op::ShiftRightArithmetic: return node.type.is_signed ? std::optional(shifted(a, b, false)) : std::nullopt;
      case Op::Equal:
      case Op::Less: return ExactRange{0, 1};
      case Op::Select: {
        const ExactRange& yes = ranges_[node.args[1]];
        if (graph_.domain == Domain::Word || a.within({0, 1})) return hull(yes, b);
        return sum_of(b, product_of(a, sum_of(yes, opposite(b))));
      }
      case Op::Min: return ExactRange{std::min(a.low, b.low), std::min(a.high, b.high)};
      case Op::Max: return ExactRange{std::max(a.low, b.low), std::max(a.high, b.high)};
      case Op::Abs: return sizes_of(a);
      case Op::Convert:
      case Op::Rotate: return a;
      case Op::SumLanes: return product_of(a, only(graph_.lanes));
      default: return std::nullopt;
    }
  }

  const Graph& graph_;
  std::vector<ExactRange> secrets_;
  std::vector<ExactRange> ranges_;
};

}  // namespace

WordType ExactRange::least_word() const {
  const Integer size = std::max<Integer>({high, -low - 1, 0});
  const auto bits = static_cast<uint32_t>(size == 0 ? 0 : mpz_sizeinbase(size.get_mpz_t(), 2));
  return {std::max(bits + (low < 0 ? 1 : 0), 1U), low < 0};
}

ExactRange hull(const ExactRange& a, const ExactRange& b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

ExactRange values_of(WordType type) {
  const Integer size = power_of_two(type.width - (type.is_signed ? 1 : 0));
  return {type.is_signed ? Integer(-size) : Integer(0), size - 1};
}

std::vector<ExactRange> exact_ranges(const Graph& graph) { return ExactAnalysis(graph).run(); }

}  // namespace t2
