#include "compiler/ir/array/shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace t2 {

size_t count_elements(std::span<const size_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
}

std::string shape_text(std::span<const size_t> shape) { return fmt::format("{}", fmt::join(shape, " x ")); }

void step_indices(std::span<size_t> indices, std::span<const size_t> shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++indices[axis] < shape[axis]) return;
    indices[axis] = 0;
  }
}

Shape reshaped(const Shape& from, std::span<const int64_t> lengths, Location where) {
  if (std::ranges::min(lengths) < -1 || std::ranges::count(lengths, -1) > 1)
    throw CompileError(where, "a length cannot be negative, except for one -1, which takes what is left");

  size_t given = 1;
  bool overflows = false;
  for (const int64_t length : lengths) {
    if (length != -1 && __builtin_mul_overflow(given, length, &given)) overflows = true;
  }
  const size_t count = count_elements(from);
  const bool has_open_length = std::ranges::count(lengths, -1) > 0;
  if (overflows || (has_open_length ? given == 0 || count % given != 0 : given != count)) {
    throw CompileError(where, fmt::format("shape {} has {} element{}, which do not fill shape {}", shape_text(from),
                                          count, count == 1 ? "" : "s", fmt::join(lengths, " x ")));
  }
  Shape shape;
  for (const int64_t length : lengths) shape.push_back(length == -1 ? count / given : static_cast<size_t>(length));
  return shape;
}

}  // namespace t2
