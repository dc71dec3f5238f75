// The operands of one operation in one lane, in the clear, and the ways in which an operation can read them.
#pragma once

#include <array>

#include "compiler/ir/word/word_type.hpp"

namespace t2 {

struct LaneOperands {
  std::array<const Number*, 3> numbers = {};
  std::array<WordType, 3> types;
  WordType result;
  Domain domain = Domain::Integer;
  /// The graph's modulus, or 0.
  uint64_t modulus = 0;

  const Number& number(size_t i) const { return *numbers.at(i); }
  /// Reads a word's bits as an unsigned integer.
  const Integer& raw(size_t i) const { return integer_of(number(i)); }
  /// Reads a word by its own signedness.
  Integer view(size_t i) const { return signed_view(raw(i), types.at(i)); }
  uint64_t shift_count() const { return raw(1) < result.width ? raw(1).get_ui() : result.width; }
  bool are_residues() const { return modulus != 0 && types[0].width == 0; }

  /// Under a modulus, order is circular: the upper half of the residues is negative.
  bool is_negative(const Integer& value) const {
    return are_residues() ? residue(value, modulus) > (modulus - 1) / 2 : value < 0;
  }
  bool is_less() const { return is_negative(view(0) - view(1)); }

  Integer circular_left_shift(const Integer& count) const {
    const uint64_t steps = residue(count, result.width).get_ui();
    return (raw(0) << steps) | (raw(0) >> (result.width - steps));
  }
};

}  // namespace t2
