// Any function of one encrypted value modulo a prime, given as the list of its results.
#pragma once

#include "compiler/units/modular/polynomial.hpp"

namespace t2 {

using Table = std::vector<uint64_t>;

class Tables {
 public:
  explicit Tables(Graph& graph) : graph_(graph) {}

  /// Returns table[x - first], by one polynomial or by Fermat's test for each entry that differs from the commonest,
  /// whichever takes fewer products.
  NodeId look_up(NodeId x, int64_t first, const Table& table, Location where);

 private:
  Graph& graph_;
  std::map<std::pair<int64_t, Table>, Polynomial> polynomials_;
};

}  // namespace t2
