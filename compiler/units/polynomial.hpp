// Polynomials modulo a prime: finding one, and evaluating it on an encrypted value.
#pragma once

#include "compiler/graph/graph.hpp"

namespace t2 {

/// The coefficients, lowest first, of the polynomial that takes `values` at first, first + 1, and so on.
std::vector<uint64_t> interpolate(int64_t first, std::vector<uint64_t> values, uint64_t prime);

/// Paterson-Stockmeyer: about 2 sqrt(n) products for n coefficients; depth log2(n), rounded up.
NodeId evaluate_polynomial(Graph& graph, const std::vector<uint64_t>& coefficients, NodeId x, Location where);

}  // namespace t2
