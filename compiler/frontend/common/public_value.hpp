// The numbers that a program computes with in the clear.
#pragma once

#include <cstdint>
#include <string>

namespace t2 {

/// An integer literal beyond 64 bits.
struct WideLiteral {
  std::string digits;
  int radix = 10;
};

/// A 64-bit `int` (booleans are 0 and 1) or a `double`.
struct PublicValue {
  int64_t integer = 0;
  double real = 0;
  bool is_real = false;
  /// Whether this is a literal of 2^63 or more, which is negative as an `int` but positive beside an encrypted operand.
  bool is_unsigned = false;
  /// For a literal beyond 64 bits, its position in the program's `wide_literals`, counted from 1. `integer` is then
  /// only its sign. The checker lets such a literal be converted to nothing but an encrypted integer.
  uint32_t wide = 0;

  static PublicValue of_integer(int64_t value) { return {.integer = value}; }
  static PublicValue of_real(double value) { return {.real = value, .is_real = true}; }
  static PublicValue of_truth(bool truth) { return of_integer(truth ? 1 : 0); }
  double as_real() const {
    if (is_real) return real;
    return is_unsigned ? static_cast<double>(static_cast<uint64_t>(integer)) : static_cast<double>(integer);
  }
  bool truth() const { return is_real ? real != 0 : integer != 0; }
};

}  // namespace t2
