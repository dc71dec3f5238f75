// Multiplies the slots of a ciphertext by a public matrix, using Halevi and Shoup's diagonals in baby and giant steps.
#pragma once

#include "compiler/layout/packs.hpp"
#include "compiler/layout/wire_sum.hpp"

namespace t2 {

/// Slot `to` gains `weight` times slot `from`.
struct MatrixEntry {
  size_t to = 0;
  size_t from = 0;
  Weight weight = 1;
};

/// The diagonal of an entry, between layouts that repeat with these periods.
int64_t diagonal_of(const MatrixEntry& entry, size_t to_period, size_t from_period);

/// Counts the diagonals on which the entries lie.
size_t count_diagonals(std::span<const MatrixEntry> entries, size_t to_period, size_t from_period);

/// `source` has one row, laid out as `contents`. With d diagonals in use, this takes d plaintext products and about
/// 2 sqrt(d) rotations. The result has the longer of the two periods; folding it to `period` finishes the product.
WireId multiply_by_diagonals(RingBuilder& builder, const Weights& weights, WireId source, const Pack& contents,
                             std::span<const MatrixEntry> entries, size_t period);

}  // namespace t2
