#include "compiler/ir/array/loop_nest.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace t2 {
namespace {

AffineIndex counter_of(size_t loop) { return {{{loop}}}; }

/// Returns the shape that both stretch to, when their last axes are aligned.
std::optional<Shape> stretched(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return stretched(b, a);
  Shape both = a;
  for (size_t axis = 0; axis < b.size(); ++axis) {
    size_t& length = both[a.size() - b.size() + axis];
    if (length == 1) length = b[axis];
    if (b[axis] != 1 && b[axis] != length) return std::nullopt;
  }
  return both;
}

/// Indexes `shape` by the last of the first `loops` loops. An axis of length 1 is repeated.
std::vector<AffineIndex> stretching(const Shape& shape, size_t loops) {
  std::vector<AffineIndex> indices;
  indices.reserve(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    indices.push_back(shape[axis] == 1 ? AffineIndex{} : counter_of(loops - shape.size() + axis));
  return indices;
}

Shape all_but_last(const Shape& shape, size_t count) {
  return {shape.begin(), shape.end() - static_cast<std::ptrdiff_t>(std::min(count, shape.size()))};
}

}  // namespace

std::optional<size_t> Access::position(std::span<const size_t> counters) const {
  size_t position = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    size_t index = 0;
    for (const auto [loop, stride] : indices[axis].terms) index += counters[loop] * stride;
    if (index < indices[axis].padding || index - indices[axis].padding >= shape[axis]) return std::nullopt;
    position = position * shape[axis] + index - indices[axis].padding;
  }
  return position;
}

LoopNest broadcast(std::span<const Shape> shapes, Location where) {
  LoopNest nest;
  for (const Shape& shape : shapes) {
    for (const Shape& other : shapes) {
      if (stretched(shape, other)) continue;
      throw CompileError(where,
                         fmt::format("shapes {} and {} do not fit together", shape_text(shape), shape_text(other)),
                         "from the last axis backwards, their lengths must be equal, or one of them 1");
    }
    nest.kept = *stretched(nest.kept, shape);
  }
  for (const Shape& shape : shapes) nest.operands.push_back({shape, stretching(shape, nest.kept.size())});
  return nest;
}

LoopNest matrix_product(const Shape& a, const Shape& b, Location where) {
  const bool has_rows = a.size() > 1;
  const bool has_columns = b.size() > 1;
  const auto refuse = [&](const std::string& note) {
    return CompileError(where, fmt::format("'matmul' cannot multiply shapes {} and {}", shape_text(a), shape_text(b)),
                        note);
  };
  if (a.back() != b[b.size() - (has_columns ? 2 : 1)]) {
    const bool transposed_a_fits = a.size() == 2 && b.size() <= 2 && a[0] == b[0];
    const bool transposed_b_fits = b.size() == 2 && a.back() == b[1];
    throw refuse(
        transposed_a_fits || transposed_b_fits
            ? fmt::format("they would fit with transpose() around the {}", transposed_b_fits ? "second" : "first")
            : "each row of the first must be as long as each column of the second");
  }
  const std::optional<Shape> batch = stretched(all_but_last(a, 2), all_but_last(b, 2));
  if (!batch) throw refuse("the axes before the last two must be equal, or one of them 1");

  LoopNest nest{*batch, {a.back()}};
  Access left{a, stretching(all_but_last(a, 2), batch->size())};
  Access right{b, stretching(all_but_last(b, 2), batch->size())};
  if (has_rows) {
    left.indices.push_back(counter_of(nest.kept.size()));
    nest.kept.push_back(a[a.size() - 2]);
  }
  if (has_columns) nest.kept.push_back(b.back());
  left.indices.push_back(counter_of(nest.kept.size()));
  right.indices.push_back(counter_of(nest.kept.size()));
  if (has_columns) right.indices.push_back(counter_of(nest.kept.size() - 1));
  nest.operands = {left, right};
  return nest;
}

LoopNest transposition(const Shape& a) {
  Access access{a};
  for (size_t axis = 0; axis < a.size(); ++axis) access.indices.push_back(counter_of(a.size() - 1 - axis));
  return {{a.rbegin(), a.rend()}, {}, {access}};
}

LoopNest sum_along(const Shape& a, std::optional<int64_t> axis, Location where) {
  if (!axis) return {{}, a, {{a, stretching(a, a.size())}}};
  const auto rank = std::ssize(a);
  if (*axis < -rank || *axis >= rank) {
    throw CompileError(where, fmt::format("shape {} has no axis {}", shape_text(a), *axis),
                       fmt::format("axes count from 0 to {}, or back from -1", rank - 1));
  }
  const auto summed = static_cast<size_t>((*axis + rank) % rank);
  LoopNest nest{{}, {a[summed]}, {{a}}};
  for (size_t i = 0; i < a.size(); ++i) {
    nest.operands[0].indices.push_back(counter_of(i == summed ? a.size() - 1 : nest.kept.size()));
    if (i != summed) nest.kept.push_back(a[i]);
  }
  return nest;
}

LoopNest convolution(const Shape& image, const Shape& kernels, size_t stride, size_t padding, Location where) {
  const auto refuse = [&](const std::string& note) {
    return CompileError(where,
                        fmt::format("'conv2d' cannot apply kernels of shape {} to an image of shape {}",
                                    shape_text(kernels), shape_text(image)),
                        note);
  };
  const Shape batch = all_but_last(image, 3);
  if (image[batch.size()] != kernels[1])
    throw refuse("the image is [C][H][W] and the kernels are [O][C][KH][KW], with the same C");

  const size_t output_channel = batch.size();
  const size_t input_channel = batch.size() + 3;
  LoopNest nest{batch, {kernels.begin() + 1, kernels.end()}};
  Access pixels{image, stretching(batch, batch.size())};
  Access weights{kernels, {counter_of(output_channel), counter_of(input_channel)}};
  nest.kept.push_back(kernels[0]);
  pixels.indices.push_back(counter_of(input_channel));
  for (const size_t axis : {1U, 2U}) {
    const size_t padded = image[batch.size() + axis] + 2 * padding;
    if (kernels[1 + axis] > padded) throw refuse("a kernel is larger than the image with its padding");
    nest.kept.push_back((padded - kernels[1 + axis]) / stride + 1);
    pixels.indices.push_back({{{output_channel + axis, stride}, {input_channel + axis}}, padding});
    weights.indices.push_back(counter_of(input_channel + axis));
  }
  nest.operands = {pixels, weights};
  return nest;
}

LoopNest window_sums(const Shape& image, size_t side, Location where) {
  const Shape outer = all_but_last(image, 2);
  LoopNest nest{outer, {side, side}, {{image, stretching(outer, outer.size())}}};
  for (size_t axis = outer.size(); axis < image.size(); ++axis) {
    if (side > image[axis]) {
      throw CompileError(where,
                         fmt::format("a window of {0} x {0} does not fit in shape {1}", side, shape_text(image)));
    }
    nest.kept.push_back(image[axis] / side);
    nest.operands[0].indices.push_back({{{axis, side}, {axis + 2}}});
  }
  return nest;
}

}  // namespace t2
