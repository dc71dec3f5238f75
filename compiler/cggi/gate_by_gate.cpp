// Every gate sums its operands into 0..3 and looks the sum up. The weights have a 2-norm of at most sqrt(6), so a set
// that allows a norm of 3 keeps its chance of failure, once `separate_copies` has made the operands independent.
#include "compiler/cggi/cggi.hpp"
#include "compiler/cggi/circuit_writer.hpp"

namespace t2::cggi {
namespace {

class GateLowering {
 public:
  GateLowering(const Graph& words, const GateCircuit& gates, bool only_gates)
      : gates_(gates), only_gates_(only_gates), writer_(words, gates.gates.size()) {}

  Circuit run() {
    for (uint32_t id = 0; id < gates_.gates.size(); ++id) {
      if (gates_.live[id] && !writer_.add_if_leaf(id, gates_.gates[id])) writer_.wires[id] = lower(gates_.gates[id]);
    }
    for (const Word& word : gates_.outputs) {
      for (const Bit bit : word) writer_.read(bit);
    }
    return writer_.take();
  }

 private:
  struct Operand {
    WireId wire;
    bool inverted = false;
    int weight = 1;
  };

  Operand operand(Bit bit) const { return {writer_.wires[bit.gate()], bit.inverted()}; }

  WireId lower(const Gate& gate) {
    const std::vector<int> odd = {0, 1, 0, 1};
    const std::vector<int> at_least_two = {0, 0, 1, 1};
    const auto [a, b, c] = gate.inputs;
    writer_.begin(gate.node);
    switch (gate.kind) {
      case GateKind::And: return bootstrap({operand(a), operand(b)}, at_least_two);
      case GateKind::Xor: return bootstrap({operand(a), operand(b)}, odd);
      case GateKind::Select: {
        const WireId chosen = bootstrap({operand(a), operand(b)}, at_least_two);
        if (only_gates_) return bootstrap({{chosen}, {bootstrap({operand(~a), operand(c)}, at_least_two)}}, odd);
        // (a and b) excludes (not a), so the sum stays below 4.
        return bootstrap({{chosen, false, 2}, operand(~a), operand(c)}, at_least_two);
      }
      default: throw std::logic_error("this gate needs a table");
    }
  }

  WireId bootstrap(std::initializer_list<Operand> operands, const std::vector<int>& table) {
    std::vector<WireId> wires;
    Combination combination{.table = table};
    for (const Operand& operand : operands) {
      wires.push_back(operand.wire);
      combination.weights.push_back(operand.inverted ? -operand.weight : operand.weight);
      combination.offset += operand.inverted ? operand.weight : 0;
    }
    return writer_.add(Primitive::Bootstrap, wires, combination);
  }

  const GateCircuit& gates_;
  bool only_gates_;
  CircuitWriter writer_;
};

}  // namespace

Circuit gate_by_gate(const Graph& words, const GateCircuit& gates, bool only_gates) {
  return GateLowering(words, gates, only_gates).run();
}

}  // namespace t2::cggi
