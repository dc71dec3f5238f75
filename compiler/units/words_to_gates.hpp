#pragma once

#include "compiler/units/gates.hpp"

namespace t2 {

struct GateCircuit {
  /// Operands come before their users.
  std::vector<Gate> gates;
  /// Whether a gate reaches a tap or is timed.
  std::vector<bool> live;
  /// The word at each tap of the word graph.
  std::vector<Word> taps;
  std::vector<Bit> timed;
};

/// Applies a functional unit to each node of a word graph that has no `sum_lanes`. When gates are shared, bits that
/// an input's declared range keeps at zero become constants.
GateCircuit words_to_gates(const Graph& graph, GateOptions options);

/// The gates as arithmetic on 0 and 1, with one tap for each bit of each word. Modulo 2 a parity is a sum; under any
/// other modulus it is a square.
Graph gates_to_arithmetic(const Graph& words, const GateCircuit& circuit, bool modulo_two);

}  // namespace t2
