// Each node is followed as a function of one variable, for as long as it is one. A function that compares is kept as a
// table, and becomes a polynomial only when something else needs its value.
#include <functional>
#include <memory>

#include "compiler/ir/word/ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"
#include "compiler/support/primes.hpp"
#include "compiler/units/modular/comparisons.hpp"
#include "compiler/units/modular/integer_units.hpp"
#include "compiler/units/modular/thresholds.hpp"

namespace t2 {
namespace {

/// Plain arithmetic is followed for this many steps, in case a comparison comes.
constexpr size_t kMostSteps = 16;

struct Variable {
  NodeId node;
  Residues residues;
};

struct Value {
  /// The value's node in the new graph, or kNoNode for a table that nothing has needed yet.
  NodeId node = kNoNode;
  /// The variable of which the value is a function, or null for a constant.
  std::shared_ptr<const Variable> variable;
  /// Gives the value, from the index of one of the variable's residues.
  std::function<uint64_t(uint64_t)> at;
  /// The number of steps of plain arithmetic between the variable and this value.
  size_t steps = 0;
  bool compares = false;
  Location where;
};

class Tabulator {
 public:
  Tabulator(const Graph& from, uint64_t modulus, bool by_thresholds)
      : from_(from), to_(empty_like(from)), modulus_(modulus), ranges_(analyse_ranges(from)), values_(from.size()) {
    to_.modulus = modulus;
    for (const Node& node : from.nodes) {
      if (!tests_a_count(node)) continue;
      Interval& counts = counts_[node.where.begin];
      counts = hull(counts, ranges_[node.args[0]]);
    }
    if (by_thresholds)
      thresholds_.emplace(from, ranges_, to_, tables_, [&](NodeId id) { return node_of(values_[id]); });
  }

  Graph run() {
    std::vector<uint32_t> uses = from_.count_uses();
    for (NodeId id = 0; id < from_.size(); ++id) {
      where_ = from_[id].where;
      values_[id] = lower(id);
      for (const NodeId operand : from_[id].operands()) {
        if (--uses[operand] == 0) values_[operand] = {};
      }
    }
    for (const Output& output : from_.outputs) to_.outputs.push_back({node_of(values_[output.node]), output.lane});
    return std::move(to_);
  }

 private:
  static bool tests_a_count(const Node& node) { return node.op == Op::Equal && node.immediate == kTestsACount; }

  Value lower(NodeId id) {
    const Node& node = from_[id];
    const auto [a, b, c] = node.args;
    if (const Number* value = from_.uniform_constant(id))
      return constant(residue(integer_of(*value), modulus_).get_ui());
    if (thresholds_ && thresholds_->handles(id)) return variable(thresholds_->lower(id), ranges_[id]);
    if (is_comparison(node.op)) return comparison(node, ranges_[id]);
    if (node.op == Op::Add || node.op == Op::Subtract || node.op == Op::Multiply)
      return combine(node.op, values_[a], values_[b], ranges_[id]);
    Value zero = constant(0);
    if (node.op == Op::Negate) return combine(Op::Subtract, zero, values_[a], ranges_[id]);
    if (node.op == Op::Select && values_[a].compares) {
      // This makes `a < b ? a : b` into b plus a function of a - b. Other selections stay whole, to be balanced.
      Value gap = combine(Op::Subtract, values_[b], values_[c], ranges_[b] - ranges_[c]);
      if (is_one_function(values_[a], gap)) {
        Value gain = combine(Op::Multiply, values_[a], gap, {});
        return combine(Op::Add, values_[c], gain, ranges_[id]);
      }
    }
    const Node copy = with_operands(node, [&](NodeId operand) { return node_of(values_[operand]); });
    return variable(copy_node(from_, copy, to_), ranges_[id]);
  }

  Value comparison(const Node& node, Interval range) {
    const Interval span = compared_difference(node, ranges_);
    check_comparable(from_, node, {span, modulus_}, modulus_);
    Value& a = values_[node.args[0]];
    Value& b = values_[node.operands().back()];
    Value difference = node.op == Op::Abs ? a : combine(Op::Subtract, a, b, span);
    if (tests_a_count(node)) difference = variable(node_of(a), counts_.at(node.where.begin));
    if (!is_listed(difference)) difference = variable(node_of(difference), span);
    if (!is_listed(difference)) return variable(fermat_is_zero(to_, difference.node, where_), range);

    Value tested = tabled(difference.variable, [&](uint64_t index) -> uint64_t {
      const uint64_t value = difference.at(index);
      if (node.op == Op::Equal) return value == 0 ? 1 : 0;
      if (node.op == Op::Abs) return is_negative(value, modulus_) ? modulus_ - value : value;
      if (!is_negative(value, modulus_)) return 0;
      return node.op == Op::Less ? 1 : value;
    });
    if (node.op == Op::Min) return combine(Op::Add, b, tested, range);
    return node.op == Op::Max ? combine(Op::Subtract, a, tested, range) : tested;
  }

