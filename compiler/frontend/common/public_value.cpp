#include "compiler/frontend/common/public_value.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace t2 {
namespace {

template <typename Number>
bool compare(Operator op, Number a, Number b) {
  switch (op) {
    case Operator::Equal: return a == b;
    case Operator::NotEqual: return a != b;
    case Operator::Less: return a < b;
    case Operator::LessEqual: return a <= b;
    case Operator::Greater: return a > b;
    case Operator::GreaterEqual: return a >= b;
    default: throw std::logic_error("not a comparison");
  }
}

double real_arithmetic(Operator op, double a, double b) {
  switch (op) {
    case Operator::Add: return a + b;
    case Operator::Subtract: return a - b;
    case Operator::Multiply: return a * b;
    case Operator::Divide: return a / b;
    default: throw std::logic_error("not an operator on reals");
  }
}

/// Works on unsigned values, where C++ defines wrapping.
uint64_t integer_arithmetic(Operator op, int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  switch (op) {
    case Operator::Add: return x + y;
    case Operator::Subtract: return x - y;
    case Operator::Multiply: return x * y;
    case Operator::Divide: return b == -1 ? -x : static_cast<uint64_t>(a / b);
    case Operator::Remainder: return b == -1 ? 0 : static_cast<uint64_t>(a % b);
    case Operator::And: return x & y;
    case Operator::Or: return x | y;
    case Operator::Xor: return x ^ y;
    case Operator::ShiftLeft: return y < 64 ? x << y : 0;
    case Operator::ShiftRightLogical: return y < 64 ? x >> y : 0;
    case Operator::ShiftRight: return static_cast<uint64_t>(a >> std::min<int64_t>(b, 63));
    default: throw std::logic_error("not an operator on integers");
  }
}

PublicValue of_truth(bool truth) { return PublicValue::of_integer(truth ? 1 : 0); }

}  // namespace

std::string_view spelling(Operator op) {
  static constexpr std::array kSpellings = {"+",  "-",  "*", "/",  "%", "&",  "|",  "^",  "<<", ">>", ">>>",
                                            "==", "!=", "<", "<=", ">", ">=", "&&", "||", "-",  "~",  "!"};
  return kSpellings.at(static_cast<size_t>(op));
}

PublicValue apply_public(Operator op, PublicValue a, PublicValue b, Location where) {
  const bool real = a.is_real || b.is_real;
  if (op == Operator::LogicalAnd) return of_truth(a.truth() && b.truth());
  if (op == Operator::LogicalOr) return of_truth(a.truth() || b.truth());
  if (is_comparison(op)) {
    return of_truth(real ? compare(op, a.as_real(), b.as_real()) : compare(op, a.integer, b.integer));
  }
  if ((op == Operator::Divide || op == Operator::Remainder) && !b.truth()) {
    throw CompileError(where, "division by zero");
  }
  if (is_shift(op) && b.integer < 0) throw CompileError(where, "the shift count is negative");
  if (!real) return PublicValue::of_integer(static_cast<int64_t>(integer_arithmetic(op, a.integer, b.integer)));
  const double result = real_arithmetic(op, a.as_real(), b.as_real());
  if (!std::isfinite(result)) throw CompileError(where, "the result is too large for a double");
  return PublicValue::of_real(result);
}

PublicValue apply_public(Operator op, PublicValue a) {
  if (op == Operator::LogicalNot) return of_truth(!a.truth());
  if (op == Operator::Complement) return PublicValue::of_integer(~a.integer);
  if (op != Operator::Negate) throw std::logic_error("not a unary operator");
  PublicValue negated = apply_public(Operator::Subtract, {}, a, {});
  negated.wide = a.wide;
  return negated;
}

}  // namespace t2
