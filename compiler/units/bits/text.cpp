#include "compiler/units/bits/text.hpp"

#include "compiler/support/listing.hpp"

namespace t2 {
namespace {

std::string bit_text(Bit bit) {
  if (bit.is_constant()) return bit.inverted() ? " 1" : " 0";
  return fmt::format(" {}%{}", bit.inverted() ? "~" : "", bit.gate());
}

std::string_view name_of(GateKind kind) {
  switch (kind) {
    case GateKind::False: return "false";
    case GateKind::Source: return "input";
    case GateKind::Barrier: return "barrier";
    case GateKind::Rotate: return "rotate";
    case GateKind::Sum: return "sum";
    case GateKind::And: return "and";
    case GateKind::Xor:
    case GateKind::Xor3: return "xor";
    case GateKind::Select: return "select";
    case GateKind::Majority: return "majority";
    case GateKind::Count: return "count";
    case GateKind::CountBit: return "bit_of_count";
  }
  throw std::logic_error("not a kind of gate");
}

}  // namespace

std::string text_of(const GateCircuit& circuit, const Graph& words, const Source& source) {
  Listing listing(source);
  for (uint32_t id = 1; id < circuit.gates.size(); ++id) {
    if (!circuit.live[id]) continue;
    const Gate& gate = circuit.gates[id];
    const Node& origin = words[gate.node];
    std::string step(name_of(gate.kind));
    for (const Bit operand : gate.operands()) step += bit_text(operand);
    if (gate.kind == GateKind::Source && origin.op == Op::Input) step += fmt::format(" s{}", words.input(origin).first);
    if (gate.kind == GateKind::Source || gate.kind == GateKind::CountBit) step += fmt::format(" bit {}", gate.position);
    if (gate.kind == GateKind::Count) {
      for (const auto [bit, weight] : circuit.counts[gate.position])
        step += fmt::format(" {:+}*{}", weight, bit_text(bit).substr(1));
    }
    listing.add_step(id, step, origin.where);
  }
  for (const Word& word : circuit.outputs) {
    std::string line = "output";
    for (const Bit bit : word) line += bit_text(bit);
    listing.add_line(line);
  }
  return listing.take();
}

}  // namespace t2
