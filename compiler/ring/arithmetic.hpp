#pragma once

#include "compiler/ir/word/graph.hpp"
#include "compiler/settings/unit_choice.hpp"

namespace t2 {

/// A program in sums, products and rotations alone.
struct ArithmeticGraph {
  explicit ArithmeticGraph(Graph arithmetic);

  Graph graph;
  uint32_t depth = 0;
  size_t products = 0;
};

/// Returns the program's arithmetic graphs modulo `modulus`, or in reals if that is 0. With `optimises` there is a
/// variant for each way to trade products for depth, and the deepest comes first.
std::vector<ArithmeticGraph> arithmetic_variants(const Graph& graph, uint64_t modulus, bool optimises,
                                                 UnitChoice units);

}  // namespace t2
