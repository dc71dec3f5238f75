#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// The gates as sums, products and selections of 0 and 1, beside the graph's residues, with one output for each bit of
/// each word. Modulo 2 a parity is a sum; under any other modulus it is a square.
Graph gates_to_arithmetic(const Graph& words, const GateCircuit& circuit, const GateOptions& options, uint64_t modulus);

}  // namespace t2
