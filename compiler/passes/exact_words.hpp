// The passes behind `-w exact`. The front end gives every EncInt the type `kExactWord`, in which nothing wraps.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Gives a selection whose condition can be other than 0 or 1 the meaning that it has in `int`: c*x + (1-c)*y.
Graph weigh_wide_conditions(const Graph& graph);

/// Gives each exact word the bits that its range needs, and refuses one that needs more than `limit`. The outputs come
/// in consecutive groups of the sizes `groups`, and those of a group get one type.
Graph size_exact_words(const Graph& graph, std::span<const size_t> groups, const Limit& limit);

}  // namespace t2
