// What the parser finds beside the statements and expressions: classes, and the types as they were written.
#pragma once

#include <map>

#include "compiler/frontend/t2dsl/tree_builder.hpp"

namespace t2::ejava {

/// A primitive type or a class, by its name, with the number of [] after it.
struct WrittenType {
  Location name;
  uint32_t rank = 0;
};

struct WrittenMethod {
  Function* function = nullptr;
  WrittenType result;
  bool is_static = false;
};

struct WrittenClass {
  Location name;
  std::optional<Location> parent;
  std::vector<Variable*> fields;
  std::vector<WrittenMethod> methods;
};

/// Serves the grammar's actions.
class ClassBuilder : public TreeBuilder {
 public:
  ClassBuilder(const Source& source, const Limits& limits, Program& program);

  /// Makes a variable whose type `declare` completes. `rank` counts the [] after its name.
  Variable* variable(Location name, uint32_t rank, Expr* initialiser);
  Stmt* declare(Location where, WrittenType type, std::vector<Variable*> variables);
  void add_fields(const Stmt& declaration, bool is_static);
  void add_method(WrittenType result, Location name, std::vector<Variable*> parameters, Stmt* body, bool is_static);
  Expr* named(ExprKind kind, Location where, Location name, std::vector<Expr*> operands);
  /// Makes a `new`, or a list that states its type.
  Expr* creation(ExprKind kind, Location where, WrittenType type, std::vector<Expr*> operands);
  Expr* negation(Location where, Location symbol, Expr* operand);

  std::vector<WrittenClass> classes;
  /// The types of variables, and of the expressions that `creation` made.
  std::map<const void*, WrittenType> written_types;

 private:
  Program& program_;
};

std::vector<Token> tokenise(const Source& source);

/// Resolves every name, types every expression, and lays the classes out. An EncInt has the type `secret`.
void check(ClassBuilder& parsed, Program& program, Type secret);

}  // namespace t2::ejava
