// Where an array's elements lie, and the rotation that takes a slot of one layout to a slot of another.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace t2 {

/// A ciphertext's slots. Rotations keep to each row, so the bit of a slot's number that names its row is special.
struct Geometry {
  uint32_t row_length = 1;
  uint32_t rows = 1;

  uint32_t slots() const { return row_length * rows; }
  uint32_t bits() const { return static_cast<uint32_t>(std::countr_zero(slots())); }
  /// This is 0 where there is one row.
  uint32_t row_bit() const { return slots() - row_length; }
  uint32_t ciphertext_of(uint32_t place) const { return place >> bits(); }
  uint32_t slot_of(uint32_t place) const { return place & (slots() - 1); }
  uint32_t moved(uint32_t slot, int32_t steps) const {
    return (slot & row_bit()) | ((slot + static_cast<uint32_t>(steps)) & (row_length - 1));
  }
};

/// The place of an element that is always zero.
constexpr uint32_t kNowhere = UINT32_MAX;

/// Sets of a slot number's bits are masks. Slots that hold no element may hold anything.
struct ArrayLayout {
  /// By element, its ciphertext times the number of slots, plus its slot.
  std::vector<uint32_t> places;
  /// The bits that are set in some element's slot.
  uint32_t used = 0;
  /// The bits along which the contents repeat. None of them is used.
  uint32_t copies = 0;
  uint32_t ciphertexts = 0;

  /// Sets `used` and `ciphertexts` from the places.
  void measure(Geometry geometry);
};

using SharedLayout = std::shared_ptr<const ArrayLayout>;

/// What each slot of one ciphertext must hold: an element, or one of these two.
using Wanted = std::vector<int32_t>;
constexpr int32_t kZero = -1;
constexpr int32_t kAnything = -2;

/// Routes the products of a linear map, result = fold(sum of diagonal * rotate(source)). A fold adds the slots that
/// differ in one bit. Folded bits and the source's copies need no rotation, so each halves the number of diagonals.
class Router {
 public:
  struct Route {
    /// The rotation to the left, which names the diagonal.
    int32_t steps;
    /// The slot in which the product is made.
    uint32_t slot;
  };

  /// Steps wrap around a period. They are those nearest to zero, or with `only_forward` those from zero up.
  Router(Geometry geometry, uint32_t source_copies, uint32_t folds, bool only_forward);

  uint32_t period() const { return period_; }
  /// Returns nothing if the source would have to change rows.
  std::optional<Route> route(uint32_t to, uint32_t from) const {
    if (((to ^ from) & row_bit_ & ~copies_) != 0) return std::nullopt;
    const uint32_t slot = to | (from & folds_ & ~copies_);
    const uint32_t low = period_ - 1;
    const auto steps = static_cast<int32_t>((from | (slot & copies_)) & low) - static_cast<int32_t>(slot & low);
    const int32_t carry = steps < least_ ? 1 : (steps >= least_ + static_cast<int32_t>(period_) ? -1 : 0);
    if (carry == 0) return Route{steps, slot};
    return Route{steps + carry * static_cast<int32_t>(period_), absorb(slot, carry)};
  }

 private:
  /// Changes a slot's folded bits so that the carry out of the period leads to a copy of the same element.
  uint32_t absorb(uint32_t slot, int32_t carry) const;

  uint32_t row_length_;
  uint32_t row_bit_;
  uint32_t copies_;
  uint32_t folds_;
  /// Every bit of a row from this one up is folded, or a copy.
  uint32_t period_;
  int32_t least_;
};

/// Returns the copies that a map leaves in its result: the top bits of a row that were folded or were copies already.
uint32_t copies_after(Geometry geometry, uint32_t source_copies, uint32_t folds, uint32_t used);
/// Returns the folds that a map needs to fill a result's copies.
uint32_t folds_for_copies(Geometry geometry, uint32_t source_copies, uint32_t result_copies);

}  // namespace t2
