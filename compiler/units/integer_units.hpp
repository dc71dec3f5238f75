// The functional units on integers: comparison and selection as polynomials modulo a prime.
#pragma once

#include "compiler/graph/graph.hpp"

namespace t2 {

bool has_comparisons(const Graph& graph);

/// The least modulus under which no value, and no difference that is compared, wraps. Refuses, at the line that
/// first needs more than `most_bits`, with the bits that the whole program needs.
uint64_t least_exact_modulus(const Graph& graph, uint32_t most_bits);

/// The same program modulo `modulus`, in sums, products and rotations alone. The baseline units are Fermat's test for
/// equality and, for order, its sum over the negative differences (Gouert's dissertation, equation 3.1). With
/// `interpolates`, a comparison is the polynomial through the differences that can occur, where that is cheaper.
Graph apply_integer_units(const Graph& graph, uint64_t modulus, bool interpolates);

}  // namespace t2
