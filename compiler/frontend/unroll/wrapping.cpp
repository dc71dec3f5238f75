#include "compiler/frontend/unroll/wrapping.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "compiler/ir/word/ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"

namespace t2 {
namespace {

/// The number of operands deep that a selection's condition is applied within each arm.
constexpr int kGuardedSteps = 3;

/// The range of the exact integer that a word is congruent to. It is empty where the program relies on the word's bits.
using Exact = std::optional<Interval>;

/// What holds in one arm of a selection: `greater` - `lesser` is at least `gap`.
struct Guard {
  NodeId lesser = kNoNode;
  NodeId greater = kNoNode;
  long double gap = 0;
};

bool is_power_of_two(Interval range) {
  return range.span() == 0 && range.low >= 1 && range.low == std::exp2(std::floor(std::log2(range.low)));
}

class WrapFinder {
 public:
  WrapFinder(const Program& program, const Unrolled& unrolled, const NegativeConstants& negatives)
      : graph_(unrolled.graph), events_(unrolled.events), negatives_(negatives) {
    for (const Variable* global : program.globals) {
      if (global->is_input && global->low != nullptr && global->type.base == Base::EncInt &&
          !global->type.is_exact_word())
        note(global->where);
    }
    if (places_.empty()) return;
    for (const Expr& expr : program.expressions) {
      if (expr.type.base == Base::EncInt) note(expr.where);
    }
  }

  std::optional<Diagnostic> run(uint64_t widest) {
    if (places_.empty()) return std::nullopt;
    std::unordered_map<Node, NodeId, SameComputation, SameComputation> first_seen;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      // Equal computations share a number, so that (a - b) * (a - b) is a square.
      nodes_.push_back(with_operands(graph_[id], [&](NodeId operand) { return numbers_[operand]; }));
      numbers_.push_back(negatives_.contains(id) ? id : first_seen.try_emplace(nodes_[id], id).first->second);
      ranges_.push_back(range_of(id, {}, 0));
      if (is_enc_int(graph_[id].where)) check_operands(nodes_[id]);
      if (graph_[id].op == Op::Input && ranges_[id]) held_ = hull(held_, *ranges_[id]);
    }
    check_prints();
    if (warning_) warning_->note = remedy(widest);
    return warning_;
  }

 private:
  void note(Location where) { places_.emplace(where.begin, where.end); }
  bool is_enc_int(Location where) const { return places_.contains({where.begin, where.end}); }

  Exact leaf(NodeId id) const {
    const Node& node = nodes_[id];
    if (node.op == Op::Input)
      return is_enc_int(node.where) ? Exact(graph_.secret_ranges[graph_.input(node).range]) : std::nullopt;
    if (node.op != Op::Constant) return std::nullopt;
    if (const auto written = negatives_.find(id); written != negatives_.end()) return written->second;
    return range_of_lanes(*graph_.constant(id));
  }

  /// Returns the node's range where `guard` holds. The guard is applied at most `steps` operands below the node.
  Exact guarded(NodeId id, const Guard& guard, int steps) const {
    Exact range = steps > 0 ? range_of(id, guard, steps - 1) : ranges_[id];
    if (!range || guard.lesser == kNoNode) return range;
    const Node& node = nodes_[id];
    Interval bound = common(*range, *ranges_[id]);
    if (id == guard.lesser) bound.high = std::min(bound.high, ranges_[guard.greater]->high - guard.gap);
    if (id == guard.greater) bound.low = std::max(bound.low, ranges_[guard.lesser]->low + guard.gap);
    if (node.op == Op::Subtract && node.args[0] == guard.greater && node.args[1] == guard.lesser)
      bound.low = std::max(bound.low, guard.gap);
    if (node.op == Op::Subtract && node.args[0] == guard.lesser && node.args[1] == guard.greater)
      bound.high = std::min(bound.high, -guard.gap);
    return bound.span() >= 0 ? bound : ranges_[id];
  }

  /// Returns the guard that holds when `condition` is `truth`. Only a comparison of two exact values has one.
  Guard guard_of(NodeId condition, bool truth) const {
    for (; nodes_[condition].op == Op::Convert || nodes_[condition].op == Op::Not;
         condition = nodes_[condition].args[0])
      truth = truth != (nodes_[condition].op == Op::Not);
    const auto [a, b, unused] = nodes_[condition].args;
    if (nodes_[condition].op != Op::Less || !ranges_[a] || !ranges_[b]) return {};
    return truth ? Guard{a, b, 1} : Guard{b, a, 0};
  }

  Exact range_of(NodeId id, const Guard& guard, int steps) const {
    const Node& node = nodes_[id];
    if (node.operands().empty()) return leaf(id);
    if (node.type == WordType{1}) return Interval{0, 1};
    if (node.type.width == 0) return std::nullopt;
    if (node.op == Op::Select) {
      const auto arm = [&](size_t i) {
        if (guard.lesser != kNoNode) return guarded(node.args.at(i), guard, steps);
        const Guard own = guard_of(node.args[0], i == 1);
        return guarded(node.args.at(i), own, own.lesser == kNoNode ? 0 : kGuardedSteps);
      };
      const Exact yes = arm(1);
      const Exact no = arm(2);
      return yes && no ? Exact(hull(*yes, *no)) : std::nullopt;
    }
    const Exact a = guarded(node.args[0], guard, steps);
    const Exact b = guarded(node.operands().back(), guard, steps);
    return a && b ? combine(node, *a, *b) : std::nullopt;
  }

