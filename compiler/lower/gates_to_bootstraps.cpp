// Every gate sums its operands into 0..3 and looks the sum up. The weights have a 2-norm of at most sqrt(6), and each
// operand is a distinct fresh or bootstrapped ciphertext, so a set that allows a norm of 3 keeps its failure bound.
#include "compiler/lower/lower.hpp"

namespace t2 {
namespace {

class BootstrapLowering {
 public:
  BootstrapLowering(const Graph& words, const GateCircuit& gates, bool only_gates)
      : words_(words), gates_(gates), only_gates_(only_gates), wires_(gates.gates.size(), kNoWire) {}

  Circuit run() {
    for (size_t id = 0; id < wires_.size(); ++id) {
      if (gates_.live[id]) wires_[id] = lower(gates_.gates[id]);
    }
    std::map<Bit, WireId> inverted;
    for (const Word& word : gates_.taps) {
      for (const Bit bit : word) {
        if (bit.is_constant()) {
          circuit_.readings.push_back({.constant = Integer(bit.code)});
          continue;
        }
        if (bit.inverted() && !inverted.contains(bit)) inverted[bit] = combine({operand(bit)}, {});
        circuit_.readings.push_back({bit.inverted() ? inverted[bit] : wires_[bit.gate()]});
      }
    }
    return std::move(circuit_);
  }

 private:
  struct Operand {
    WireId wire;
    bool inverted = false;
    int weight = 1;
  };

  Operand operand(Bit bit) const { return {wires_[bit.gate()], bit.inverted()}; }

  WireId lower(const Gate& gate) {
    const std::vector<int> odd = {0, 1, 0, 1};
    const std::vector<int> at_least_two = {0, 0, 1, 1};
    const auto [a, b, c] = gate.inputs;
    where_ = words_[gate.node].where;
    switch (gate.kind) {
      case GateKind::Source:
        circuit_.inputs.push_back({{{words_.input(words_[gate.node]).first, static_cast<int32_t>(gate.position)}}});
        return circuit_.add(
            {.primitive = Primitive::Input, .immediate = std::ssize(circuit_.inputs) - 1, .where = where_});
      case GateKind::Barrier: return circuit_.add({.primitive = Primitive::Barrier, .where = where_});
      case GateKind::And: return combine({operand(a), operand(b)}, at_least_two);
      case GateKind::Xor: return combine({operand(a), operand(b)}, odd);
      case GateKind::Xor3: return combine({operand(a), operand(b), operand(c)}, odd);
      case GateKind::Majority: return combine({operand(a), operand(b), operand(c)}, at_least_two);
      case GateKind::Select: {
        const WireId chosen = combine({operand(a), operand(b)}, at_least_two);
        if (only_gates_) return combine({{chosen}, {combine({operand(~a), operand(c)}, at_least_two)}}, odd);
        // (a and b) excludes (not a), so the sum stays below 4.
        return combine({{chosen, false, 2}, operand(~a), operand(c)}, at_least_two);
      }
      default: throw std::logic_error("CGGI has no lanes");
    }
  }

  WireId combine(std::initializer_list<Operand> operands, const std::vector<int>& table) {
    Operation operation{.primitive = table.empty() ? Primitive::Linear : Primitive::Bootstrap, .where = where_};
    Combination combination{.table = table};
    for (const Operand& operand : operands) {
      operation.args.at(combination.weights.size()) = operand.wire;
      combination.weights.push_back(operand.inverted ? -operand.weight : operand.weight);
      combination.offset += operand.inverted ? operand.weight : 0;
    }
    const auto [found, is_new] = known_.try_emplace(combination, std::ssize(known_));
    if (is_new) circuit_.combinations.push_back(combination);
    operation.immediate = found->second;
    return circuit_.add(operation);
  }

  const Graph& words_;
  const GateCircuit& gates_;
  bool only_gates_;
  std::vector<WireId> wires_;
  Circuit circuit_;
  std::map<Combination, int64_t> known_;
  Location where_;
};

}  // namespace

Circuit gates_to_bootstraps(const Graph& words, const GateCircuit& gates, bool only_gates) {
  return BootstrapLowering(words, gates, only_gates).run();
}

}  // namespace t2
