// Runs an array graph in the clear: on secrets, on probes, and on ranges.
#pragma once

#include <functional>
#include "compiler/ir/array/graph.hpp"

namespace t2 {

/// Returns the value of each output. Integer results must fit in 64 bits.
std::vector<Number> interpret(const ArrayGraph& graph, const std::vector<Number>& secrets);

/// Returns every element of a graph of reals. `fraction` takes an input's number and an element, and says how far
/// through its range that lies. A value that breaks an assumption is held to it.
std::vector<std::vector<double>> probe(const ArrayGraph& graph, const std::function<double(size_t, size_t)>& fraction);

/// Returns the least and the greatest element of each node, for each of several lists of secrets. An element that no
/// term makes is left out.
std::vector<std::vector<Bounds>> reached_ranges(const ArrayGraph& graph, std::span<const std::vector<double>> samples);

/// These two return every element of a graph: its value in a graph of reals, and its range for all inputs in range.
std::vector<std::vector<double>> element_values(const ArrayGraph& graph, const std::vector<Number>& secrets);
std::vector<std::vector<Bounds>> element_ranges(const ArrayGraph& graph);

/// Returns, for each node, the range of its elements for all inputs in range.
std::vector<Bounds> proven_ranges(const ArrayGraph& graph);

/// Returns, for each node, a bound on the size of its elements for all inputs in range.
std::vector<double> largest_sizes(const ArrayGraph& graph);

/// Returns the most by which an error in each node that takes a level can grow on its way to an output, in total.
double error_growth(const ArrayGraph& graph);

/// Whether the weights that meet in any element have a total size below 2^53, so that doubles add them exactly.
bool has_exact_weights(const ArrayGraph& graph);

}  // namespace t2
