// Appends CGGI operations to a circuit, sharing equal combinations.
#pragma once

#include "compiler/ir/circuit/circuit.hpp"
#include "compiler/units/bits/gates.hpp"

namespace t2::cggi {

class CircuitWriter {
 public:
  CircuitWriter(const Graph& words, size_t gate_count) : wires(gate_count, kNoWire), words_(words) {}

  /// The wire of each gate.
  std::vector<WireId> wires;

  void begin(NodeId node) { where_ = words_[node].where; }
  /// Adds the gate if it is an input or a barrier, and returns whether it did.
  bool add_if_leaf(uint32_t id, const Gate& gate);
  WireId add(Primitive primitive, std::span<const WireId> operands, const Combination& combination);
  void read(Bit bit);
  Circuit take() { return std::move(circuit_); }

 private:
  const Graph& words_;
  Circuit circuit_;
  Location where_;
  Interner interner_;
  std::map<Bit, WireId> inverses_;
};

}  // namespace t2::cggi
