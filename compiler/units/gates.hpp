// Boolean circuits, and the builder through which every functional unit on words makes its gates.
#pragma once

#include <unordered_map>

#include "compiler/graph/graph.hpp"
#include "compiler/graph/hash.hpp"

namespace t2 {

/// A gate's output or its inverse, which costs nothing.
struct Bit {
  uint32_t code = 0;

  static Bit constant(bool value) { return {value ? 1U : 0U}; }
  uint32_t gate() const { return code / 2; }
  bool inverted() const { return code % 2 == 1; }
  bool is_constant() const { return gate() == 0; }
  Bit operator~() const { return {code ^ 1U}; }
  auto operator<=>(const Bit&) const = default;
};

/// Lowest bit first.
using Word = std::vector<Bit>;

enum class GateKind : uint8_t {
  /// Gate 0, which stands for false.
  False,
  /// Bit `position` of an input or of a constant that differs from lane to lane.
  Source,
  Barrier,
  Rotate,
  And,
  Xor,
  /// (condition, if true, if false)
  Select,
  Xor3,
  Majority,
};

struct Gate {
  GateKind kind = GateKind::False;
  /// Unused ones are false.
  std::array<Bit, 3> inputs;
  /// The word-graph node that this gate helps to compute.
  NodeId node = kNoNode;
  uint32_t position = 0;

  std::span<const Bit> operands() const { return {inputs.begin(), std::ranges::find(inputs, Bit{})}; }
};

struct GateOptions {
  bool shares_gates = true;
  /// Whether a three-input parity or majority costs no more than a two-input gate.
  bool has_wide_gates = true;
};

/// No gate that it makes has a constant input, or one gate's output twice.
class GateBuilder {
 public:
  GateBuilder(const Graph& graph, GateOptions options) : graph_(graph), options_(options), gates_(1) {}

  void begin(NodeId node) { node_ = node; }
  Bit source(uint32_t position) { return append({GateKind::Source, {}, node_, position}); }
  Bit barrier() { return append({GateKind::Barrier, {}, node_}); }
  Bit rotate(Bit a) { return a.is_constant() ? a : append({GateKind::Rotate, {a}, node_}); }

  Bit both(Bit a, Bit b);
  Bit either(Bit a, Bit b) { return ~both(~a, ~b); }
  Bit parity(Bit a, Bit b);
  Bit select(Bit condition, Bit yes, Bit no);
  Bit majority(Bit a, Bit b, Bit c);
  /// The sum and the carry.
  std::pair<Bit, Bit> full_adder(Bit a, Bit b, Bit c);

  std::vector<Gate> take() { return std::move(gates_); }

 private:
  Bit append(const Gate& gate);
  Bit logic(GateKind kind, std::array<Bit, 3> inputs);

  const Graph& graph_;
  GateOptions options_;
  std::vector<Gate> gates_;
  NodeId node_ = kNoNode;
  std::unordered_map<std::array<uint32_t, 4>, Bit, HashBytes> shared_;
};

}  // namespace t2
