#pragma once

#include "compiler/support/number.hpp"

namespace t2 {

/// A word's width and signedness. Any other value has width 0, and in the word domain such a value is a residue.
struct WordType {
  uint32_t width = 0;
  bool is_signed = false;

  bool operator==(const WordType&) const = default;
};

/// With `-w exact` an EncInt is a signed word of this many bits, until each value is given the bits that it needs.
constexpr uint32_t kExactWidth = 4099;
constexpr WordType kExactWord{kExactWidth, true};

/// Returns the number that a word's bits stand for.
inline Integer signed_view(const Integer& word, WordType type) {
  return type.is_signed && bit_of(word, type.width - 1) ? Integer(word - power_of_two(type.width)) : word;
}

}  // namespace t2
