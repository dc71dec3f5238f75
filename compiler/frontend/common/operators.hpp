// The operators of the C-like languages. The lexer, the grammar, the type checker and the unroller all read one table.
#pragma once

#include "compiler/frontend/common/word_builder.hpp"

namespace t2 {

/// How an operator is written. The infix levels come first, from the one that binds most loosely.
enum class Notation : uint8_t {
  LogicalOr,
  LogicalAnd,
  BitOr,
  BitXor,
  BitAnd,
  Equality,
  Order,
  Shift,
  Sum,
  Product,
  Prefix,
  CallWithOne,
  CallWithTwo,
};

/// How the types of an operator's operands and of its result are found.
enum class Typing : uint8_t {
  /// The operands are converted to their common type, which the result has too.
  Numbers,
  /// The operands are typed as for `Numbers`, but a double is refused.
  Integers,
  /// The operands are typed as for `Numbers`, but a public result is a boolean.
  Truth,
  /// The result has the first operand's type. The second operand is a count, which keeps its own and is not negative.
  Shift,
  /// The rules of `Shift` apply, but the first operand must be encrypted, and the count may be negative.
  CircularShift,
  /// The result is a real, whatever the operands are. A second operand must be public.
  Reals,
};

/// What the encoding must offer if an operand is encrypted. Every encoding has an order, which `fp` approximates.
enum class Needs : uint8_t { Nothing, Order, ExactValues, Bits, Reals };

struct PublicOperands {
  PublicValue a;
  /// An operator with one operand gets that one twice.
  PublicValue b;
  Location where;
};

struct EncryptedOperands {
  WordBuilder& words;
  NodeId a = kNoNode;
  /// The second operand, or kNoNode for an operator with one operand.
  NodeId b = kNoNode;
  /// The type of the result, and of each operand that is not a count.
  Type type;
  Location where;

  /// Adds one node that applies `op` to the operands.
  NodeId apply(Op op) const { return words.apply(op, word_type(type), a, b, where); }
};

struct Operator {
  std::string_view spelling;
  Notation notation;
  Typing typing;
  Needs needs;
  /// Computes a public result, in which integers wrap at 64 bits. Throws CompileError for a fault such as x / 0.
  PublicValue (*in_the_clear)(const PublicOperands&);
  /// Adds the nodes that compute the result. It is null for && and ||, whose right side is not always evaluated.
  NodeId (*encrypted)(const EncryptedOperands&);
  /// The function that the operator applies to a real, if it is one.
  std::optional<RealFunction::Kind> function;

  bool is_infix() const { return notation < Notation::Prefix; }
  bool is_call() const { return notation > Notation::Prefix; }
  bool is_logical() const { return notation <= Notation::LogicalAnd; }
  bool takes_count() const { return typing == Typing::Shift || typing == Typing::CircularShift; }
};

/// Whether a power with this exponent is made of products, and so needs no approximation.
inline bool is_repeated_product(double exponent) {
  return exponent >= 0 && exponent <= 1024 && exponent == std::floor(exponent);
}

/// Each returns null if the table has no such operator.
const Operator* find_infix(std::string_view spelling);
const Operator* find_prefix(std::string_view spelling);
const Operator* find_call(std::string_view name);

}  // namespace t2
