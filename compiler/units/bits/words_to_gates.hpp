#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// Applies a functional unit to each word of a graph that has no `sum_lanes`. To optimise, the graph must be
/// simplified, and hold nothing timed.
GateCircuit words_to_gates(const Graph& graph, GateOptions options);

/// Whether some node is the lesser or the greater of two words.
bool has_extremes(const Graph& graph);

/// Rebuilds each parity of parities as a balanced tree over its operands, where that is shallower. For two-input gates.
GateCircuit balance_parities(const GateCircuit& circuit);

/// The gates as sums, products and selections of 0 and 1, beside the graph's residues, with one output for each bit of
/// each word. Modulo 2 a parity is a sum; under any other modulus it is a square.
Graph gates_to_arithmetic(const Graph& words, const GateCircuit& circuit, const GateOptions& options, uint64_t modulus);

}  // namespace t2
