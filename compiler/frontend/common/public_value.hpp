// Public numbers and C's operators on them.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/support/source.hpp"

namespace t2 {

enum class Operator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightLogical,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  LogicalAnd,
  LogicalOr,
  Negate,
  Complement,
  LogicalNot,
};

std::string_view spelling(Operator op);
inline bool is_shift(Operator op) { return op >= Operator::ShiftLeft && op <= Operator::ShiftRightLogical; }
inline bool is_comparison(Operator op) { return op >= Operator::Equal && op <= Operator::GreaterEqual; }
inline bool is_logical(Operator op) {
  return op == Operator::LogicalAnd || op == Operator::LogicalOr || op == Operator::LogicalNot;
}

/// A 64-bit `int` (booleans are 0 and 1) or a `double`.
struct PublicValue {
  int64_t integer = 0;
  double real = 0;
  bool is_real = false;
  /// A literal of 2^63 or more: negative as an `int`, but positive beside an encrypted operand.
  bool is_unsigned = false;
  /// For a literal beyond 64 bits, its number among the program's, from 1; `integer` is then only its sign. The
  /// checker lets such a literal meet nothing but a word.
  uint32_t wide = 0;

  static PublicValue of_integer(int64_t value) { return {.integer = value}; }
  static PublicValue of_real(double value) { return {.real = value, .is_real = true}; }
  double as_real() const {
    if (is_real) return real;
    return is_unsigned ? static_cast<double>(static_cast<uint64_t>(integer)) : static_cast<double>(integer);
  }
  bool truth() const { return is_real ? real != 0 : integer != 0; }
};

/// Integers wrap at 64 bits. Division by zero, a negative shift and a real that overflows are errors at `where`.
PublicValue apply_public(Operator op, PublicValue a, PublicValue b, Location where);
PublicValue apply_public(Operator op, PublicValue a);

}  // namespace t2
