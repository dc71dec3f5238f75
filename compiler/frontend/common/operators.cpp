#include "compiler/frontend/common/operators.hpp"

#include <fmt/core.h>

#include <cmath>
#include <functional>

namespace t2 {
namespace {

/// Applies `Function` to the operands' bits as unsigned integers, on which C++ defines wrapping.
template <typename Function>
PublicValue on_bits(const PublicOperands& x) {
  return PublicValue::of_integer(
      static_cast<int64_t>(Function()(static_cast<uint64_t>(x.a.integer), static_cast<uint64_t>(x.b.integer))));
}

bool has_real(const PublicOperands& x) { return x.a.is_real || x.b.is_real; }

template <typename Function>
PublicValue on_numbers(const PublicOperands& x) {
  if (!has_real(x)) return on_bits<Function>(x);
  const double result = Function()(x.a.as_real(), x.b.as_real());
  if (!std::isfinite(result)) throw CompileError(x.where, "the result is too large for a double");
  return PublicValue::of_real(result);
}

template <typename Relation>
PublicValue relate(const PublicOperands& x) {
  return PublicValue::of_truth(has_real(x) ? Relation()(x.a.as_real(), x.b.as_real())
                                           : Relation()(x.a.integer, x.b.integer));
}

template <typename Connective>
PublicValue connect(const PublicOperands& x) {
  return PublicValue::of_truth(Connective()(x.a.truth(), x.b.truth()));
}

PublicValue negated(const PublicOperands& x) {
  PublicValue result = on_numbers<std::minus<>>({{}, x.a, x.where});
  result.wide = x.a.wide;
  return result;
}

void require_divisor(const PublicOperands& x) {
  if (!x.b.truth()) throw CompileError(x.where, "division by zero");
}

// The least int divided by -1 would trap, so these two functions treat that divisor separately.
PublicValue quotient_of(const PublicOperands& x) {
  require_divisor(x);
  if (has_real(x)) return on_numbers<std::divides<>>(x);
  return x.b.integer == -1 ? negated(x) : PublicValue::of_integer(x.a.integer / x.b.integer);
}

PublicValue remainder_of(const PublicOperands& x) {
  require_divisor(x);
  return PublicValue::of_integer(x.b.integer == -1 ? 0 : x.a.integer % x.b.integer);
}

int64_t shift_count(const PublicOperands& x) {
  if (x.b.integer < 0) throw CompileError(x.where, "the shift count is negative");
  return x.b.integer;
}

PublicValue shifted_left(const PublicOperands& x) {
  return PublicValue::of_integer(shift_count(x) < 64 ? x.a.integer << x.b.integer : 0);
}

PublicValue shifted_right(const PublicOperands& x) {
  return PublicValue::of_integer(x.a.integer >> std::min<int64_t>(shift_count(x), 63));
}

PublicValue shifted_right_with_zeros(const PublicOperands& x) {
  const auto bits = static_cast<uint64_t>(x.a.integer);
  return PublicValue::of_integer(shift_count(x) < 64 ? static_cast<int64_t>(bits >> x.b.integer) : 0);
}

template <typename Relation>
PublicValue first_if(const PublicOperands& x) {
  const PublicValue chosen = relate<Relation>(x).truth() ? x.a : x.b;
  return has_real(x) ? PublicValue::of_real(chosen.as_real()) : chosen;
}

PublicValue magnitude_of(const PublicOperands& x) { return first_if<std::greater_equal<>>({x.a, negated(x), x.where}); }

template <Op kOp>
NodeId one_node(const EncryptedOperands& x) {
  return x.apply(kOp);
}

constexpr bool kSwapped = true;
constexpr bool kInverted = true;

template <Op kOp, bool kSwaps = false, bool kInverts = false>
NodeId comparison(const EncryptedOperands& x) {
  const NodeId holds = x.words.compare(kOp, kSwaps ? x.b : x.a, kSwaps ? x.a : x.b, x.where);
  return x.words.convert(kInverts ? x.words.invert(holds, x.where) : holds, word_type(x.type), x.where);
}

/// As in the original T2, >> copies the top bit of an EncInt.
NodeId right_shift(const EncryptedOperands& x) {
  const bool copies_top_bit = x.type.base == Base::EncInt || x.type.base == Base::EncSint;
  return x.apply(copies_top_bit ? Op::ShiftRightArithmetic : Op::ShiftRight);
}

NodeId complement(const EncryptedOperands& x) {
  if (x.type.width > 0) return x.apply(Op::Not);
  return x.words.apply(Op::Subtract, {}, x.words.constant(PublicValue::of_integer(-1), x.type, x.where), x.a, x.where);
}

NodeId logical_not(const EncryptedOperands& x) {
  return x.words.convert(x.words.invert(x.words.not_zero(x.a, x.where), x.where), word_type(x.type), x.where);
}

using Kind = RealFunction::Kind;

template <Kind kKind>
PublicValue function_of(const PublicOperands& x) {
  const RealFunction function{kKind, x.b.as_real()};
  const double result = function(x.a.as_real());
  if (!std::isfinite(result))
    throw CompileError(x.where, fmt::format("{} has no finite value at {:g}", function.name(), x.a.as_real()));
  return PublicValue::of_real(result);
}

template <Kind kKind>
constexpr Operator function_named(std::string_view name) {
  const auto encrypted = [](const EncryptedOperands& x) { return x.words.function({kKind}, x.a, x.where); };
  return {name, Notation::CallWithOne, Typing::Reals, Needs::Reals, function_of<kKind>, encrypted, kKind};
}

NodeId raised_to(const EncryptedOperands& x, double exponent) {
  if (!is_repeated_product(exponent)) return x.words.function({Kind::Power, exponent}, x.a, x.where);
  if (exponent <= 1) return exponent == 1 ? x.a : x.words.constant(PublicValue::of_real(1), x.type, x.where);
  const double half = std::floor(exponent / 2);
  const NodeId lower = raised_to(x, half);
  return x.words.apply(Op::Multiply, {}, lower, 2 * half == exponent ? lower : raised_to(x, half + 1), x.where);
}

NodeId power(const EncryptedOperands& x) { return raised_to(x, x.words.real_constant(x.b)); }

constexpr auto kOperators = std::to_array<Operator>({
    {"||", Notation::LogicalOr, Typing::Truth, Needs::Order, connect<std::logical_or<>>, nullptr},
    {"&&", Notation::LogicalAnd, Typing::Truth, Needs::Order, connect<std::logical_and<>>, nullptr},
    {"|", Notation::BitOr, Typing::Integers, Needs::Bits, on_bits<std::bit_or<>>, one_node<Op::Or>},
    {"^", Notation::BitXor, Typing::Integers, Needs::Bits, on_bits<std::bit_xor<>>, one_node<Op::Xor>},
    {"&", Notation::BitAnd, Typing::Integers, Needs::Bits, on_bits<std::bit_and<>>, one_node<Op::And>},
    {"==", Notation::Equality, Typing::Truth, Needs::Order, relate<std::equal_to<>>, comparison<Op::Equal>},
    {"!=", Notation::Equality, Typing::Truth, Needs::Order, relate<std::not_equal_to<>>,
     comparison<Op::Equal, !kSwapped, kInverted>},
    {"<", Notation::Order, Typing::Truth, Needs::Order, relate<std::less<>>, comparison<Op::Less>},
    {">", Notation::Order, Typing::Truth, Needs::Order, relate<std::greater<>>, comparison<Op::Less, kSwapped>},
    {"<=", Notation::Order, Typing::Truth, Needs::Order, relate<std::less_equal<>>,
     comparison<Op::Less, kSwapped, kInverted>},
    {">=", Notation::Order, Typing::Truth, Needs::Order, relate<std::greater_equal<>>,
     comparison<Op::Less, !kSwapped, kInverted>},
    {"<<", Notation::Shift, Typing::Shift, Needs::Bits, shifted_left, one_node<Op::ShiftLeft>},
    {">>", Notation::Shift, Typing::Shift, Needs::Bits, shifted_right, right_shift},
    {">>>", Notation::Shift, Typing::Shift, Needs::Bits, shifted_right_with_zeros, one_node<Op::ShiftRight>},
    {"+", Notation::Sum, Typing::Numbers, Needs::Nothing, on_numbers<std::plus<>>, one_node<Op::Add>},
    {"-", Notation::Sum, Typing::Numbers, Needs::Nothing, on_numbers<std::minus<>>, one_node<Op::Subtract>},
    {"*", Notation::Product, Typing::Numbers, Needs::Nothing, on_numbers<std::multiplies<>>, one_node<Op::Multiply>},
    {"/", Notation::Product, Typing::Numbers, Needs::Bits, quotient_of, one_node<Op::Divide>},
    {"%", Notation::Product, Typing::Integers, Needs::Bits, remainder_of, one_node<Op::Remainder>},
    {"-", Notation::Prefix, Typing::Numbers, Needs::Nothing, negated, one_node<Op::Negate>},
    {"~", Notation::Prefix, Typing::Integers, Needs::ExactValues,
     [](const PublicOperands& x) { return PublicValue::of_integer(~x.a.integer); }, complement},
    {"!", Notation::Prefix, Typing::Truth, Needs::Order,
     [](const PublicOperands& x) { return PublicValue::of_truth(!x.a.truth()); }, logical_not},
    {"abs", Notation::CallWithOne, Typing::Numbers, Needs::Order, magnitude_of, one_node<Op::Abs>, Kind::Abs},
    {"min", Notation::CallWithTwo, Typing::Numbers, Needs::Order, first_if<std::less<>>, one_node<Op::Min>},
    {"max", Notation::CallWithTwo, Typing::Numbers, Needs::Order, first_if<std::greater_equal<>>, one_node<Op::Max>},
    {"rotl", Notation::CallWithTwo, Typing::CircularShift, Needs::Bits, nullptr, one_node<Op::CircularShiftLeft>},
    {"rotr", Notation::CallWithTwo, Typing::CircularShift, Needs::Bits, nullptr, one_node<Op::CircularShiftRight>},
    {"pow", Notation::CallWithTwo, Typing::Reals, Needs::Reals, function_of<Kind::Power>, power},
    function_named<Kind::Sqrt>("sqrt"),
    function_named<Kind::Exp>("exp"),
    function_named<Kind::Log>("log"),
    function_named<Kind::Sin>("sin"),
    function_named<Kind::Cos>("cos"),
    function_named<Kind::Tanh>("tanh"),
    function_named<Kind::Sigmoid>("sigmoid"),
    function_named<Kind::Relu>("relu"),
    function_named<Kind::Gelu>("gelu"),
    function_named<Kind::Silu>("silu"),
});

template <typename IsWritten>
const Operator* find_operator(std::string_view spelling, IsWritten is_written) {
  const auto* found = std::ranges::find_if(
      kOperators, [&](const Operator& op) { return op.spelling == spelling && std::invoke(is_written, op); });
  return found == kOperators.end() ? nullptr : found;
}

}  // namespace

const Operator* find_infix(std::string_view spelling) { return find_operator(spelling, &Operator::is_infix); }

const Operator* find_prefix(std::string_view spelling) {
  return find_operator(spelling, [](const Operator& op) { return op.notation == Notation::Prefix; });
}

const Operator* find_call(std::string_view name) { return find_operator(name, &Operator::is_call); }

}  // namespace t2
