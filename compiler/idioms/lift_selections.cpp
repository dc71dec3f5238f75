#include <set>

#include "compiler/idioms/accumulators.hpp"
#include "compiler/idioms/picks.hpp"
#include "compiler/idioms/steps.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {
namespace {

/// A comparison is looked for this many "and"s deep in a condition.
constexpr int kDeepestConjunct = 3;
/// Each rule calls the others on what is left. Past this many calls deep, a selection stays as it is.
constexpr int kDeepestRule = 32;
constexpr long double kLargestBound = 0x1p62L;

class Lifter {
 public:
  Lifter(const Graph& from, bool splits_indices) : from_(from), to_(from), picks_(from, to_, splits_indices) {}

  Lifted run() {
    const Graph& drafts = to_.rebuild([&](NodeId id, const Node& node) { return rewritten(id, node); });
    return {prune(drafts), gains_};
  }

 private:
  /// A condition that says: `rest` holds, and `greater` exceeds `lesser` or, unless it is strict, equals it.
  struct Ordering {
    NodeId lesser;
    NodeId greater;
    bool is_strict;
    NodeId rest;
  };

  NodeId rewritten(NodeId id, const Node& node) {
    const auto [a, b, c] = node.args;
    const bool has_words = from_.domain == Domain::Word;
    const auto are_truths = [&] { return to_.is_truth(node.args[0]) && to_.is_truth(node.args[1]); };
    if (picks_.is_pick(id)) {
      const NodeId copy = to_.copy(node);
      const NodeId read =
          picks_.read(id, copy, [&](NodeId test, NodeId yes, NodeId no) { return select(test, yes, no); });
      return read == copy ? copy : gain(read);
    }
    switch (node.op) {
      case Op::Select: return has_words || to_.is_truth(a) ? select(to_.narrowed(a), b, c) : to_.copy(node);
      case Op::Not: return to_.is_narrow_truth(a) ? inverted(id) : to_.copy(node);
      case Op::Subtract: return !has_words && to_.holds(a, 1) && to_.is_truth(b) ? inverted(id) : to_.copy(node);
      case Op::Multiply: return !has_words && are_truths() ? to_.both(a, b) : to_.copy(node);
      case Op::And:
      case Op::Min: return are_truths() ? on_truths(&Algebra::both, node) : to_.copy(node);
      case Op::Or:
      case Op::Max: return are_truths() ? on_truths(&Algebra::either, node) : to_.copy(node);
      case Op::Equal:
      case Op::Less: return node.immediate == kTestsAnIndex ? to_.copy(node) : compared(node);
      default: return to_.copy(node);
    }
  }

  /// Returns the old node that the old node `id` negates, or kNoNode.
  NodeId negated_by(NodeId id) {
    const auto [a, b, unused] = from_[id].args;
    if (from_[id].op == Op::Not) return to_.is_narrow_truth(to_.renamed(a)) ? a : kNoNode;
    const bool is_complement =
        from_[id].op == Op::Subtract && from_.domain != Domain::Word && to_.holds(to_.renamed(a), 1);
    return is_complement && to_.is_truth(to_.renamed(b)) ? b : kNoNode;
  }

  /// The front ends write `a || b` as `!(!a && !b)`, which is turned back here.
  NodeId inverted(NodeId id) {
    const Node& inner = from_[negated_by(id)];
    if (inner.op == (from_.domain == Domain::Word ? Op::And : Op::Multiply)) {
      const NodeId a = negated_by(inner.args[0]);
      const NodeId b = negated_by(inner.args[1]);
      if (a != kNoNode && b != kNoNode) return to_.either(to_.renamed(a), to_.renamed(b));
    }
    return to_.negated(to_.renamed(negated_by(id)));
  }

  NodeId gain(NodeId id) {
    gains_ = true;
    return id;
  }

  NodeId on_truths(NodeId (Algebra::*connect)(NodeId, NodeId), const Node& node) {
    const NodeId first = to_.narrowed(node.args[0]);
    return to_.converted((to_.*connect)(first, to_.narrowed(node.args[1])), node.type);
  }

  /// Compares a truth, or a selection of constants, without a comparator. So a test of a position against the value
  /// that it started with, as in `if (first == -1 && a[i] == x) first = i`, becomes a flag.
  NodeId compared(const Node& node) {
    const auto [a, b, unused] = node.args;
    const size_t side = to_.is_constant(a) ? 1 : 0;
    const NodeId secret = node.args.at(side);
    if (!to_.is_constant(node.args.at(1 - side)) || to_.is_constant(secret)) {
      const bool orders_truths = node.op == Op::Less && to_.is_truth(a) && to_.is_truth(b);
      return orders_truths ? on_truths(&Algebra::less, node) : to_.copy(node);
    }
    const auto with = [&](NodeId operand) {
      Node other = node;
      other.args.at(side) = operand;
      return other;
    };
    const auto known = [&](NodeId arm) {
      if (to_.is_constant(arm)) return to_.copy(with(arm));
      const auto found = tested_.find(with(arm));
      return found != tested_.end() ? found->second : kNoNode;
    };
    std::array<NodeId, 3> selected = to_[secret].args;
    if (to_.is_truth(secret)) {
      selected = {to_.narrowed(secret), to_.constant(1, to_[secret].type), to_.constant(0, to_[secret].type)};
    } else if (to_[secret].op != Op::Select || !to_.is_narrow_truth(selected[0])) {
      return to_.copy(node);
    }
    const NodeId yes = known(selected[1]);
    const NodeId no = known(selected[2]);
    if (yes == kNoNode || no == kNoNode) return to_.copy(node);
    gains_ = gains_ || from_.domain != Domain::Word || !to_.is_truth(secret);
    return tested_[node] = select(selected[0], yes, no);
  }

