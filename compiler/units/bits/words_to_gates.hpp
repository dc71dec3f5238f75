#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// Applies a functional unit to each word of a graph that has no `sum_lanes`. To optimise, the graph must be
/// simplified, and hold nothing timed.
GateCircuit words_to_gates(const Graph& graph, GateOptions options);

/// Whether some node is the lesser or the greater of two words.
bool has_extremes(const Graph& graph);

/// Rebuilds each parity of parities as a balanced tree over its operands, where that is shallower. The circuit's
/// parities must have two inputs.
GateCircuit balance_parities(const GateCircuit& circuit);

}  // namespace t2
