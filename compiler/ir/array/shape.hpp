// The lengths of an array's axes. Elements are stored in row-major order.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/support/source.hpp"

namespace t2 {

using Shape = std::vector<size_t>;

size_t count_elements(std::span<const size_t> shape);

/// Gives "2 x 3" for a matrix, and "3" for a list.
std::string shape_text(std::span<const size_t> shape);

/// Steps `indices` to the next element in row-major order. After the last element they are all zero again.
void step_indices(std::span<size_t> indices, std::span<const size_t> shape);

/// Returns `lengths` as a shape with as many elements as `from`. One length may be -1, which takes what is left.
Shape reshaped(const Shape& from, std::span<const int64_t> lengths, Location where);

}  // namespace t2
