#include "compiler/graph/rewriter.hpp"
#include "compiler/units/words_to_gates.hpp"

namespace t2 {
namespace {

class GateArithmetic {
 public:
  GateArithmetic(const Graph& words, const GateCircuit& circuit, const GateOptions& options)
      : words_(words),
        circuit_(circuit),
        options_(options),
        to_(empty_like(words)),
        nodes_(2 * circuit.gates.size(), kNoNode) {
    to_.domain = Domain::Integer;
  }

  Graph run() {
    nodes_[0] = to_.add_constant(0, {}, {});
    nodes_[1] = to_.add_constant(1, {}, {});
    for (size_t id = 0; id < circuit_.gates.size(); ++id) {
      if (circuit_.live[id]) nodes_[2 * id] = lower(circuit_.gates[id]);
    }
    for (size_t i = 0; i < circuit_.taps.size(); ++i) {
      for (const Bit bit : circuit_.taps[i]) to_.taps.push_back({node(bit), words_.taps[i].lane});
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

  NodeId lower(const Gate& gate) {
    const Node& origin = words_[gate.node];
    where_ = origin.where;
    const std::array<NodeId, 3> in = {node(gate.inputs[0]), node(gate.inputs[1]), node(gate.inputs[2])};
    switch (gate.kind) {
      case GateKind::Source: return source(gate);
      case GateKind::Barrier: return to_.add(origin);
      case GateKind::Rotate: return to_.add(Op::Rotate, {}, {in[0]}, where_, origin.immediate);
      case GateKind::And: return apply(Op::Multiply, in[0], in[1]);
      case GateKind::Xor: {
        if (options_.has_free_parity) return apply(Op::Add, in[0], in[1]);
        if (!options_.optimises) return square(apply(Op::Subtract, in[0], in[1]));
        // Its operands have one weight, so that they can share a ciphertext.
        return apply(Op::Subtract, nodes_[1], square(apply(Op::Subtract, apply(Op::Add, in[0], in[1]), nodes_[1])));
      }
      case GateKind::Select: return to_.add(Op::Select, {}, {in[0], in[1], in[2]}, where_);
      default: throw std::logic_error("ring schemes have no three-input gates");
    }
  }

  NodeId source(const Gate& gate) {
    const Row* constant = words_.constant(gate.node);
    if (constant == nullptr) {
      SecretInput input = words_.input(words_[gate.node]);
      input.bit = static_cast<int32_t>(gate.position);
      return to_.add_input(input, {}, where_);
    }
    Row row = *constant;
    const auto keep_bit = [&](Number& value) { value = Integer(bit_of(integer_of(value), gate.position) ? 1 : 0); };
    keep_bit(row.fill);
    for (auto& [lane, value] : row.listed) keep_bit(value);
    return to_.add_constant(std::move(row), {}, where_);
  }

  const Graph& words_;
  const GateCircuit& circuit_;
  const GateOptions& options_;
  Graph to_;
  /// By a bit's code.
  std::vector<NodeId> nodes_;
  Location where_;
};

}  // namespace

Graph gates_to_arithmetic(const Graph& words, const GateCircuit& circuit, const GateOptions& options) {
  return GateArithmetic(words, circuit, options).run();
}

}  // namespace t2
