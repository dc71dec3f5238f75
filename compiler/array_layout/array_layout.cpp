#include "compiler/array_layout/array_layout.hpp"

#include <algorithm>

namespace t2 {

void ArrayLayout::measure(Geometry geometry) {
  used = ciphertexts = 0;
  for (const uint32_t place : places) {
    if (place == kNowhere) continue;
    used |= geometry.slot_of(place);
    ciphertexts = std::max(ciphertexts, geometry.ciphertext_of(place) + 1);
  }
}

Router::Router(Geometry geometry, uint32_t source_copies, uint32_t folds, bool only_forward)
    : row_length_(geometry.row_length),
      row_bit_(geometry.row_bit()),
      copies_(source_copies),
      folds_(folds),
      period_(1U << std::bit_width(~(source_copies | folds) & (row_length_ - 1))),
      least_(only_forward ? 0 : -static_cast<int32_t>((period_ - 1) / 2)) {}

uint32_t Router::absorb(uint32_t slot, int32_t carry) const {
  for (uint32_t bit = period_; bit < row_length_ && carry != 0; bit *= 2) {
    // Where the source has no copy, its bit is given, so the slot's own bit must change with the carry.
    if ((copies_ & bit) == 0) slot ^= bit;
    carry = (((slot & bit) != 0 ? 1 : 0) + carry) >> 1;
  }
  return slot;
}

uint32_t copies_after(Geometry geometry, uint32_t source_copies, uint32_t folds, uint32_t used) {
  uint32_t copies = source_copies & geometry.row_bit() & ~used;
  uint32_t bit = geometry.row_length / 2;
  for (; (bit & source_copies & ~folds & ~used) != 0; bit /= 2) copies |= bit;
  for (; (bit & folds) != 0; bit /= 2) copies |= bit;
  return copies;
}

uint32_t folds_for_copies(Geometry geometry, uint32_t source_copies, uint32_t result_copies) {
  const uint32_t in_row = result_copies & ~geometry.row_bit();
  return in_row & ((1U << std::bit_width(in_row & ~source_copies)) - 1);
}

}  // namespace t2
