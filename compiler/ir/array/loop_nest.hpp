// An operation on whole arrays, as a nest of loops that reads each operand at affine indices. A matrix product is
//
//   kept {m, n}, summed {k}:  result[i0][i1] = sum over i2 of a[i0][i2] * b[i2][i1]
//
// Each function here that makes a nest throws CompileError, with the shapes, if they do not fit.
#pragma once

#include <optional>

#include "compiler/ir/array/shape.hpp"

namespace t2 {

/// An index into one axis: the sum of each term's loop counter times its stride, less the padding.
struct AffineIndex {
  struct Term {
    size_t loop;
    size_t stride = 1;
  };
  std::vector<Term> terms;
  size_t padding = 0;
};

/// How a nest reads one operand.
struct Access {
  Shape shape;
  std::vector<AffineIndex> indices;

  /// Returns the element's row-major position, or nothing if the counters point into the padding.
  std::optional<size_t> position(std::span<const size_t> counters) const;
};

struct LoopNest {
  /// The lengths of the outer loops, which are the result's shape.
  Shape kept;
  /// The lengths of the inner loops, over which each element of the result is summed. They are numbered after `kept`.
  Shape summed;
  std::vector<Access> operands;
};

/// These four follow NumPy. Without an axis, the sum is of all elements.
LoopNest broadcast(std::span<const Shape> shapes, Location where);
LoopNest matrix_product(const Shape& a, const Shape& b, Location where);
LoopNest transposition(const Shape& a);
LoopNest sum_along(const Shape& a, std::optional<int64_t> axis, Location where);

/// These two follow PyTorch. The last two axes of `image` are its height and width.
LoopNest convolution(const Shape& image, const Shape& kernels, size_t stride, size_t padding, Location where);
LoopNest window_sums(const Shape& image, size_t side, Location where);

}  // namespace t2
