#include "compiler/cggi/cggi.hpp"
#include "compiler/cggi/circuit_writer.hpp"

namespace t2::cggi {

Circuit network_to_circuit(const Graph& words, const GateCircuit& gates, const Network& network) {
  CircuitWriter writer(words, network.signals.size());
  SignalId next_leaf = 0;
  // Barriers keep their place among the gates, which is possible because they come only where nothing was merged.
  const auto write_leaves_to = [&](size_t end) {
    for (; next_leaf < std::min(end, gates.gates.size()); ++next_leaf) {
      const Signal& signal = network.signals[next_leaf];
      if (gates.gates[next_leaf].kind == GateKind::Barrier || signal.uses > 0 || signal.is_output)
        writer.add_if_leaf(next_leaf, gates.gates[next_leaf]);
    }
  };

  for (const BlindRotationId id : network.in_order()) {
    const BlindRotation& blind_rotation = network.blind_rotations[id];
    write_leaves_to(size_t{std::max(blind_rotation.outputs[0], blind_rotation.terms.back().signal)} + 1);
    writer.begin(blind_rotation.node);
    std::vector<WireId> operands;
    Combination sum{.offset = -least_sum(blind_rotation.terms), .parity = blind_rotation.wraps};
    for (const Term term : blind_rotation.terms) {
      operands.push_back(writer.wires[term.signal]);
      sum.weights.push_back(term.weight);
    }
    const bool is_shared = network.is_shared(id);
    if (is_shared) {
      operands = {writer.add(Primitive::BlindRotate, operands, sum)};
      sum = {.weights = {1}};
    }
    for (const SignalId output : blind_rotation.outputs) {
      const Signal& signal = network.signals[output];
      const auto when_even = static_cast<int>(signal.ones % 2);
      sum.table = blind_rotation.wraps ? std::vector{when_even, 1 - when_even}
                                       : signal.table.entries(sum_count(blind_rotation.terms), network.set.values);
      writer.wires[output] = writer.add(is_shared ? Primitive::Extract : Primitive::Bootstrap, operands, sum);
    }
  }
  write_leaves_to(gates.gates.size());
  for (const Word& word : gates.outputs) {
    for (const Bit bit : word) writer.read(network.resolve(bit));
  }
  return writer.take();
}

}  // namespace t2::cggi
