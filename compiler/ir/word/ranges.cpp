#include "compiler/ir/word/ranges.hpp"

#include <cmath>
#include <unordered_map>

#include "compiler/ir/word/rewriter.hpp"

namespace t2 {
namespace {

/// A long double holds every integer below this. A sum or product of such integers is exact, or clearly past it.
constexpr long double kExact = 0x1p63L;
constexpr Interval kAnything = {-HUGE_VALL, HUGE_VALL};

}  // namespace

class RangeAnalysis {
 public:
  explicit RangeAnalysis(const Graph& graph) : graph_(graph) {}

  Ranges& run() {
    for (auto id = static_cast<NodeId>(ranges_.size()); id < graph_.size(); ++id) {
      // Equal computations share a number, so that (a - b) * (a - b) is a square at every -O level.
      const Node node = with_operands(graph_[id], [&](NodeId operand) { return numbers_[operand]; });
      numbers_.push_back(first_seen_.try_emplace(node, id).first->second);
      const bool is_word = node.type.width > 0;
      ranges_.push_back(is_word ? held(of_word(node), {node.type.width}) : wrapped(of_number(node, ranges_)));
      if (const auto known = graph_.narrowings.find(id); known != graph_.narrowings.end())
        narrow_last(known->second.range);
      if (graph_.domain == Domain::Word) with_sign_.push_back(is_word ? signed_range(node) : ranges_.back());
    }
    return found_;
  }

  void narrow_last(Interval known) {
    // The two miss each other only by a rounding, or where an assumption cannot hold.
    const Interval both = common(ranges_.back(), known);
    if (graph_.modulus == 0 && both.low <= both.high) ranges_.back() = both;
  }

 private:
  /// Returns `range` if the type surely holds it, and otherwise the type's whole range. Past kExact that whole range
  /// is rounded, and so may seem to hold what it does not.
  static Interval held(Interval range, WordType type) {
    return range.within(common(whole_range(type), {-kExact, kExact})) ? range : whole_range(type);
  }

  Interval wrapped(Interval range) const {
    if (graph_.modulus != 0 && !(range.within(-kExact, kExact) && range.span() < graph_.modulus)) {
      return {0, static_cast<long double>(graph_.modulus - 1)};
    }
    return std::isfinite(range.low) && std::isfinite(range.high) ? range : kAnything;
  }

  bool wraps(WordType type) const { return graph_.modulus != 0 && type.width == 0; }

  Interval of_constant(const Node& node, bool is_signed) const {
    const auto of_value = [&](const Number& value) {
      if (is_signed) return point(approximate(signed_view(integer_of(value), {node.type.width, true})));
      return point(approximate(wraps(node.type) ? Number(centred(integer_of(value), graph_.modulus)) : value));
    };
    const Lanes& contents = graph_.constants[static_cast<size_t>(node.immediate)];
    Interval range = of_value(contents.fill);
    for (const auto& [lane, value] : contents.listed) range = hull(range, of_value(value));
    return range;
  }

  /// Returns the range of the number that is converted, before it wraps to the new type.
  Interval of_conversion(const Node& node) const {
    const NodeId from = node.args[0];
    if (graph_[from].type.is_signed) return with_sign_[from];
    if (!wraps(graph_[from].type)) return ranges_[from];
    const auto modulus = static_cast<long double>(graph_.modulus);
    const long double least = node.type.is_signed ? -std::floor(modulus / 2) : 0;
    const Interval residues{least, least + modulus - 1};
    return ranges_[from].within(residues) ? ranges_[from] : residues;
  }

  Interval of_number(const Node& node, const std::vector<Interval>& ranges) const {
    const auto at = [&](size_t i) { return ranges[node.args.at(i)]; };
    const bool same = node.args[0] == node.args[1];
    const bool circular = wraps(node.type);
    switch (node.op) {
      case Op::Input:
        return graph_.input(node).bit != kWholeSecret ? Interval{0, 1} : graph_.secret_ranges[graph_.input(node).range];
      case Op::Constant: return of_constant(node, false);
      case Op::Barrier: return {};
      case Op::Add: return node.immediate == kOneOperandIsZero ? hull(at(0), at(1)) : at(0) + at(1);
      case Op::Subtract: return same ? point(0) : at(0) - at(1);
      case Op::Multiply: return same ? squared(at(0)) : at(0) * at(1);
      case Op::Negate: return -at(0);
      case Op::Equal:
      case Op::Less: return {0, 1};
      case Op::Select:
        if (graph_.domain == Domain::Word || at(0).within(0, 1)) return hull(at(1), at(2));
        return at(2) + at(0) * (at(1) - at(2));
      case Op::Min:
        return circular ? hull(at(0), at(1))
                        : Interval{std::min(at(0).low, at(1).low), std::min(at(0).high, at(1).high)};
      case Op::Max:
        return circular ? hull(at(0), at(1))
                        : Interval{std::max(at(0).low, at(1).low), std::max(at(0).high, at(1).high)};
      case Op::Abs: return circular ? hull(at(0), -at(0)) : absolute(at(0));
      case Op::Convert: return of_conversion(node);
      case Op::Rotate: return at(0);
      case Op::Function: {
        const Bounds image = graph_.function(node).image(bounds_of(at(0)));
        return {image.low, image.high};
      }
      case Op::SumLanes: return at(0) * point(static_cast<long double>(graph_.lanes));
      default: return kAnything;
    }
  }

