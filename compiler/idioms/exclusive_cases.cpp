#include <set>

#include "compiler/idioms/steps.hpp"
#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {
namespace {

/// A shorter run of cases is no deeper than its sum.
constexpr size_t kFewestCases = 8;

/// Says that a selection takes its first arm where `subject` equals the constant node `label`.
struct Case {
  NodeId subject;
  NodeId label;
  NodeId value;
};

std::optional<Case> case_of(const Graph& graph, NodeId id) {
  if (graph[id].op != Op::Select) return std::nullopt;
  NodeId test = graph[id].args[0];
  if (graph[test].op == Op::Convert) test = graph[test].args[0];
  // A write at a secret index tests one position, and its successive writes are no run of cases.
  if (graph[test].op != Op::Equal || graph[test].immediate == kTestsAnIndex) return std::nullopt;
  auto [subject, label, unused] = graph[test].args;
  if (graph.uniform_constant(subject) != nullptr) std::swap(subject, label);
  if (graph.uniform_constant(label) == nullptr) return std::nullopt;
  return Case{subject, label, graph[id].args[1]};
}

class CaseJoiner {
 public:
  explicit CaseJoiner(const Graph& from) : from_(from), to_(empty_like(from)) {}

  std::optional<Graph> run() {
    find_runs();
    if (runs_.empty()) return std::nullopt;
    rewrite(from_, to_, [&](NodeId id, const Node& node) {
      const auto found = runs_.find(id);
      return renamed_.emplace_back(found == runs_.end() ? copy_node(from_, node, to_) : joined(found->second, node));
    });
    return prune(to_);
  }

 private:
  struct Run {
    std::vector<Case> cases;
    /// The value where no case holds.
    NodeId otherwise = kNoNode;
  };

  void find_runs() {
    const std::vector<uint32_t> uses = from_.count_uses();
    std::vector<bool> is_inner(from_.size());
    for (NodeId last = from_.size(); last-- > 0;) {
      if (is_inner[last]) continue;
      Run found{.otherwise = last};
      std::set<Number> labels;
      while (const std::optional<Case> next = case_of(from_, found.otherwise)) {
        const bool continues =
            found.cases.empty() || (next->subject == found.cases[0].subject && uses[found.otherwise] == 1);
        if (!continues || !labels.insert(*from_.uniform_constant(next->label)).second) break;
        found.cases.push_back(*next);
        is_inner[found.otherwise] = true;
        found.otherwise = from_[found.otherwise].args[2];
      }
      if (found.cases.size() < kFewestCases) continue;
      std::ranges::sort(found.cases, {}, [&](const Case& each) { return *from_.uniform_constant(each.label); });
      runs_.emplace(last, std::move(found));
    }
  }

  NodeId one_of(std::span<const NodeId> values, Location where) {
    if (values.size() == 1) return values[0];
    const WordType type = to_[values[0]].type;
    const NodeId left = one_of(values.first(values.size() / 2), where);
    const NodeId right = one_of(values.subspan(values.size() / 2), where);
    return to_.add(type.width > 0 ? Op::Xor : Op::Add, type, {left, right}, where, kOneOperandIsZero);
  }

  NodeId joined(const Run& found, const Node& last) {
    // On words this is then a read at an index. An integer stays compared, since the program never indexes with it.
    const bool has_words = from_.domain == Domain::Word;
    const NodeId zero = to_.add_constant(0, last.type, last.where);
    std::vector<NodeId> tests;
    std::vector<NodeId> values;
    for (const auto [subject, label, value] : found.cases) {
      tests.push_back(to_.add(Op::Equal, {has_words ? 1U : 0U}, {renamed_[subject], renamed_[label]}, last.where,
                              has_words ? kTestsAnIndex : 0));
      values.push_back(to_.add(Op::Select, last.type, {tests.back(), renamed_[value], zero}, last.where));
    }
    const NodeId chosen = one_of(values, last.where);
    const Number* otherwise = from_.uniform_constant(found.otherwise);
    if (otherwise != nullptr && equals(*otherwise, 0)) return chosen;
    const NodeId any = one_of(tests, last.where);
    return to_.add(Op::Select, last.type, {any, chosen, renamed_[found.otherwise]}, last.where);
  }

  const Graph& from_;
  Graph to_;
  std::vector<NodeId> renamed_;
  /// Each run of cases, by its last old selection.
  std::map<NodeId, Run> runs_;
};

}  // namespace

std::optional<Graph> join_exclusive_cases(const Graph& graph) { return CaseJoiner(graph).run(); }

}  // namespace t2
