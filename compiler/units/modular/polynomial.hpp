// Functions of one encrypted value modulo a prime, as polynomials (Iliashenko and Zucca).
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// In x - centre, lowest coefficient first.
struct Polynomial {
  uint64_t centre = 0;
  std::vector<uint64_t> coefficients;
};

/// One that takes `values` at first, first + 1, and so on. If they are even or odd about a point near their middle,
/// but for a straight line, then half of its coefficients are zero.
Polynomial interpolate(int64_t first, const std::vector<uint64_t>& values, uint64_t prime);

/// Paterson-Stockmeyer: about 2 sqrt(n) products for n coefficients that are not zero; depth log2(degree), rounded up.
NodeId evaluate_polynomial(Graph& graph, const Polynomial& polynomial, NodeId x, Location where);

/// 1 - x^(p-1), by Fermat's little theorem; depth log2(p).
NodeId fermat_is_zero(Graph& graph, NodeId x, Location where);

}  // namespace t2
