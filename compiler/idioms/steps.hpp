// The rewritings of `idiomatic_forms`. Between them, logic is written as the order of truths: see algebra.hpp.
#pragma once

#include <optional>

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Turns a run of `if (x == k) r = y`, with a different k each time, into a sum of which one term at most is not zero.
/// Returns nothing if the graph has no such run.
std::optional<Graph> join_exclusive_cases(const Graph& graph);

struct Lifted {
  Graph graph;
  /// Whether anything became cheaper, and did not only change its form.
  bool gains = false;
};

/// Moves each selection off its accumulator, and onto what is accumulated:
///
///   c ? s + x : s       becomes   s + (c ? x : 0)
///   x > m ? x : m       becomes   max(m, x)
///   h[i] = h[i] + x     becomes   h[j] + (i == j ? x : 0), for each j
///
/// With `splits_indices`, a long array of words is read one digit of its index at a time, for fewer gates in more
/// depth.
Lifted lift_selections(const Graph& graph, bool splits_indices);

/// Regroups each chain of minima or maxima as a tree, with the positions and other values that its comparisons select.
/// Returns nothing unless the graph becomes shallower.
std::optional<Graph> hold_tournaments(const Graph& graph, bool favours_depth);

// These two replace chains of exact integers by counts, which pack into slots far better than a tree that carries
// positions. Each returns nothing if the graph has no such chain.

/// A flag is set once its count of hits is not zero.
std::optional<Graph> count_flags(const Graph& graph);

/// All pairs of rivals are compared at once, and the one with no defeat wins. Nothing is returned for too many pairs.
std::optional<Graph> count_defeats(const Graph& graph);

/// Has the client send each exact integer input that serves as an index in one-hot form, in place of its tests.
Graph send_indices_one_hot(const Graph& graph);

}  // namespace t2
