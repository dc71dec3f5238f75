#include "compiler/units/bridge/gates_to_arithmetic.hpp"

#include <map>

#include "compiler/ir/word/rewriter.hpp"
#include "compiler/units/bits/exclusive_bits.hpp"
#include "compiler/units/bridge/residue_lowering.hpp"

namespace t2 {
namespace {

class GateArithmetic {
 public:
  GateArithmetic(const Graph& words, const GateCircuit& circuit, const GateOptions& options, uint64_t modulus)
      : words_(words),
        circuit_(circuit),
        options_(options),
        to_(empty_like(words)),
        nodes_(2 * circuit.gates.size(), kNoNode),
        residues_(words, to_, options.optimises, [this](NodeId reader) { return bits_read_by(reader); }) {
    to_.domain = Domain::Integer;
    to_.modulus = modulus;
  }

  Graph run() {
    nodes_[0] = to_.add_constant(0, {}, {});
    nodes_[1] = to_.add_constant(1, {}, {});
    std::unordered_map<uint32_t, ExclusiveSum> sums;
    if (options_.optimises) sums = find_exclusive_sums(circuit_);
    if (options_.optimises && !options_.has_free_parity) count_pairs();
    for (uint32_t id = 0; id < circuit_.gates.size(); ++id) {
      if (!circuit_.live[id]) continue;
      residues_.lower_before(circuit_.gates[id].node);
      where_ = words_[circuit_.gates[id].node].where;
      if (const auto sum = sums.find(id); sum != sums.end()) {
        const auto [first, second, factor, inverted] = sum->second;
        nodes_[Bit::of(id, inverted).code] =
            apply(Op::Add, apply(Op::Multiply, node(first), node(factor)), node(second));
      } else {
        nodes_[Bit::of(id).code] = lower(circuit_.gates[id]);
      }
    }
    residues_.lower_before(words_.size());
    for (size_t i = 0; i < circuit_.outputs.size(); ++i) {
      const auto [printed, lane] = words_.outputs[i];
      if (words_.is_residue(printed)) to_.outputs.push_back({residues_[printed], lane});
      for (const Bit bit : circuit_.outputs[i]) to_.outputs.push_back({node(bit), lane});
    }
    for (const NodeId id : words_.timed) {
      if (words_.is_residue(id)) to_.timed.push_back(residues_[id]);
    }
    for (const Bit bit : circuit_.timed) to_.timed.push_back(nodes_[size_t{2} * bit.gate()]);
    return std::move(to_);
  }

 private:
  NodeId apply(Op op, NodeId a, NodeId b) { return to_.add(op, {}, {a, b}, where_); }

  NodeId square(NodeId a) { return apply(Op::Multiply, a, a); }

  NodeId node(Bit bit) {
    if (nodes_[bit.code] == kNoNode) nodes_[bit.code] = apply(Op::Subtract, nodes_[1], nodes_[(~bit).code]);
    return nodes_[bit.code];
  }

  std::vector<NodeId> bits_read_by(NodeId reader) {
    where_ = words_[reader].where;
    std::vector<NodeId> bits;
    for (const Bit bit : circuit_.crossings.at(reader)) bits.push_back(node(bit));
    return bits;
  }

  static std::pair<uint32_t, uint32_t> pair_of(Bit a, Bit b) { return std::minmax({a.gate(), b.gate()}); }

  /// If the gate selects on a parity, and one branch is an operand of that parity, returns that branch's index among
  /// the gate's inputs. Otherwise returns 0.
  size_t branch_in_condition(const Gate& gate) const {
    const Gate& condition = circuit_.gates[gate.inputs[0].gate()];
    if (gate.kind != GateKind::Select || condition.kind != GateKind::Xor) return 0;
    for (const size_t branch : {1U, 2U}) {
      if (std::ranges::count(condition.operands(), gate.inputs.at(branch).gate(), &Bit::gate) > 0) return branch;
    }
    return 0;
  }

  void count_pairs() {
    for (size_t id = 0; id < circuit_.gates.size(); ++id) {
      const Gate& gate = circuit_.gates[id];
      if (!circuit_.live[id]) continue;
      if (gate.kind == GateKind::And || gate.kind == GateKind::Xor) ++uses_[pair_of(gate.inputs[0], gate.inputs[1])];
      if (const size_t branch = branch_in_condition(gate)) ++uses_[pair_of(gate.inputs[0], gate.inputs.at(3 - branch))];
    }
    // Splitting a selection into two products pays only if one of them is needed anyway, as in a full adder.
    for (size_t id = 0; id < circuit_.gates.size(); ++id) {
      const Gate& gate = circuit_.gates[id];
      if (!circuit_.live[id] || !splits(gate)) continue;
      const Gate& condition = circuit_.gates[gate.inputs[0].gate()];
      ++uses_[pair_of(condition.inputs[0], condition.inputs[1])];
    }
  }

