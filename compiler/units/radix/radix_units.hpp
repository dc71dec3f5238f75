// The functional units on words of digits, written once for both schemes. Costs are in bootstraps, for n digits.
#pragma once

#include "compiler/units/radix/digit_builder.hpp"

namespace t2::radix {

/// A word as digits, lowest first. The last digit holds only the bits that are left of the width.
struct Numeral {
  std::vector<Digit> digits;
  uint32_t width = 0;
};

/// A word before its carries have travelled: the terms of column i each count base^i.
using Columns = std::vector<Sum>;

struct Division {
  Numeral quotient;
  Numeral remainder;
};

enum class Carrying : uint8_t {
  /// Each carry is bootstrapped, as in Kim's "Efficient Homomorphic Integer Computer from CKKS".
  Bootstrapped,
  /// One bootstrap for each digit, each waiting for the one before.
  Ripple,
  /// About four bootstraps for each digit, in a few rounds within which all are independent.
  LookAhead,
};

class Units {
 public:
  Units(DigitBuilder& builder, Carrying carrying) : builder_(builder), bits_(builder.bits()), carrying_(carrying) {}

  size_t digit_count(uint32_t width) const { return (width + bits_ - 1) / bits_; }
  uint32_t bits_of_digit(size_t index, uint32_t width) const {
    return std::min(bits_, width - static_cast<uint32_t>(index) * bits_);
  }
  Numeral constant(const Integer& value, uint32_t width) const;
  /// Makes a word of one bit from a digit that is 0 or 1.
  static Numeral truth(const Digit& bit) { return {{bit}, 1}; }

  static Columns columns_of(const Numeral& a);
  static Columns plus(Columns a, Columns b, int64_t sign);
  /// Returns the columns of a * b, which take n (n + 1) / 2 products of digits.
  Columns product(const Numeral& a, const Numeral& b);
  /// Propagates the carries. This takes n bootstraps however many words were added, as long as each column fits one
  /// split. Unoptimised, a sum takes 2n - 1.
  Numeral reduce(Columns columns, uint32_t width);

  /// Returns the borrow out of a - b, in n bootstraps.
  Digit less_than(Numeral a, Numeral b, bool is_signed);
  /// Tests for equality in n bootstraps, and one more for each fifteen digits.
  Digit equal(const Numeral& a, const Numeral& b);
  /// Selects with one product for each digit.
  Numeral select(const Digit& condition, const Numeral& yes, const Numeral& no);
  Numeral negate_if(const Digit& negative, const Numeral& a);
  Numeral bitwise(const Numeral& a, const Numeral& b, const PairFunction& f);
  Numeral invert(Numeral a) const;
  /// Divides by the restoring method, in W subtractions and selections. Signed division truncates.
  Division divide(const Numeral& a, const Numeral& b, bool is_signed);

  Digit bit(const Numeral& a, uint32_t position);
  Digit sign(const Numeral& a) { return bit(a, a.width - 1); }
  /// Returns `width` bits of `a` from bit `first` on, in at most n bootstraps. Zeros lie below `a`, and copies of the
  /// bit `fill` above it.
  Numeral window(const Numeral& a, int64_t first, uint32_t width, const Digit& fill = {});
  /// Shifts with one window and one selection for each secret bit of the count. `direction` is 1 towards the top bit
  /// and -1 away from it.
  Numeral shift(Numeral a, const Numeral& count, int direction, const Digit& fill = {});
  Numeral circular_shift(Numeral a, const Numeral& count, bool count_is_signed, int direction);

 private:
  /// Returns the column's digit, and adds its carries to `next` unless that is null.
  Digit reduce_column(Sum column, uint32_t bits, Sum* next);
  /// Returns the digits of all columns but the last, and adds to the last what is carried into it.
  std::vector<Digit> carry_to_last(Columns& columns);
  /// Leaves each column but the last between 0 and two digits' worth, in rounds of independent bootstraps.
  void narrow_columns(Columns& columns);
  /// Returns the carry out of each of some narrowed columns, in a round for each fourfold of their number.
  std::vector<Digit> look_ahead(const std::vector<Digit>& sums);
  /// Returns a - b in whole digits, and whether it is negative.
  std::pair<Numeral, Digit> subtract(const Numeral& a, const Numeral& b);
  Division divide_unsigned(const Numeral& a, const Numeral& b);
  /// Returns whether any value is not zero. No value may be a multiple of 16 other than zero.
  Digit any(std::vector<Digit> values);
  Numeral circular_left_shift(const Numeral& a, int64_t steps);
  Digit joined(const Sum& disjoint, uint32_t bits) {
    return builder_.sum(disjoint).within(0, (int64_t{1} << bits) - 1);
  }

  DigitBuilder& builder_;
  uint32_t bits_;
  Carrying carrying_;
};

}  // namespace t2::radix
