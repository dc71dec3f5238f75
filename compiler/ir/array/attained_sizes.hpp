// Sizes that the outputs of a graph of reals really reach, to which --precision is relative. No secret is read.
#pragma once

#include "compiler/ir/array/graph.hpp"

namespace t2 {

/// Tries a few fixed inputs. The sizes are like those of ordinary inputs.
std::vector<long double> attained_sizes(const ArrayGraph& graph);
/// Also climbs from corner to corner of the inputs' ranges, along the gradients of a few outputs. In a network these
/// sizes are far nearer to the largest possible ones.
std::vector<long double> climbed_sizes(const ArrayGraph& graph);

}  // namespace t2
