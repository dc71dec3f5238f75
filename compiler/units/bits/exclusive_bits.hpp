// Finds gates that are the sum of two bits that are never both true, as in a look-up by `index == i`.
#pragma once

#include <unordered_map>

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// The gate's output, or its inverse, is `(first & factor) + second`.
struct ExclusiveSum {
  Bit first;
  Bit second;
  Bit factor = Bit::constant(true);
  bool inverted = false;
};

/// Returns the exclusive sums, keyed by gate. It may miss some, since it only looks for conjunctions that hold a bit
/// and its inverse.
std::unordered_map<uint32_t, ExclusiveSum> find_exclusive_sums(const GateCircuit& circuit);

}  // namespace t2