  /// Returns the two's-complement range of `node`, whose unsigned range must be the last in `ranges_`.
  Interval signed_range(const Node& node) const {
    const WordType type{node.type.width, true};
    const bool orders = node.op == Op::Min || node.op == Op::Max || node.op == Op::Abs;
    Interval range = node.op == Op::Constant ? of_constant(node, true) : of_number(node, with_sign_);
    if (orders && !node.type.is_signed) range = hull(with_sign_[node.args[0]], with_sign_[node.operands().back()]);
    if (node.op == Op::Convert && graph_[node.args[0]].type.width >= type.width) range = with_sign_[node.args[0]];
    if (node.op == Op::Xor && node.immediate == kOneOperandIsZero)
      range = hull(with_sign_[node.args[0]], with_sign_[node.args[1]]);
    return common(held(range, type), held(ranges_.back(), type));
  }

  Interval of_word(const Node& node) const {
    const auto at = [&](size_t i) { return ranges_[node.args.at(i)]; };
    const bool reads_sign = !node.operands().empty() && graph_[node.args[0]].type.is_signed;
    switch (node.op) {
      case Op::And: return {0, std::min(at(0).high, at(1).high)};
      case Op::Or:
      case Op::Xor: return {0, std::ldexp(2.0L, std::ilogb(std::max({at(0).high, at(1).high, 1.0L}))) - 1};
      case Op::ShiftRight: return {0, std::floor(at(0).high / std::exp2(at(1).low))};
      case Op::Remainder: return reads_sign ? kAnything : Interval{0, at(1).low > 0 ? at(1).high - 1 : at(0).high};
      case Op::Min:
      case Op::Max: return reads_sign ? hull(at(0), at(1)) : of_number(node, ranges_);
      case Op::Abs: return reads_sign ? absolute(with_sign_[node.args[0]]) : at(0);
      default: return of_number(node, ranges_);
    }
  }

  const Graph& graph_;
  std::vector<NodeId> numbers_;
  std::unordered_map<Node, NodeId, SameComputation, SameComputation> first_seen_;
  Ranges found_;
  std::vector<Interval>& ranges_ = found_.plain;
  std::vector<Interval>& with_sign_ = found_.with_sign;
};

GrowingRanges::GrowingRanges(const Graph& graph) : analysis_(std::make_unique<RangeAnalysis>(graph)) {}
GrowingRanges::~GrowingRanges() = default;
const Ranges& GrowingRanges::now() { return analysis_->run(); }
void GrowingRanges::narrow_last(Interval known) { analysis_->narrow_last(known); }

Interval whole_range(WordType type) {
  const long double size = std::ldexp(1.0L, static_cast<int>(type.width) - (type.is_signed ? 1 : 0));
  return {type.is_signed ? -size : 0, size - 1};
}

WordType least_word(Interval range) {
  const long double size = std::max(range.high, -range.low - 1);
  const bool is_signed = range.low < 0;
  if (!std::isfinite(size)) return {UINT32_MAX, is_signed};
  return {std::max((size < 1 ? 0 : static_cast<uint32_t>(std::ilogb(size)) + 1) + (is_signed ? 1 : 0), 1U), is_signed};
}

Interval range_of_lanes(const Lanes& contents) {
  Interval range = point(approximate(contents.fill));
  for (const auto& [lane, value] : contents.listed) range = hull(range, point(approximate(value)));
  return range;
}

Interval hull(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Interval common(Interval a, Interval b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }
Interval absolute(Interval a) { return {std::max({a.low, -a.high, 0.0L}), a.magnitude()}; }
Interval operator+(Interval a, Interval b) { return {a.low + b.low, a.high + b.high}; }
Interval operator-(Interval a) { return {-a.high, -a.low}; }
Interval operator-(Interval a, Interval b) { return a + -b; }

Interval operator*(Interval a, Interval b) {
  const auto times = [](long double x, long double y) { return point(x == 0 || y == 0 ? 0 : x * y); };
  return hull(hull(times(a.low, b.low), times(a.low, b.high)), hull(times(a.high, b.low), times(a.high, b.high)));
}

Interval squared(Interval a) { return absolute(a) * absolute(a); }

std::vector<Interval> analyse_ranges(const Graph& graph) { return std::move(RangeAnalysis(graph).run().plain); }

Ranges analyse_both_ranges(const Graph& graph) { return std::move(RangeAnalysis(graph).run()); }

}  // namespace t2