  Exact combine(const Node& node, Interval a, Interval b) const {
    const bool same = node.args[0] == node.args[1];
    const Interval word = whole_range({node.type.width});
    const Interval counts = common(b, {0, static_cast<long double>(node.type.width)});
    switch (node.op) {
      case Op::Add: return a + b;
      case Op::Subtract: return same ? point(0) : a - b;
      case Op::Multiply: return same ? squared(a) : a * b;
      case Op::Negate: return -a;
      case Op::Min: return Interval{std::min(a.low, b.low), std::min(a.high, b.high)};
      case Op::Max: return Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
      case Op::Abs: return absolute(a);
      case Op::Rotate: return a;
      case Op::SumLanes: return a * point(static_cast<long double>(graph_.lanes));
      case Op::Convert: return nodes_[node.args[0]].type.width == 1 ? Exact(a) : std::nullopt;
      case Op::ShiftLeft:
        return counts.span() >= 0 ? Exact(a * Interval{std::exp2(counts.low), std::exp2(counts.high)}) : std::nullopt;
      case Op::ShiftRightArithmetic:
        return counts.span() >= 0 ? Exact(quotient(a, std::exp2(counts.low))) : std::nullopt;
      case Op::Divide: return b.low >= 0 ? quotient(a, std::max(b.low, 1.0L)) : hull(a, -a);
      case Op::Remainder: return common(hull(a, {}), hull(-absolute(b), absolute(b)));
      case Op::And:
        if (!a.within(word) && !b.within(word)) return std::nullopt;
        return Interval{0, std::min(a.within(word) ? a.high : b.high, b.within(word) ? b.high : a.high)};
      // A look-up joins its candidates by XOR, and all but one are zero.
      case Op::Xor: return node.immediate == kOneOperandIsZero ? Exact(hull(a, b)) : std::nullopt;
      default: return std::nullopt;
    }
  }

  static Interval quotient(Interval a, long double least_divisor) {
    return hull({std::floor(a.low / least_divisor), std::floor(a.high / least_divisor)}, {});
  }

  void check_operands(const Node& node) {
    if (node.operands().empty()) return;
    const NodeId a = node.args[0];
    const NodeId b = node.operands().back();
    const uint32_t width = nodes_[a].type.width;
    switch (node.op) {
      case Op::Equal:
        // Words are equal exactly when the integers are, unless those can differ by a multiple of 2^W.
        if (!ranges_[a] || !ranges_[b]) break;
        if ((*ranges_[a] - *ranges_[b]).magnitude() <= whole_range({width}).high) break;
        [[fallthrough]];
      case Op::Less:
      case Op::Min:
      case Op::Max:
      case Op::Abs:
        for (const NodeId operand : {a, b}) check(operand, node.where, "compared here", whole_range({width}));
        break;
      case Op::Remainder:
        if (ranges_[a] && ranges_[a]->low >= 0 && ranges_[b] && is_power_of_two(*ranges_[b])) break;
        [[fallthrough]];
      case Op::Divide:
        for (const NodeId operand : {a, b}) check(operand, node.where, "divided here", whole_range({width}));
        break;
      case Op::ShiftRightArithmetic: check(a, node.where, "shifted here", whole_range({width, true})); break;
      default: break;
    }
  }

  void check_prints() {
    size_t first = 0;
    for (const Event& event : events_) {
      const auto* print = std::get_if<Print>(&event);
      if (print == nullptr) continue;
      for (const Output& output : std::span(graph_.outputs).subspan(first, print->outputs)) {
        if (print->type.base == Base::EncInt)
          check(output.node, print->where, "printed here", whole_range({print->type.width}));
      }
      first += print->outputs;
    }
  }

  void check(NodeId id, Location where, std::string_view use, Interval readable) {
    const Exact& range = ranges_[id];
    if (!range) return;
    held_ = hull(held_, *range);
    if (warning_ || range->within(readable)) return;
    width_ = nodes_[id].type.width;
    const long double beyond = range->low < readable.low ? range->low : range->high;
    warning_ = {where, fmt::format("by the inputs' ranges, a value {} may be {}, but {} {} bits as {:.0f}..{:.0f}", use,
                                   std::abs(beyond) < 1e18L ? fmt::format("{:.0f}", beyond) : "very large",
                                   readable.low < 0 ? "'>>' reads an EncInt's" : "an EncInt wraps, and reads its",
                                   width_, readable.low, readable.high)};
  }

  std::string remedy(uint64_t widest) const {
    return fmt::format(
        "{}; if wrapping is meant, write EncUint<{}> in place of EncInt",
        least_word(held_).width > widest ? "narrow the inputs' ranges" : "for exact results, pass -w exact", width_);
  }

  const Graph& graph_;
  const std::vector<Event>& events_;
  const NegativeConstants& negatives_;
  /// Where the program has an expression of type EncInt, or declares such an input with a range.
  std::set<std::pair<uint32_t, uint32_t>> places_;
  /// The graph's nodes, with each operand replaced by the first that computes the same.
  std::vector<Node> nodes_;
  std::vector<NodeId> numbers_;
  std::vector<Exact> ranges_;
  /// The range that a word must hold for the results to be exact.
  Interval held_;
  std::optional<Diagnostic> warning_;
  uint32_t width_ = 0;
};

}  // namespace

std::optional<Diagnostic> find_wrapping(const Program& program, const Unrolled& unrolled,
                                        const NegativeConstants& negatives, const Limits& limits) {
  if (unrolled.graph.domain != Domain::Word) return std::nullopt;
  return WrapFinder(program, unrolled, negatives).run(limits.width.most);
}

}  // namespace t2
