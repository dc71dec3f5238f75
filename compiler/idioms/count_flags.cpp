// A chain of flags in exact integers, as running counts. What is recorded at the first hit becomes a sum.
#include "compiler/idioms/algebra.hpp"
#include "compiler/idioms/steps.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {
namespace {

/// A shorter chain of "or" or "and" is cheaper as products.
constexpr uint32_t kShortestCountedChain = 8;
/// The tests of a chain's counts have the square of its length in terms.
constexpr uint32_t kLongestCountedChain = 4096;

class FlagCounter {
 public:
  explicit FlagCounter(const Graph& from) : from_(from), to_(from), lengths_(from.size(), 1) {
    const std::vector<Interval> ranges = analyse_ranges(from);
    for (const Interval range : ranges) is_truth_.push_back(range.within(0, 1));
    for (NodeId id = 0; id < from.size(); ++id) {
      if (is_link(id)) lengths_[id] = std::min(length(id, 0) + length(id, 1), kLongestCountedChain + 1);
    }
    // Every link learns the length of the whole chain, so that the first links are counted like the rest.
    for (NodeId id = from.size(); id-- > 0;) {
      for (const NodeId operand : from[id].operands()) {
        if (is_link(id) && continues(id, operand)) lengths_[operand] = std::max(lengths_[operand], lengths_[id]);
      }
    }
  }

  std::optional<Graph> run() {
    const Graph& drafts = to_.rebuild([&](NodeId id, const Node& node) { return rewritten(id, node); });
    return counts_.empty() ? std::nullopt : std::optional(prune(drafts));
  }

 private:
  /// Says that a value is `start` + `change`, and that `change` is zero until the flag that goes with it is set.
  struct Recorded {
    NodeId start;
    NodeId change;
  };

  bool joins_truths(NodeId id) const { return is_truth_[from_[id].args[0]] && is_truth_[from_[id].args[1]]; }
  bool is_link(NodeId id) const { return is_extreme(from_[id].op) && joins_truths(id); }
  bool continues(NodeId id, NodeId operand) const { return from_[operand].op == from_[id].op && is_link(operand); }
  uint32_t length(NodeId id, size_t side) const {
    return continues(id, from_[id].args.at(side)) ? lengths_[from_[id].args.at(side)] : 1;
  }
  bool is_counted(NodeId id) const {
    return lengths_[id] >= kShortestCountedChain && lengths_[id] <= kLongestCountedChain;
  }

  NodeId rewritten(NodeId id, const Node& node) {
    const Node& old = from_[id];
    if (is_counted(id)) return count(id);
    const bool is_first_hit = old.op == Op::Select && from_[old.args[0]].op == Op::Less && joins_truths(old.args[0]);
    if (!is_first_hit) return to_.copy(node);
    const Recorded before = recorded(old.args[2], from_[old.args[0]].args[0]);
    const NodeId change = to_.one_of(before.change, change_by(node.args[0], node.args[1], before.start));
    records_[id] = {before.start, change};
    return to_.apply(Op::Add, before.start, change);
  }

  /// An "or" counts the operands that hold, and an "and" those that fail.
  NodeId count(NodeId id) {
    const bool is_or = from_[id].op == Op::Max;
    const auto part = [&](NodeId operand) {
      if (continues(id, operand) && is_counted(operand)) return counts_.at(operand);
      return is_or ? to_.renamed(operand) : to_.negated(to_.renamed(operand));
    };
    const NodeId first = part(from_[id].args[0]);
    const NodeId is_none = to_.is_zero_count(counts_[id] = to_.apply(Op::Add, first, part(from_[id].args[1])));
    return is_or ? to_.negated(is_none) : is_none;
  }

  NodeId change_by(NodeId condition, NodeId value, NodeId start) {
    return to_.selection(condition, to_.apply(Op::Subtract, value, start), to_.constant(0, {}));
  }

  /// Whether the truth `cause` can hold only where `flag` does, as far as a few steps show.
  bool implies(NodeId cause, NodeId flag, int steps = 3) const {
    if (cause == flag) return true;
    if (steps == 0 || !is_truth_[cause]) return false;
    if (from_[cause].op == Op::Less && joins_truths(cause) && implies(from_[cause].args[1], flag, steps - 1))
      return true;
    return from_[flag].op == Op::Max && joins_truths(flag) &&
           std::ranges::any_of(from_[flag].operands(), [&](NodeId part) { return implies(cause, part, steps - 1); });
  }

  Recorded recorded(NodeId value, NodeId flag) {
    const Node& node = from_[value];
    if (implies(value, flag)) return {to_.constant(0, {}), to_.renamed(value)};
    if (node.op != Op::Select || !implies(node.args[0], flag)) return {to_.renamed(value), to_.constant(0, {})};
    const auto earlier = records_.find(value);
    if (earlier != records_.end() && implies(from_[node.args[0]].args[0], flag)) return earlier->second;
    const NodeId start = to_.renamed(node.args[2]);
    return {start, change_by(to_.renamed(node.args[0]), to_.renamed(node.args[1]), start)};
  }

  const Graph& from_;
  Algebra to_;
  // The rest describe old nodes.
  std::vector<bool> is_truth_;
  std::vector<uint32_t> lengths_;
  std::unordered_map<NodeId, NodeId> counts_;
  std::unordered_map<NodeId, Recorded> records_;
};

}  // namespace

std::optional<Graph> count_flags(const Graph& graph) { return FlagCounter(graph).run(); }

}  // namespace t2
