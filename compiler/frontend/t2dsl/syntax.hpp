// The syntax tree. The parser builds it; the checker fills in types and resolves names.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "compiler/frontend/common/operators.hpp"
#include "compiler/frontend/common/types.hpp"
#include "compiler/support/source.hpp"

namespace t2 {

struct Expr;
struct Stmt;
struct Function;

struct TypeSyntax {
  Base base = Base::Void;
  Expr* width = nullptr;
  /// A null length is open: the array takes the length of what is assigned to it.
  std::vector<Expr*> lengths;
};

struct Variable {
  std::string name;
  Location where;
  TypeSyntax written;
  bool is_const = false;
  bool is_input = false;
  Expr* initialiser = nullptr;
  Expr* low = nullptr;
  Expr* high = nullptr;

  Type type;
  bool is_global = false;
  /// The variable's position among the globals, or in its function's frame.
  uint32_t slot = 0;
};

/// The built-in functions that do more than compute one value from others. The rest are operators.
enum class Builtin : uint8_t {
  None,
  Print,
  PrintBatched,
  RotateLeft,
  RotateRight,
  ReduceNoise,
  MatchParams,
  TimerStart,
  TimerStop,
  SumLanes,
  MatrixProduct,
  Convolution,
  Transpose,
  Reshape,
  Sum,
  Mean,
  AveragePool,
  // The rest compare the elements of an array.
  Least,
  Greatest,
  PositionOfLeast,
  PositionOfGreatest,
  MaximumPool,
  Sort,
};

inline bool compares(Builtin builtin) { return builtin >= Builtin::Least; }

enum class ExprKind : uint8_t {
  Literal,
  Name,
  Index,
  Size,
  /// These two apply an `Operator`. The checker also gives a call such as `min(a, b)` one of these kinds.
  Unary,
  Binary,
  Ternary,
  Assign,
  /// An update is `x op= y`, or `++x`, which is read as `x += 1`.
  Update,
  /// `x++` and `x--`: an update that yields the old value.
  PostUpdate,
  Call,
  Cast,
  New,
  List,
};

struct Expr {
  ExprKind kind = ExprKind::Literal;
  Location where;
  std::vector<Expr*> operands;
  const Operator* op = nullptr;
  PublicValue literal;
  std::string name;
  /// The type named by a cast or by `new`.
  TypeSyntax written;
  uint32_t height = 1;

  Type type;
  /// The type to which an operator converts its operands.
  Type operand_type;
  const Variable* variable = nullptr;
  const Function* function = nullptr;
  Builtin builtin = Builtin::None;
};

enum class StmtKind : uint8_t { Block, Declaration, Expressions, If, Loop, Break, Continue, Return };

struct Stmt {
  StmtKind kind = StmtKind::Block;
  Location where;
  /// A block's statements; an `if`'s one or two arms; a loop's start, body and step.
  std::vector<Stmt*> children;
  /// The condition, the returned value, or the expressions to evaluate. It is empty if the program leaves them out.
  std::vector<Expr*> expressions;
  std::vector<Variable*> variables;
  uint32_t height = 1;
};

struct Function {
  std::string name;
  Location where;
  TypeSyntax written;
  std::vector<Variable*> parameters;
  Stmt* body = nullptr;
  /// The number of global declarations that precede the function, and so are in its scope.
  size_t visible_globals = 0;

  Type result;
  uint32_t frame_size = 0;
};

/// Owns every node, so that no destructor recurses over a deep tree.
struct Program {
  std::deque<Expr> expressions;
  std::deque<Stmt> statements;
  std::deque<Variable> variables;
  std::deque<Function> functions;
  std::vector<Variable*> globals;
  std::vector<WideLiteral> wide_literals;
  const Function* main = nullptr;

  /// Whether `base` is named in any declaration, cast or `new`.
  bool mentions(Base base) const;
  bool has_inputs() const;
};

}  // namespace t2
