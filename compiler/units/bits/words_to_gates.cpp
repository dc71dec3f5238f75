#include "compiler/units/bits/words_to_gates.hpp"

#include <optional>

#include "compiler/units/bits/pooled_sums.hpp"
#include "compiler/units/bits/word_units.hpp"

namespace t2 {
namespace {

/// Beyond this many gates, lowering twice to compare the circuits is not worth the wait.
constexpr size_t kMostGatesToCompare = 200'000;

size_t live_operands(const GateCircuit& circuit) {
  size_t count = 0;
  for (size_t id = 0; id < circuit.gates.size(); ++id) {
    if (circuit.live[id]) circuit.for_each_operand(circuit.gates[id], [&](Bit) { ++count; });
  }
  return count;
}

/// Returns Min or Max if the node picks one of its last two operands by their order, however that was written.
std::optional<Op> extreme_of(const Graph& graph, const Node& node) {
  if (node.type.width == 0) return std::nullopt;
  if (node.op == Op::Min || node.op == Op::Max) return node.op;
  if (node.op != Op::Select) return std::nullopt;
  auto [condition, yes, no] = node.args;
  for (; graph[condition].op == Op::Convert || graph[condition].op == Op::Not; condition = graph[condition].args[0]) {
    if (graph.is_residue(condition)) return std::nullopt;
    if (graph[condition].op == Op::Not) std::swap(yes, no);
  }
  const auto [a, b, unused] = graph[condition].args;
  if (graph[condition].op != Op::Less || std::minmax(a, b) != std::minmax(yes, no)) return std::nullopt;
  return yes == a ? Op::Min : Op::Max;
}

class WordLowering {
 public:
  WordLowering(const Graph& graph, GateOptions options, SharedSums shared)
      : graph_(graph), gates_(graph, options), words_(graph.size()) {
    if (options.optimises) sums_.emplace(graph, gates_, words_, shared);
  }

  GateCircuit run() {
    std::map<NodeId, Word> crossings;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      gates_.begin(id);
      if (graph_.is_residue(id)) {
        if (node.op == Op::Convert) crossings[id] = words_[node.args[0]];
        if (node.op == Op::Select) crossings[id] = {words_[node.args[0]][0]};
        continue;
      }
      if (sums_ && PooledSums::handles(node)) {
        sums_->lower(id);
        continue;
      }
      words_[id] = node.operands().empty() || graph_.is_residue(node.args[0]) ? leaf(id) : operation(node);
      if (sums_) sums_->narrow(id);
    }
    GateCircuit circuit = gates_.take();
    circuit.crossings = std::move(crossings);
    for (const Output& output : graph_.outputs) circuit.outputs.push_back(words_[output.node]);
    for (const NodeId id : graph_.timed)
      circuit.timed.insert(circuit.timed.end(), words_[id].begin(), words_[id].end());
    circuit.mark_live();
    return circuit;
  }

  bool had_a_choice() const { return sums_ && sums_->had_a_choice(); }

 private:
  Word leaf(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::Barrier) return {gates_.barrier()};
    Word word(node.type.width);
    for (uint32_t i = 0; i < word.size(); ++i) {
      if (const Lanes* contents = graph_.constant(id)) {
        const bool fill = bit_of(integer_of(contents->fill), i);
        const bool varies = std::ranges::any_of(
            contents->listed, [&](const auto& entry) { return bit_of(integer_of(entry.second), i) != fill; });
        word[i] = varies ? gates_.source(i) : Bit::constant(fill);
      } else {
        word[i] = gates_.source(i);
      }
    }
    return word;
  }

  Word extreme(const Node& node, Op op) {
    const auto [a, b] = std::ranges::minmax(node.operands().last(2));
    const units::Ordered ordered = units::order_from_top(gates_, words_[a], words_[b], node.type.is_signed);
    return op == Op::Min ? ordered.lesser : ordered.greater;
  }

  Word operation(const Node& node) {
    if (gates_.options().orders_from_top) {
      if (const std::optional<Op> op = extreme_of(graph_, node)) return extreme(node, *op);
    }
    const Word& a = words_[node.args[0]];
    const Word& b = words_[node.operands().back()];
    const bool is_signed = graph_[node.args[0]].type.is_signed;
    const Bit sign = is_signed ? a.back() : Bit::constant(false);
    const auto bitwise = [&](auto gate) {
      Word result(a.size());
      for (size_t i = 0; i < a.size(); ++i) result[i] = (gates_.*gate)(a[i], b[i]);
      return result;
    };
    switch (node.op) {
      case Op::Add: return units::add(gates_, a, b);
      case Op::Subtract: return units::subtract(gates_, a, b);
      case Op::Multiply: return units::multiply(gates_, a, b);
      case Op::Negate: return units::negate_if(gates_, Bit::constant(true), a);
      case Op::Divide: return units::divide(gates_, a, b, is_signed).quotient;
      case Op::Remainder: return units::divide(gates_, a, b, is_signed).remainder;
      case Op::And: return bitwise(&GateBuilder::both);
      case Op::Or: return bitwise(&GateBuilder::either);
      case Op::Xor: return bitwise(&GateBuilder::parity);
      case Op::Not: return units::invert(a);
      case Op::ShiftLeft: return units::shift_left(gates_, a, b);
      case Op::ShiftRight: return units::shift_right(gates_, a, b, Bit::constant(false));
      case Op::ShiftRightArithmetic: return units::shift_right(gates_, a, b, a.back());
      case Op::CircularShiftLeft:
      case Op::CircularShiftRight:
        return units::circular_shift(gates_, a, b, graph_[node.args[1]].type.is_signed,
                                     node.op == Op::CircularShiftLeft ? 1 : -1);
      case Op::Equal: return {units::equal(gates_, a, b)};
      case Op::Less: return {units::less_than(gates_, a, b, is_signed)};
      case Op::Select: return units::select(gates_, a[0], words_[node.args[1]], b);
      case Op::Min: return units::select(gates_, units::less_than(gates_, a, b, is_signed), a, b);
      case Op::Max: return units::select(gates_, units::less_than(gates_, a, b, is_signed), b, a);
      case Op::Abs: return units::negate_if(gates_, sign, a);
      case Op::Convert: {
        Word result = a;
        result.resize(node.type.width, sign);
        return result;
      }
      case Op::Rotate: {
        Word result = a;
        for (Bit& bit : result) bit = gates_.rotate(bit);
        return result;
      }
      default: throw std::logic_error("no functional unit for this operation");
    }
  }

  const Graph& graph_;
  GateBuilder gates_;
  std::vector<Word> words_;
  std::optional<PooledSums> sums_;
};

}  // namespace

bool has_extremes(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) { return extreme_of(graph, node).has_value(); });
}

GateCircuit words_to_gates(const Graph& graph, GateOptions options) {
  WordLowering lowering(graph, options, SharedSums::Added);
  GateCircuit circuit = lowering.run();
  if (!lowering.had_a_choice() || circuit.gates.size() > kMostGatesToCompare) return circuit;
  try {
    GateCircuit other = WordLowering(graph, options, SharedSums::Repeated).run();
    if (live_operands(other) < live_operands(circuit)) return other;
  } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): over the size limit, so the first stands
  }
  return circuit;
}

}  // namespace t2