  /// `condition` is a narrow truth.
  NodeId select(NodeId condition, NodeId yes, NodeId no) {
    if (yes == no || to_.holds(condition, 1)) return yes;
    if (to_.holds(condition, 0)) return no;
    if (const NodeId opposite = to_.negation_of(condition); opposite != kNoNode) return select(opposite, no, yes);
    if (depth_ == kDeepestRule) return to_.selection(condition, yes, no);
    ++depth_;
    const bool is_logic = to_.is_truth(yes) && to_.is_truth(no) && !is_label(condition, yes, no);
    NodeId result = is_logic ? select_truths(condition, yes, no) : kNoNode;
    if (result == kNoNode) result = update(condition, yes, no);
    if (result == kNoNode) result = update(to_.negated(condition), no, yes);
    if (result == kNoNode) result = lift(condition, yes, no);
    --depth_;
    return result != kNoNode ? result : to_.selection(condition, yes, no);
  }

  /// Returns the minimum or maximum that a condition compares, or kNoNode.
  NodeId running_best(NodeId condition) const {
    const Node node = to_[condition];
    if (node.op != Op::Less) return kNoNode;
    return is_extreme(to_[node.args[0]].op) ? node.args[0]
                                            : (is_extreme(to_[node.args[1]].op) ? node.args[1] : kNoNode);
  }

  /// Whether the selection records a label with a new best. Such a label stays a selection even while it is 0 or 1,
  /// so that a tournament can carry it.
  bool is_label(NodeId condition, NodeId yes, NodeId no) {
    const NodeId best = running_best(condition);
    return best != kNoNode && std::ranges::none_of(std::array{yes, no}, [&](NodeId arm) {
             return to_.narrowed(arm) == best || to_.negation_of(to_.narrowed(arm)) == best;
           });
  }

  NodeId select_truths(NodeId condition, NodeId yes, NodeId no) {
    const WordType type = to_[yes].type;
    if (!to_.is_narrow_truth(yes)) {
      const NodeId narrow = to_.narrowed(yes);
      return to_.converted(select(condition, narrow, to_.narrowed(no)), type);
    }
    const NodeId unless = to_.negated(condition);
    if (to_.holds(yes, 1) || yes == condition) return to_.either(condition, no);
    if (to_.holds(yes, 0) || yes == unless) return to_.negated(to_.either(condition, to_.negated(no)));
    if (to_.holds(no, 0) || no == condition) return to_.both(condition, yes);
    return to_.holds(no, 1) || no == unless ? to_.either(unless, yes) : kNoNode;
  }

  /// Rewrites `if (condition) old = value`, or returns kNoNode.
  NodeId update(NodeId condition, NodeId value, NodeId old) {
    if (const NodeId own = picks_.resolved(value, condition, old); own != value) {
      if (const NodeId lifted = lift(condition, own, old); lifted != kNoNode) return lifted;
    }
    if (const NodeId merged = merge_nested(condition, value, old); merged != kNoNode) return merged;
    if (!to_.is_ordered(old) || !to_.is_ordered(value)) return record(condition, value, old);
    const std::optional<Ordering> order = find_ordering(condition, [&](const Ordering& found) {
      return std::minmax(found.lesser, found.greater) == std::minmax(value, old);
    });
    if (!order) return record(condition, value, old);
    gains_ = gains_ || from_.domain != Domain::Word;
    return guarded_extreme(order->greater == value ? Op::Max : Op::Min, old, order->rest, value);
  }

  /// Joins the conditions of `if (outer) if (inner) old = x`.
  NodeId merge_nested(NodeId outer, NodeId value, NodeId old) {
    const Node node = to_[value];
    const auto [test, yes, no] = node.args;
    if (node.op != Op::Select || (yes != old && no != old) || !to_.is_narrow_truth(test)) return kNoNode;
    // Successive turns of a loop may record the same label. They only look nested, and are left to a tournament.
    if (running_best(test) != kNoNode && to_[old].operands().empty()) return kNoNode;
    const NodeId inner = no == old ? test : to_.negated(test);
    const NodeId changed = no == old ? yes : no;
    const NodeId own = picks_.resolved(outer, inner, old);
    const bool orders_element = own != outer && find_ordering(own, [&](const Ordering& found) {
                                  return std::minmax(found.lesser, found.greater) == std::minmax(changed, old);
                                });
    return gain(select(to_.both(orders_element ? own : outer, inner), changed, old));
  }

