// A product of two secret matrices, after Jiang, Kim, Lauter and Song (2018). With both operands skewed,
//
//   slot (i, j) holds a[i][i + j] and b[i + j][j],
//
// each step moves a by one column and b by one row, and adds one term to every result. The rows and columns run on past
// the result's edges, so that a step is one rotation and needs no mask. Spare slots take further steps side by side.
#pragma once

#include <algorithm>
#include <array>

#include "compiler/array_layout/array_layout.hpp"
#include "compiler/ir/array/graph.hpp"

namespace t2 {

class SkewedProduct {
 public:
  /// Returns the ways to tile a product node, or none if it is no product of matrices.
  static std::vector<SkewedProduct> propose(const ArrayNode& node, Geometry geometry);

  uint32_t ciphertexts() const { return static_cast<uint32_t>(tiles_[0] * tiles_[1] * tiles_[2]); }
  /// Each ciphertext of the result takes this many rounds, each with operands of its own.
  size_t rounds() const { return (steps_ + reach_ - 1) / reach_; }
  size_t steps_in(size_t round) const { return std::min(reach_, steps_ - round * reach_); }
  /// Returns the rotation of an operand for each step.
  int32_t stride(size_t read) const { return read == 0 ? 1 : static_cast<int32_t>(width()); }
  uint32_t folds() const { return geometry_.slots() - static_cast<uint32_t>(geometry_.slots() / blocks_); }

  ArrayLayout result() const;
  Wanted operand(size_t read, size_t ciphertext, size_t round) const;

 private:
  /// The batch, the rows and the columns.
  using Index = std::array<size_t, 3>;

  SkewedProduct(const ArrayTerm& term, Geometry geometry) : term_(&term), geometry_(geometry) {}

  size_t width() const { return pads_ ? std::bit_ceil(tile_[2] + reach_ - 1) : tile_[2] + reach_ - 1; }
  size_t height() const { return tile_[1] + reach_ - 1; }
  /// Returns the site, which is also the result, at an index.
  size_t site(const Index& index) const { return sites_[0][index[0]] + sites_[1][index[1]] + sites_[2][index[2]]; }

  const ArrayTerm* term_;
  Geometry geometry_;
  /// Along each axis, what each index adds to the site.
  std::array<std::vector<size_t>, 3> sites_;
  /// The size of a tile, and their number.
  Index tile_{};
  Index tiles_{};
  size_t blocks_ = 1;
  size_t steps_ = 1;
  /// How many steps one pair of operands serves.
  size_t reach_ = 1;
  /// Whether rows are a power of two apart. An array moves cheaply between layouts whose rows are equally far apart.
  bool pads_ = false;
};

}  // namespace t2
