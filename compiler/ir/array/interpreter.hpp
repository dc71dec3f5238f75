// Runs an array graph in the clear: on secrets, on probes, and on ranges.
#pragma once

#include "compiler/ir/array/graph.hpp"

namespace t2 {

/// Returns the value of each output. Integer results must fit in 64 bits.
std::vector<Number> interpret(const ArrayGraph& graph, const std::vector<Number>& secrets);

/// Returns, for each output of a graph of reals, the largest size that it reaches on the probes.
std::vector<long double> attained_sizes(const ArrayGraph& graph);

/// Returns, for each node, a bound on the size of its elements for all inputs in range.
std::vector<double> largest_sizes(const ArrayGraph& graph);

/// Returns the most by which an error in each node that takes a level can grow on its way to an output, in total.
double error_growth(const ArrayGraph& graph);

/// Whether the weights that meet in any element have a total size below 2^53, so that doubles add them exactly.
bool has_exact_weights(const ArrayGraph& graph);

}  // namespace t2
