// Passes from one word graph to another with the same outputs.
#pragma once

#include "compiler/curves/afresh.hpp"
#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns, for each node, whether it reaches an output or is timed.
std::vector<bool> find_live(const Graph& graph);

/// Keeps only what reaches an output or is timed.
Graph prune(const Graph& graph);

/// Evaluates operations on constants and removes rotations that move nothing. Lowering relies on both.
Graph fold_constants(const Graph& graph);

/// Folds constants, shares equal computations, and applies identities such as x * 1 = x and x - x = 0.
Graph simplify(const Graph& graph);

/// Runs `simplify` when optimising, and otherwise `fold_constants`.
Graph tidy(const Graph& graph, bool optimises);

/// In a graph of sums, products and selections, regroups each chain of dependent steps as a tree, where that is
/// shallower: long products, Horner's rule, a run of selections. It may take more products.
Graph balance_chains(const Graph& graph);

/// In a graph of reals, rewrites comparisons, extremes and selections as functions, sums and products.
Graph spell_comparisons(const Graph& graph);

/// Narrows the ranges that plain intervals overstate: those of functions of one value, and of sums whose terms cancel.
/// The graph must have been simplified.
Graph tighten_ranges(const Graph& graph);

/// In a graph of reals, evaluates polynomials in one value afresh. Returns nothing if that saves no level.
std::optional<Graph> revise_polynomials(const Graph& graph, Aim aim);

/// In a graph of reals, turns each long linear recurrence, such as a filter, into one weighted sum for each value that
/// is read from it. Returns nothing if there is none, or if the sums would be too long.
std::optional<Graph> solve_recurrences(const Graph& graph);

/// Replaces each `sum_lanes` by about log2(lanes) rotations and additions.
Graph expand_lane_sums(const Graph& graph);

/// Gives each lane that reaches an output its own node, for targets with one slot. The result has no lanes.
Graph separate_lanes(const Graph& graph);

}  // namespace t2
