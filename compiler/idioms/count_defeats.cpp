#include <cmath>
#include <set>

#include "compiler/idioms/algebra.hpp"
#include "compiler/idioms/steps.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {
namespace {

constexpr size_t kFewestRivals = 4;
constexpr size_t kMostRivals = 512;
/// Each comparison is a polynomial with a term for about every second difference. Past this many, compiling takes
/// minutes.
constexpr long double kMostComparisonTerms = 1'000'000;

class RoundRobin {
 public:
  explicit RoundRobin(const Graph& from)
      : from_(from), to_(from), ranges_(analyse_ranges(from)), is_needed_(from.size()) {}

  std::optional<Graph> run() {
    for (const Output& output : from_.outputs) is_needed_[output.node] = true;
    for (NodeId id = from_.size(); id-- > 0 && terms_ <= kMostComparisonTerms;) {
      if (is_needed_[id]) demand(id);
    }
    if (!gains_ || terms_ > kMostComparisonTerms) return std::nullopt;
    return prune(to_.rebuild([&](NodeId id, const Node& node) {
      const auto contest = contests_.find(id);
      if (contest != contests_.end()) return winner(contest->second);
      return is_needed_[id] ? to_.copy(node) : kNoNode;
    }));
  }

 private:
  struct Rival {
    NodeId key;
    NodeId payload;
  };

  /// Of the rivals with the least or greatest key, the first wins.
  struct Contest {
    Op op = Op::Max;
    std::vector<Rival> rivals;
    /// How many minima or maxima have been opened, which bounds the search.
    size_t joins = 0;
  };

  void demand(NodeId id) {
    Contest contest = ranges_[id].within(0, 1) && is_extreme(from_[id].op) ? Contest() : contest_of(id);
    Interval keys = contest.rivals.empty() ? Interval() : ranges_[contest.rivals[0].key];
    for (const Rival& rival : contest.rivals) keys = hull(keys, ranges_[rival.key]);
    const size_t count = contest.rivals.size();
    if (count < kFewestRivals || keys.within(0, 1)) {
      for (const NodeId operand : from_[id].operands()) is_needed_[operand] = true;
      return;
    }
    // Thresholds find a bare minimum or maximum with fewer tests, unless the range is wide.
    gains_ = gains_ || !is_extreme(from_[id].op) || 2 * keys.span() > static_cast<long double>(count);
    std::vector<NodeId> listed;
    for (const auto [key, payload] : contest.rivals) {
      is_needed_[key] = is_needed_[payload] = true;
      listed.push_back(key);
    }
    if (compared_.insert(std::move(listed)).second)
      terms_ += count > kMostRivals ? HUGE_VALL : keys.span() * static_cast<long double>(count * count) / 2;
    contests_.emplace(id, std::move(contest));
  }

  Contest contest_of(NodeId id) const {
    const Node& node = from_[id];
    Contest contest{node.op};
    if (is_extreme(node.op)) list({id, kNoNode}, contest);
    if (node.op != Op::Select || from_[node.args[0]].op != Op::Less) return contest;
    const auto is_maximum = [&](NodeId key) { return from_[key].op == Op::Max; };
    contest.op = std::ranges::any_of(from_[node.args[0]].operands(), is_maximum) ? Op::Max : Op::Min;
    list_both(node, contest);
    // A selection whose arms follow no chain only reads two winners.
    const auto payloads = std::ranges::count_if(contest.rivals, [&](const Rival& rival) {
      return rival.payload == node.args[1] || rival.payload == node.args[2];
    });
    if (payloads == std::ssize(contest.rivals)) contest.rivals.clear();
    return contest;
  }

  /// Lists the two sides of `a < b ? x : y`. On a tie that gives y, so y's side comes first.
  void list_both(const Node& selection, Contest& contest) const {
    const auto [a, b, unused] = from_[selection.args[0]].args;
    list({contest.op == Op::Max ? a : b, selection.args[2]}, contest);
    list({contest.op == Op::Max ? b : a, selection.args[1]}, contest);
  }

  /// A rival without a payload carries its own key.
  void list(Rival rival, Contest& contest) const {
    const Node& key = from_[rival.key];
    if (key.op != contest.op || ++contest.joins > kMostRivals) {
      contest.rivals.push_back({rival.key, rival.payload != kNoNode ? rival.payload : rival.key});
      return;
    }
    const auto [a, b, unused] = key.args;
    if (rival.payload != kNoNode && follows(from_[rival.payload], key)) return list_both(from_[rival.payload], contest);
    const bool swaps = from_[b].op == contest.op && from_[a].op != contest.op;
    list({swaps ? b : a, rival.payload}, contest);
    list({swaps ? a : b, rival.payload}, contest);
  }

  bool follows(const Node& payload, const Node& key) const {
    if (payload.op != Op::Select) return false;
    const Node& test = from_[payload.args[0]];
    return test.op == Op::Less && std::minmax(test.args[0], test.args[1]) == std::minmax(key.args[0], key.args[1]);
  }

  NodeId winner(const Contest& contest) {
    const std::vector<Rival>& rivals = contest.rivals;
    std::vector<NodeId> defeats(rivals.size(), to_.constant(0, {}));
    NodeId result = defeats[0];
    for (size_t i = 0; i < rivals.size(); ++i) {
      for (size_t j = i + 1; j < rivals.size(); ++j) {
        const NodeId earlier = to_.renamed(rivals[i].key);
        const NodeId later = to_.renamed(rivals[j].key);
        const NodeId later_wins = contest.op == Op::Max ? to_.less(earlier, later) : to_.less(later, earlier);
        defeats[i] = to_.apply(Op::Add, defeats[i], later_wins);
        defeats[j] = to_.apply(Op::Add, defeats[j], to_.negated(later_wins));
      }
      const NodeId wins = to_.is_zero_count(defeats[i]);
      result = to_.one_of(result, to_.selection(wins, to_.renamed(rivals[i].payload), to_.constant(0, {})));
    }
    return result;
  }

  const Graph& from_;
  Algebra to_;
  // The rest describe old nodes.
  std::vector<Interval> ranges_;
  std::vector<bool> is_needed_;
  std::unordered_map<NodeId, Contest> contests_;
  /// The lists of keys whose comparisons have been counted in `terms_`.
  std::set<std::vector<NodeId>> compared_;
  long double terms_ = 0;
  bool gains_ = false;
};

}  // namespace

std::optional<Graph> count_defeats(const Graph& graph) { return RoundRobin(graph).run(); }

}  // namespace t2
