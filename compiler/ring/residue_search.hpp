// Integers too wide for one plaintext modulus. The program runs once modulo each of several primes, each with its own
// keys, and the client joins the results by the Chinese remainder theorem.
#pragma once

#include "compiler/plan/lowered.hpp"
#include "compiler/ring/task.hpp"

namespace t2 {

/// Whether a graph of exact integers has a value that no plaintext modulus of the library holds.
bool needs_residues(const Graph& graph, const RingCapabilities& library);

/// Returns the cheapest split that it finds. Throws a CompileError if the integers are too wide, or no split fits.
ResiduePlans lower_to_residues(const Graph& graph, Scheme scheme, RingCapabilities library, const Options& options);

}  // namespace t2
