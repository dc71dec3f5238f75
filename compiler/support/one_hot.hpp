// The parts of a secret that the client can put in a slot. Each has a code: the number of a bit, `kWholeSecret`, or,
// below that, the code of a `OneHot`.
#pragma once

#include <fmt/core.h>

#include "compiler/support/number.hpp"

namespace t2 {

constexpr int32_t kWholeSecret = -1;

/// One slot of a one-hot digit of an index. It holds 1 if the digit equals `value`, and otherwise 0. The low digit is
/// the index's lowest `low_bits` bits, and the high digit is all the rest, with its sign.
struct OneHot {
  /// The size of `value` is below this.
  static constexpr int32_t kValues = 1 << 24;

  int32_t value = 0;
  /// This is at most 15.
  int32_t low_bits = 0;
  bool is_low = false;

  static bool is_code(int32_t code) { return code < kWholeSecret; }
  static OneHot of_code(int32_t code) {
    const int32_t packed = -2 - code;
    return {packed / 32 - kValues, packed / 2 % 16, packed % 2 == 1};
  }
  int32_t code() const { return -2 - ((value + kValues) * 32 + low_bits * 2 + (is_low ? 1 : 0)); }

  bool holds(const Integer& index) const {
    const auto bits = static_cast<uint32_t>(low_bits);
    return (is_low ? t2::low_bits(index, bits) : Integer(index >> bits)) == value;
  }
  std::string text() const {
    return low_bits == 0 ? fmt::format("=={}", value)
                         : fmt::format("{}{}=={}", is_low ? '%' : '/', 1 << low_bits, value);
  }
};

}  // namespace t2
