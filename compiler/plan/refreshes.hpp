// Chooses which wires of a CKKS circuit to bootstrap. The circuit is cut at some depths, no further apart than the
// chain is long, and a wire that crosses a cut is bootstrapped:
//
//   depth   1 ... 8 | 9 ... 16 | 17 ...        The cuts are a shortest path, so they fall where few wires cross.
#pragma once

#include "compiler/plan/sensitivity.hpp"

namespace t2 {

struct Refreshes {
  /// By wire: how many cuts lie before it, and whether users past the next cut take a bootstrapped copy.
  std::vector<uint32_t> segments;
  std::vector<bool> is_refreshed;
};

/// `levels` may be used between two bootstraps. Each costs 1, and `price_of_error` times its wire's size and influence.
Refreshes place_refreshes(const Circuit& circuit, const Sensitivity& sensitivity, uint32_t levels,
                          double price_of_error);

}  // namespace t2
