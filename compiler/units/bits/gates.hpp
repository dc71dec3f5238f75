// Boolean circuits, and the builder through which every functional unit on words makes its gates.
#pragma once

#include <unordered_set>

#include "compiler/ir/word/graph.hpp"
#include "compiler/settings/unit_choice.hpp"
#include "compiler/units/bits/local_function.hpp"

namespace t2 {

/// A gate's output or its inverse, which costs nothing.
struct Bit {
  uint32_t code = 0;

  static Bit constant(bool value) { return {value ? 1U : 0U}; }
  static Bit of(uint32_t gate, bool inverted = false) { return {2 * gate + (inverted ? 1U : 0U)}; }
  uint32_t gate() const { return code / 2; }
  bool inverted() const { return code % 2 == 1; }
  bool is_constant() const { return gate() == 0; }
  Bit operator~() const { return {code ^ 1U}; }
  Bit flipped_if(bool flip) const { return flip ? ~*this : *this; }
  auto operator<=>(const Bit&) const = default;
};

/// The bits of a word, lowest first.
using Word = std::vector<Bit>;

enum class GateKind : uint8_t {
  /// Gate 0, which stands for false.
  False,
  /// Bit `position` of an input, of a constant that differs from lane to lane, or of a word made from residues.
  Source,
  Barrier,
  Rotate,
  /// The value a + b - c, where that is known to be 0 or 1. Only ring schemes have this gate.
  Sum,
  And,
  Xor,
  /// A selection, whose inputs are (condition, if true, if false).
  Select,
  Xor3,
  Majority,
  /// A weighted sum of bits. `position` indexes the circuit's counts.
  Count,
  /// Bit `position` of a count.
  CountBit,
};

struct Gate {
  GateKind kind = GateKind::False;
  /// Unused inputs are the constant false.
  std::array<Bit, 3> inputs;
  /// The word-graph node that this gate helps to compute.
  NodeId node = kNoNode;
  uint32_t position = 0;

  std::span<const Bit> operands() const { return {inputs.begin(), std::ranges::find(inputs, Bit{})}; }
  bool is_parity() const { return kind == GateKind::Xor || kind == GateKind::Xor3; }
};

struct WeightedBit {
  Bit bit;
  int weight = 1;
};
using Count = std::vector<WeightedBit>;

struct GateCircuit {
  /// Operands come before their users.
  std::vector<Gate> gates;
  std::vector<Count> counts;
  /// Whether a gate reaches an output or is timed.
  std::vector<bool> live;
  /// The word at each output of the word graph; empty for a residue.
  std::vector<Word> outputs;
  std::vector<Bit> timed;
  /// For each residue that reads a word, the bits that it reads.
  std::map<NodeId, Word> crossings;

  void mark_live();
  /// Visits each bit of the outputs and crossings. `visit` may change the bit unless `circuit` is const.
  template <typename Self, typename Visit>
  static void for_each_result(Self& circuit, Visit visit) {
    for (auto& word : circuit.outputs) std::ranges::for_each(word, visit);
    for (auto& [node, word] : circuit.crossings) std::ranges::for_each(word, visit);
  }
  template <typename Visit>
  void for_each_operand(const Gate& gate, Visit visit) const {
    std::ranges::for_each(gate.operands(), visit);
    if (gate.kind == GateKind::Count) std::ranges::for_each(counts[gate.position], visit, &WeightedBit::bit);
  }
};

/// What the target does cheaply, and so which gates the units use.
struct GateOptions {
  bool optimises = false;
  Carries carries = Carries::Ripple;
  Divider divider = Divider::Restoring;
  /// Whether a three-input parity or majority costs no more than a two-input gate.
  bool has_wide_gates = false;
  bool has_selection = true;
  bool has_free_parity = false;
  /// Whether the lesser and the greater of two words are found from the top bit down. Only ring schemes do so.
  bool orders_from_top = false;
  /// The largest count that one step turns into bits. A full adder counts to 3.
  int largest_count = 3;
  /// The noise that a count may gather, as docs/boolean.md measures it.
  int count_variance = 0;
};

/// Builds a circuit in which no logic gate has a constant input, or reads one gate's output twice.
class GateBuilder {
 public:
  GateBuilder(const Graph& graph, GateOptions options);

  const GateOptions& options() const { return options_; }
  void begin(NodeId node) { node_ = node; }
  Bit source(uint32_t position) { return append({GateKind::Source, {}, node_, position}); }
  Bit barrier() { return append({GateKind::Barrier, {}, node_}); }
  Bit rotate(Bit a) { return a.is_constant() ? a : append({GateKind::Rotate, {a}, node_}); }

  Bit both(Bit a, Bit b);
  Bit either(Bit a, Bit b) { return ~both(~a, ~b); }
  Bit parity(Bit a, Bit b);
  Bit select(Bit condition, Bit yes, Bit no);
  Bit majority(Bit a, Bit b, Bit c);
  /// Returns a + b - c, which the caller knows to be 0 or 1. On a ring scheme it takes no product.
  Bit sum(Bit a, Bit b, Bit c = {});
  /// Returns the sum and the carry. The input `c` has the shortest path to them.
  std::pair<Bit, Bit> full_adder(Bit a, Bit b, Bit c);
  /// Returns the lowest `width` bits of the sum of `terms`, whose weights are powers of two.
  Word count(Count terms, size_t width);

  /// Returns the length of the longest chain of gates that ends in `a`. Free gates do not count.
  uint32_t depth(Bit a) const { return depths_[a.gate()]; }
  /// A guess at the noise that a bit will carry, relative to one bootstrap's.
  int likely_variance(Bit a) const;

  GateCircuit take() { return std::move(circuit_); }

 private:
  /// Compares gates by their local functions, up to inversion.
  struct SameFunction {
    const std::vector<LocalFunction>* functions;
    size_t operator()(uint32_t gate) const;
    bool operator()(uint32_t a, uint32_t b) const;
  };

  Bit append(const Gate& gate);
  Bit logic(GateKind kind, std::array<Bit, 3> inputs);
  /// Appends `gate`, unless an earlier or a simpler gate computes the same function.
  Bit simplest(const Gate& gate, LocalFunction function);

  const Graph& graph_;
  GateOptions options_;
  GateCircuit circuit_;
  NodeId node_ = kNoNode;
  std::vector<uint32_t> depths_;
  std::vector<LocalFunction> functions_;
  std::unordered_set<uint32_t, SameFunction, SameFunction> known_;
};

}  // namespace t2
