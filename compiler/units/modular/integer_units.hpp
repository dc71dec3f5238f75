// The functional units on integers: comparison and selection as polynomials modulo a prime.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns the same program modulo `modulus`, in sums, products and rotations alone. Equality is Fermat's test, and
/// order is that test's sum over the negative differences (Gouert's dissertation, equation 3.1).
Graph apply_integer_units(const Graph& graph, uint64_t modulus, bool optimises = false);

/// Returns the same program modulo `modulus`, without comparisons. Whatever is computed from one value or one
/// difference, and compares on the way, becomes one polynomial through the values that can occur. With
/// `by_thresholds`, minima and maxima are found as thresholds.hpp says.
Graph tabulate_comparisons(const Graph& graph, uint64_t modulus, bool by_thresholds = false);

}  // namespace t2