  static bool is_listed(const Value& value) {
    return value.variable && value.variable->residues.count <= kMostDifferences;
  }
  static bool is_one_function(const Value& a, const Value& b) {
    return (is_listed(a) && (!b.variable || a.variable == b.variable)) || (!a.variable && is_listed(b));
  }

  Value constant(uint64_t value) {
    return {to_.add_constant(static_cast<int64_t>(value), {}, where_), nullptr, [value](uint64_t) { return value; }};
  }

  Value variable(NodeId node, Interval range) const {
    const Residues residues(range, modulus_);
    return {node, std::make_shared<Variable>(Variable{node, residues}),
            [first = residues.first, modulus = modulus_](uint64_t index) {
              return to_residue(first + static_cast<int64_t>(index), modulus);
            }};
  }

  template <typename Function>
  Value tabled(const std::shared_ptr<const Variable>& variable, const Function& function) const {
    const auto table = std::make_shared<Table>(variable->residues.count);
    for (size_t i = 0; i < table->size(); ++i) (*table)[i] = function(i);
    return {kNoNode, variable, [table](uint64_t index) { return (*table)[index]; }, 0, true, where_};
  }

  Value combine(Op op, Value& a, Value& b, Interval range) {
    const auto at = [op, modulus = modulus_, left = a.at, right = b.at](uint64_t index) {
      if (op == Op::Multiply) return multiply_mod(left(index), right(index), modulus);
      return (left(index) + (op == Op::Add ? right(index) : modulus - right(index))) % modulus;
    };
    const auto& shared = a.variable ? a.variable : b.variable;
    if (!shared) return constant(at(0));
    const bool is_function = is_one_function(a, b);
    if (is_function && (a.compares || b.compares)) return tabled(shared, at);

    const NodeId left = node_of(a);
    const NodeId right = node_of(b);
    const NodeId node = to_.add(op, {}, {left, right}, where_);
    if (is_function && a.steps + b.steps < kMostSteps) return {node, shared, at, a.steps + b.steps + 1};
    if (op != Op::Subtract) return variable(node, range);

    // a - b and b - a are functions of one variable.
    if (const auto opposite = differences_.find({right, left}); opposite != differences_.end()) {
      Value zero = constant(0);
      return combine(Op::Subtract, zero, opposite->second, range);
    }
    return differences_.try_emplace({left, right}, variable(node, range)).first->second;
  }

  NodeId node_of(Value& value) {
    if (value.node != kNoNode) return value.node;
    // Tables that differ by a constant or in sign, as a test and its opposite do, share a polynomial.
    const uint64_t offset = value.at(0);
    Table table(value.variable->residues.count);
    for (size_t i = 0; i < table.size(); ++i) table[i] = (value.at(i) + modulus_ - offset) % modulus_;
    const auto first_change = std::ranges::find_if(table, std::identity());
    const bool negates = first_change != table.end() && is_negative(*first_change, modulus_);
    for (uint64_t& entry : table) entry = negates ? (modulus_ - entry) % modulus_ : entry;

    const NodeId start = to_.add_constant(static_cast<int64_t>(offset), {}, value.where);
    return value.node = to_.add(
               negates ? Op::Subtract : Op::Add, {},
               {start, tables_.look_up(value.variable->node, value.variable->residues.first, table, value.where)},
               value.where);
  }

  const Graph& from_;
  Graph to_;
  uint64_t modulus_;
  std::vector<Interval> ranges_;
  std::vector<Value> values_;
  std::map<std::pair<NodeId, NodeId>, Value> differences_;
  /// For each place in the source, the range of all the counts that are tested there.
  std::map<uint32_t, Interval> counts_;
  Tables tables_{to_};
  std::optional<Thresholds> thresholds_;
  Location where_;
};

}  // namespace

Graph tabulate_comparisons(const Graph& graph, uint64_t modulus, bool by_thresholds) {
  return Tabulator(graph, modulus, by_thresholds).run();
}

}  // namespace t2
