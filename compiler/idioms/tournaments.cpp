// A chain is followed as a stack of finished trees, the tallest at the bottom, like the digits of a binary counter.
// Each step pushes its rival, and joins trees of one height. Folding the stack gives the chain's value at that step, so
// the steps that are needed on the way form Sklansky's prefix network, and the rest are pruned.
#include <bit>
#include <set>

#include "compiler/idioms/algebra.hpp"
#include "compiler/idioms/steps.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {
namespace {

constexpr uint32_t kNoTree = UINT32_MAX;

uint32_t depth_of(const Graph& graph) {
  std::vector<uint32_t> depths;
  depths.reserve(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) depths.push_back(rough_depth(graph, id, depths));
  return depths.empty() ? 0 : std::ranges::max(depths);
}

class Tournaments {
 public:
  /// The chains that start at one of the nodes `kept` stay as they are.
  Tournaments(const Graph& from, std::set<NodeId> kept) : from_(from), to_(from), kept_(std::move(kept)) {
    to_.rebuild([&](NodeId id, const Node& node) { return rewritten(id, node); });
  }

  Graph graph() const { return prune(to_.graph()); }

  /// Returns the starts of the chains that now take more comparisons, since their earlier values are needed too.
  std::set<NodeId> costlier_chains() const {
    std::map<NodeId, std::pair<uint32_t, uint32_t>> before_and_after;
    for (const auto& [id, chain] : chains_) ++before_and_after[chain.start].first;
    const std::vector<bool> live = find_live(to_.graph());
    for (const auto& [id, start] : owners_) before_and_after[start].second += live[id] ? 1 : 0;
    std::set<NodeId> starts;
    for (const auto& [start, counts] : before_and_after) {
      const auto [before, after] = counts;
      if (after > before + std::min<uint32_t>(before / 8, std::bit_width(before))) starts.insert(start);
    }
    return starts;
  }

 private:
  /// The winner of some consecutive steps. `payload` is what was recorded with it, or kNoNode.
  struct Tree {
    NodeId key;
    NodeId payload = kNoNode;
    uint32_t below = kNoTree;
  };

  struct Rules {
    Op op;
    /// Whether a payload is chosen by older < newer, and not by newer < older. That settles which one wins a tie.
    bool is_older_first = false;
    NodeId start = kNoNode;
  };

  struct Chain {
    uint32_t top;
    NodeId start;
    uint32_t steps;
  };

  /// A selection that follows a chain. The keys are the old operands of its comparison.
  struct Record {
    uint32_t top;
    Rules rules;
    std::pair<NodeId, NodeId> keys;
  };

  NodeId rewritten(NodeId id, const Node& node) {
    const Node& old = from_[id];
    if (is_extreme(node.op) && to_.is_ordered(node.args[0]) && to_.is_ordered(node.args[1])) return step(id, old, node);
    const bool is_contest = node.op == Op::Select && from_[old.args[0]].op == Op::Less;
    const NodeId recorded = is_contest ? record(id, old) : kNoNode;
    return recorded != kNoNode ? recorded : to_.copy(node);
  }

  /// Returns the operand that has the longer chain, and then the other. Without `op`, a chain of either kind counts.
  std::pair<NodeId, NodeId> older_and_newer(const Node& node, std::optional<Op> op) const {
    const auto steps = [&](NodeId id) {
      const auto found = chains_.find(id);
      return found != chains_.end() && from_[id].op == op.value_or(from_[id].op) ? found->second.steps : 0;
    };
    const auto [a, b, unused] = node.args;
    if (steps(a) == 0 && steps(b) == 0) return {kNoNode, kNoNode};
    return steps(a) >= steps(b) ? std::pair(a, b) : std::pair(b, a);
  }

  NodeId step(NodeId id, const Node& old, const Node& node) {
    const auto [older, newer] = older_and_newer(old, old.op);
    const Chain before = older != kNoNode ? chains_.at(older) : Chain{kNoTree, id, 0};
    const Rules rules{.op = old.op, .start = before.start};
    Chain& chain = chains_[id] = {kNoTree, before.start, before.steps + 1};
    if (kept_.contains(chain.start)) return to_.copy(node);
    const Tree pushed = older != kNoNode ? Tree{to_.renamed(newer)} : join({node.args[0]}, {node.args[1]}, rules);
    chain.top = push(before.top, pushed, rules);
    return fold(chain.top, rules).key;
  }

