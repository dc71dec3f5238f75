#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// Lowers the gates to sums, products and selections of 0 and 1, beside the graph's residues. Each bit of an output
/// word becomes an output. Modulo 2 a parity is a sum; under any other modulus it is a square.
Graph gates_to_arithmetic(const Graph& words, const GateCircuit& circuit, const GateOptions& options, uint64_t modulus);

}  // namespace t2
