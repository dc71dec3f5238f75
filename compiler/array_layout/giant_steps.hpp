// Splits the rotation of each diagonal into a baby step on the source, and a giant step on a sum of products.
#pragma once

#include <cstdint>
#include <vector>

namespace t2 {

struct StepSplit {
  int32_t stride = 1;
  /// Baby steps run from here for one stride.
  int32_t least = 0;
  /// How many steps of each kind are not zero.
  size_t babies = 0;
  size_t giants = 0;

  int32_t baby(int32_t steps) const { return ((steps - least) % stride + stride) % stride + least; }
};

/// Returns the cheapest split of some distinct diagonals, given the price of each kind of step. The stride is a power
/// of two for a dense matrix, and an image's width for a stencil.
StepSplit split_steps(std::vector<int32_t> diagonals, double baby_price, double giant_price);

}  // namespace t2