  /// Returns the selection's value if it continues a chain of selections that follow one chain of keys.
  NodeId record(NodeId id, const Node& old) {
    const Node& test = from_[old.args[0]];
    const auto [older, newer] = older_and_newer(test, std::nullopt);
    if (older == kNoNode || kept_.contains(chains_.at(older).start)) return kNoNode;
    if (!to_.is_ordered(to_.renamed(newer))) return kNoNode;
    const Rules rules{from_[older].op, test.args[0] == older, chains_.at(older).start};
    const NodeId earlier = old.args.at(wins_if_true(rules) ? 2 : 1);
    const NodeId fresh = old.args.at(wins_if_true(rules) ? 1 : 2);

    const auto found = records_.find(earlier);
    const bool continues = found != records_.end() && found->second.rules.op == rules.op &&
                           found->second.rules.is_older_first == rules.is_older_first &&
                           found->second.keys == keys_of(from_[older]);
    const uint32_t below = continues ? found->second.top : with_payload(chains_.at(older).top, to_.renamed(earlier));
    const uint32_t top = push(below, {to_.renamed(newer), to_.renamed(fresh)}, rules);
    records_[id] = {top, rules, keys_of(test)};
    return continues ? fold(top, rules).payload : kNoNode;
  }

  static std::pair<NodeId, NodeId> keys_of(const Node& node) { return std::minmax(node.args[0], node.args[1]); }
  /// Whether the newer of two rivals wins when their comparison holds.
  static bool wins_if_true(const Rules& rules) { return (rules.op == Op::Max) == rules.is_older_first; }

  uint32_t stored(Tree tree) {
    trees_.push_back(tree);
    return static_cast<uint32_t>(trees_.size() - 1);
  }

  uint32_t with_payload(uint32_t top, NodeId payload) {
    if (top == kNoTree) return kNoTree;
    const uint32_t below = with_payload(trees_[top].below, payload);
    return stored({trees_[top].key, payload, below});
  }

  Tree join(Tree older, Tree newer, const Rules& rules) {
    Tree joined{to_.apply(rules.op, older.key, newer.key), kNoNode, older.below};
    if (is_extreme(to_[joined.key].op)) owners_.try_emplace(joined.key, rules.start);
    if (older.payload == kNoNode) return joined;
    const NodeId test = rules.is_older_first ? to_.less(older.key, newer.key) : to_.less(newer.key, older.key);
    joined.payload = wins_if_true(rules) ? to_.selection(test, newer.payload, older.payload)
                                         : to_.selection(test, older.payload, newer.payload);
    return joined;
  }

  uint32_t push(uint32_t top, Tree tree, const Rules& rules) {
    tree.below = top;
    while (tree.below != kNoTree && to_.depth(trees_[tree.below].key) <= to_.depth(tree.key))
      tree = join(trees_[tree.below], tree, rules);
    return stored(tree);
  }

  Tree fold(uint32_t top, const Rules& rules) {
    Tree tree = trees_[top];
    while (tree.below != kNoTree) tree = join(trees_[tree.below], tree, rules);
    return tree;
  }

  const Graph& from_;
  Algebra to_;
  std::set<NodeId> kept_;
  std::vector<Tree> trees_;
  /// These two are keyed by old nodes.
  std::unordered_map<NodeId, Chain> chains_;
  std::unordered_map<NodeId, Record> records_;
  /// For each new minimum or maximum, the start of the chain that it was made for.
  std::unordered_map<NodeId, NodeId> owners_;
};

}  // namespace

std::optional<Graph> hold_tournaments(const Graph& graph, bool favours_depth) {
  if (std::ranges::none_of(graph.nodes, is_extreme, &Node::op)) return std::nullopt;
  const Tournaments everywhere(graph, {});
  Graph result = everywhere.graph();
  if (std::set<NodeId> costlier = everywhere.costlier_chains(); !costlier.empty()) {
    Graph frugal = Tournaments(graph, std::move(costlier)).graph();
    if (!favours_depth || 3 * depth_of(result) > 2 * depth_of(frugal)) result = std::move(frugal);
  }
  return depth_of(result) < depth_of(graph) ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace t2
