// Functions of one encrypted value modulo a prime, as polynomials (Iliashenko and Zucca).
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// A polynomial in x - centre, with its lowest coefficient first.
struct Polynomial {
  uint64_t centre = 0;
  std::vector<uint64_t> coefficients;
};

/// Returns a polynomial that takes `values` at first, first + 1, and so on. If the values are even or odd about a point
/// near their middle, but for a straight line, then half of its coefficients are zero.
Polynomial interpolate(int64_t first, const std::vector<uint64_t>& values, uint64_t prime);

/// Evaluates by the Paterson-Stockmeyer method, which takes about 2 sqrt(n) products for n coefficients that are not
/// zero. The depth is log2(degree), rounded up.
NodeId evaluate_polynomial(Graph& graph, const Polynomial& polynomial, NodeId x, Location where);

/// Returns 1 - x^(p-1), which by Fermat's little theorem is 1 if x is zero and otherwise 0. The depth is log2(p).
NodeId fermat_is_zero(Graph& graph, NodeId x, Location where);

}  // namespace t2