  bool is_shared(Bit a, Bit b) const {
    const auto uses = uses_.find(pair_of(a, b));
    return uses != uses_.end() && uses->second > 1;
  }

  bool splits(const Gate& gate) const {
    const size_t branch = branch_in_condition(gate);
    return branch != 0 && is_shared(gate.inputs[0], gate.inputs.at(3 - branch));
  }

  /// Returns a AND b. Every gate on two bits is linear in them and their product, so such gates share one product.
  NodeId both(Bit a, Bit b) {
    if (is_shared(a, b) && a.inverted()) return apply(Op::Subtract, node(b), both(~a, b));
    if (is_shared(a, b) && b.inverted()) return apply(Op::Subtract, node(a), both(a, ~b));
    return apply(Op::Multiply, node(a), node(b));
  }

  NodeId select(const Gate& gate) {
    const auto [condition, yes, no] = gate.inputs;
    if (!splits(gate)) return to_.add(Op::Select, {}, {node(condition), node(yes), node(no)}, where_);
    const bool is_yes = branch_in_condition(gate) == 1;
    const Bit branch = is_yes ? yes : no;
    const Bit chosen = condition.flipped_if(!is_yes);
    const auto [p, q, unused] = circuit_.gates[condition.gate()].inputs;
    const auto [same, other] = p.gate() == branch.gate() ? std::pair(p, q) : std::pair(q, p);
    // With the branch true, the parity depends on its other operand alone.
    const Bit rest = other.flipped_if((same == branch) != chosen.inverted());
    return apply(Op::Add, both(branch, rest), both(~chosen, is_yes ? no : yes));
  }

  NodeId lower(const Gate& gate) {
    const Node& origin = words_[gate.node];
    const std::array<NodeId, 3> in = {node(gate.inputs[0]), node(gate.inputs[1]), node(gate.inputs[2])};
    switch (gate.kind) {
      case GateKind::Source: return origin.operands().empty() ? source(gate) : residues_.bit(gate.node, gate.position);
      case GateKind::Barrier: return to_.add(origin);
      case GateKind::Rotate: return to_.add(Op::Rotate, {}, {in[0]}, where_, origin.immediate);
      case GateKind::Sum: return apply(Op::Subtract, apply(Op::Add, in[0], in[1]), in[2]);
      case GateKind::And: return both(gate.inputs[0], gate.inputs[1]);
      case GateKind::Xor: {
        if (options_.has_free_parity) return apply(Op::Add, in[0], in[1]);
        if (!options_.optimises) return square(apply(Op::Subtract, in[0], in[1]));
        if (is_shared(gate.inputs[0], gate.inputs[1])) {
          const NodeId product = both(gate.inputs[0], gate.inputs[1]);
          return apply(Op::Subtract, apply(Op::Add, in[0], in[1]), apply(Op::Add, product, product));
        }
        // Both operands have the same weight in 1 - (a + b - 1)², so that they can share a ciphertext.
        return apply(Op::Subtract, nodes_[1], square(apply(Op::Subtract, apply(Op::Add, in[0], in[1]), nodes_[1])));
      }
      case GateKind::Select: return select(gate);
      default: throw std::logic_error("ring schemes have no three-input gates");
    }
  }

  NodeId source(const Gate& gate) {
    const Lanes* constant = words_.constant(gate.node);
    if (constant == nullptr) {
      SecretInput input = words_.input(words_[gate.node]);
      input.bit = static_cast<int32_t>(gate.position);
      return to_.add_input(input, {}, where_);
    }
    Lanes contents = *constant;
    const auto keep_bit = [&](Number& value) { value = Integer(bit_of(integer_of(value), gate.position) ? 1 : 0); };
    keep_bit(contents.fill);
    for (auto& [lane, value] : contents.listed) keep_bit(value);
    return to_.add_constant(std::move(contents), {}, where_);
  }

  const Graph& words_;
  const GateCircuit& circuit_;
  const GateOptions& options_;
  Graph to_;
  /// The node of each bit, indexed by the bit's code.
  std::vector<NodeId> nodes_;
  ResidueLowering residues_;
  /// How many gates would multiply each pair of gates.
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> uses_;
  Location where_;
};

}  // namespace

Graph gates_to_arithmetic(const Graph& words, const GateCircuit& circuit, const GateOptions& options,
                          uint64_t modulus) {
  return GateArithmetic(words, circuit, options, modulus).run();
}

}  // namespace t2
