#include "compiler/cggi/circuit_writer.hpp"

namespace t2::cggi {

bool CircuitWriter::add_if_leaf(uint32_t id, const Gate& gate) {
  if (gate.kind != GateKind::Source && gate.kind != GateKind::Barrier) return false;
  begin(gate.node);
  Operation operation{.primitive = Primitive::Barrier, .where = where_};
  if (gate.kind == GateKind::Source) {
    operation.primitive = Primitive::Input;
    operation.immediate = std::ssize(circuit_.inputs);
    circuit_.inputs.push_back(
        {{{static_cast<int32_t>(words_.input(words_[gate.node]).first), static_cast<int32_t>(gate.position)}}});
  }
  wires[id] = circuit_.add(operation);
  return true;
}

WireId CircuitWriter::add(Primitive primitive, std::span<const WireId> operands, const Combination& combination) {
  const int64_t index = interner_.combination(circuit_, combination);
  return circuit_.add({.primitive = primitive, .immediate = index, .where = where_}, operands);
}

void CircuitWriter::read(Bit bit) {
  if (bit.is_constant()) return circuit_.readings.push_back({.constant = Integer(bit.code)});
  WireId wire = wires[bit.gate()];
  if (bit.inverted()) {
    if (!inverses_.contains(bit)) inverses_[bit] = add(Primitive::Linear, {&wire, 1}, {.weights = {-1}, .offset = 1});
    wire = inverses_[bit];
  }
  circuit_.readings.push_back({wire});
}

}  // namespace t2::cggi