  /// Returns a comparison among the parts of a conjunction that `accepts` takes.
  template <typename Accepts>
  std::optional<Ordering> find_ordering(NodeId condition, const Accepts& accepts, int steps = kDeepestConjunct) {
    const NodeId opposite = to_.negation_of(condition);
    const Node node = to_[opposite != kNoNode ? opposite : condition];
    const auto [a, b, unused] = node.args;
    if (node.op == Op::Less) {
      const Ordering order =
          opposite == kNoNode ? Ordering{a, b, true, to_.truth(true)} : Ordering{b, a, false, to_.truth(true)};
      if (accepts(order)) return order;
    }
    const auto parts = to_.conjuncts_of(condition);
    if (!parts || steps == 0) return std::nullopt;
    for (const auto& [part, other] : {*parts, std::pair(parts->second, parts->first)}) {
      std::optional<Ordering> order = find_ordering(part, accepts, steps - 1);
      if (!order) continue;
      order->rest = to_.both(order->rest, other);
      return order;
    }
    return std::nullopt;
  }

  /// Returns a constant that cannot beat `best`, or kNoNode if its range gives none.
  NodeId loser(Op op, NodeId best) {
    const WordType type = to_[best].type;
    const long double bound = op == Op::Max ? to_.range(best).low : to_.range(best).high;
    if (std::abs(bound) < kLargestBound) return to_.constant(static_cast<int64_t>(bound), type);
    return type.width > 0 && !type.is_signed ? to_.constant(op == Op::Max ? 0 : -1, type) : kNoNode;
  }

  /// Rewrites `if (condition) best = op(best, rival)`, or returns kNoNode.
  NodeId guarded_extreme(Op op, NodeId best, NodeId condition, NodeId rival) {
    if (to_.holds(condition, 1)) return to_.apply(op, best, rival);
    const NodeId nothing = loser(op, best);
    if (nothing == kNoNode) return kNoNode;
    return *guarded_.insert(gain(to_.apply(op, best, select(condition, rival, nothing)))).first;
  }

  /// Rewrites `if (rest && rival > best) old = value` to test the same rival that the next `best` is made from.
  NodeId record(NodeId condition, NodeId value, NodeId old) {
    const auto is_best = [&](NodeId id, Op op) { return to_[id].op == op && guarded_.contains(id); };
    const std::optional<Ordering> order = find_ordering(condition, [&](const Ordering& found) {
      return found.is_strict && (is_best(found.lesser, Op::Max) || is_best(found.greater, Op::Min));
    });
    if (!order || to_.holds(order->rest, 1)) return kNoNode;
    auto [lesser, greater, is_strict, rest] = *order;
    const bool is_max = is_best(lesser, Op::Max);
    const NodeId nothing = loser(is_max ? Op::Max : Op::Min, is_max ? lesser : greater);
    if (nothing == kNoNode) return kNoNode;
    NodeId& rival = is_max ? greater : lesser;
    rival = select(rest, rival, nothing);
    return to_.selection(to_.less(lesser, greater), value, old);
  }

  /// Takes the value that both arms accumulate into out of the selection, or returns kNoNode.
  NodeId lift(NodeId condition, NodeId yes, NodeId no) {
    const std::optional<Accumulation> found = find_accumulation(to_, yes, no);
    // If the condition reads the accumulator, the chain stays, and would only grow deeper.
    if (!found || may_depend_on(to_.graph(), condition, found->base)) return kNoNode;
    auto [op, base, first, second] = *found;
    // A word is multiplied by a constant more cheaply than by a selection of two.
    if (op == Op::Multiply && to_[base].type.width > 0) return kNoNode;
    if (is_extreme(op) && !(to_.is_ordered(yes) && to_.is_ordered(no) && to_.is_ordered(base))) return kNoNode;
    if (first == kNoNode) {
      std::swap(first, second);
      condition = to_.negated(condition);
    }
    if (second != kNoNode) return gain(to_.apply(op, base, select(condition, first, second)));
    if (is_extreme(op)) return guarded_extreme(op, base, condition, first);
    if (op == Op::Add && to_[first].op == Op::Negate) std::tie(op, first) = std::pair(Op::Subtract, to_[first].args[0]);
    return gain(
        to_.apply(op, base, select(condition, first, to_.constant(op == Op::Multiply ? 1 : 0, to_[base].type))));
  }

  const Graph& from_;
  Algebra to_;
  Picks picks_;
  /// The comparisons with a constant that were turned into logic.
  std::unordered_map<Node, NodeId, SameComputation, SameComputation> tested_;
  /// The running minima and maxima whose last rival was under a condition.
  std::set<NodeId> guarded_;
  int depth_ = 0;
  bool gains_ = false;
};

}  // namespace

Lifted lift_selections(const Graph& graph, bool splits_indices) { return Lifter(graph, splits_indices).run(); }

}  // namespace t2
