// Tries each form that a program can take on a ring scheme, and keeps the cheapest that fits.
#pragma once

#include <set>

#include "compiler/ir/word/graph.hpp"
#include "compiler/layout/allowance.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

/// What the searches for one program share.
struct SearchState {
  explicit SearchState(const Options& options) : budget(options.limits.search.most) {}

  SearchBudget budget;
  /// The cost of the best plan that an earlier search found.
  double ceiling = HUGE_VAL;
  /// The layouts that were given up because the budget ran out.
  std::set<std::string_view> untried;
};

/// Empty if nothing beats the state's ceiling. Throws CompileError, with what ran out, if no form fits. A modulus that
/// it derives is at least `least_modulus`.
std::optional<Lowered> lower_to_ring(const Graph& graph, Scheme scheme, const RingCapabilities& capabilities,
                                     const std::vector<long double>& tolerances, const Options& options,
                                     SearchState& state, uint64_t least_modulus = 2);

}  // namespace t2
