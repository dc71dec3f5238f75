#include <set>

#include "compiler/units/bits/words_to_gates.hpp"

namespace t2 {
namespace {

/// A parity of more operands than this counts as a single operand of the parities that read it.
constexpr size_t kMostOperands = 256;
/// The limit on the operands of all parities together, which bounds the memory that a large circuit takes.
constexpr size_t kOperandsKept = size_t{1} << 24U;

class ParityBalancer {
 public:
  explicit ParityBalancer(const GateCircuit& from)
      : from_(from),
        operands_(from.gates.size()),
        depths_(from.gates.size()),
        is_tree_(from.gates.size()),
        renamed_(from.gates.size()) {}

  GateCircuit run() {
    for (uint32_t id = 1; id < from_.gates.size(); ++id) {
      if (from_.live[id]) measure(id);
    }
    const std::vector<bool> needed = find_needed();
    to_.gates.resize(1);
    for (uint32_t id = 1; id < from_.gates.size(); ++id) {
      if (!needed[id]) continue;
      Gate gate = from_.gates[id];
      for (Bit& input : gate.inputs) input = renamed(input);
      renamed_[id] = is_tree_[id] ? tree(id) : append(gate);
    }
    to_.outputs = from_.outputs;
    to_.crossings = from_.crossings;
    GateCircuit::for_each_result(to_, [&](Bit& bit) { bit = renamed(bit); });
    to_.mark_live();
    return std::move(to_);
  }

 private:
  Bit renamed(Bit bit) const { return renamed_[bit.gate()].flipped_if(bit.inverted()); }
  Bit append(const Gate& gate) {
    to_.gates.push_back(gate);
    return Bit::of(static_cast<uint32_t>(to_.gates.size() - 1));
  }

  /// Joins the two shallowest operands until one is left, as in Huffman's construction.
  template <typename Join>
  std::pair<uint32_t, Bit> join_all(uint32_t id, Join join) const {
    std::multiset<std::pair<uint32_t, Bit>> pending;
    for (const uint32_t operand : operands_[id]) pending.emplace(depths_[operand], renamed_[operand]);
    while (pending.size() > 1) {
      const Bit first = pending.extract(pending.begin()).value().second;
      const auto [depth, second] = pending.extract(pending.begin()).value();
      pending.emplace(depth + 1, join(first, second));
    }
    return *pending.begin();
  }

  void measure(uint32_t id) {
    const Gate& gate = from_.gates[id];
    for (const Bit input : gate.operands())
      depths_[id] = std::max(depths_[id], depths_[input.gate()] + (gate.kind >= GateKind::And ? 1 : 0));
    std::vector<uint32_t>& own = operands_[id];
    if (gate.kind == GateKind::Xor) {
      std::ranges::set_symmetric_difference(operands_[gate.inputs[0].gate()], operands_[gate.inputs[1].gate()],
                                            std::back_inserter(own));
    }
    if (own.empty() || own.size() > std::min(kMostOperands, kOperandsKept / from_.gates.size())) {
      own = {id};
      return;
    }
    const uint32_t balanced = join_all(id, [](Bit, Bit) { return Bit{}; }).first;
    is_tree_[id] = balanced < depths_[id];
    depths_[id] = std::min(depths_[id], balanced);
  }

  std::vector<bool> find_needed() const {
    std::vector<bool> needed(from_.gates.size());
    GateCircuit::for_each_result(from_, [&](Bit bit) { needed[bit.gate()] = true; });
    for (size_t id = needed.size(); id-- > 0;) {
      if (needed[id] && is_tree_[id]) {
        for (const uint32_t operand : operands_[id]) needed[operand] = true;
      } else if (needed[id]) {
        for (const Bit input : from_.gates[id].operands()) needed[input.gate()] = true;
      }
    }
    return needed;
  }

  /// Builds the gate's balanced tree. `GateBuilder` never inverts a parity's inputs, so the tree needs no inverter.
  Bit tree(uint32_t id) {
    return join_all(id, [&](Bit a, Bit b) { return append({GateKind::Xor, {a, b}, from_.gates[id].node}); }).second;
  }

  const GateCircuit& from_;
  GateCircuit to_;
  /// For each gate, the gates whose parity it is, in ascending order.
  std::vector<std::vector<uint32_t>> operands_;
  std::vector<uint32_t> depths_;
  std::vector<bool> is_tree_;
  std::vector<Bit> renamed_;
};

}  // namespace

GateCircuit balance_parities(const GateCircuit& circuit) { return ParityBalancer(circuit).run(); }

}  // namespace t2
