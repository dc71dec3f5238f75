#include "compiler/frontend/ejava/classes.hpp"

#include "compiler/frontend/ejava/ejava.hpp"
#include "ejava_parser.hpp"

namespace t2::ejava {
namespace {

/// Makes an int 32 bits wide, as in Java, unless an EncInt or one of the literals is wider.
uint32_t settle_int_bits(Program& program, const Source& source, uint32_t width) {
  bool is_wide = width > 32;
  for (const Expr& expr : program.expressions) {
    if (expr.literal.wide != 0) throw CompileError(expr.where, "this integer does not fit in 64 bits");
    const bool is_a_pattern = source.slice(expr.where).find_first_of("xXbB") != std::string_view::npos;
    const int64_t most = expr.kind == ExprKind::Literal && is_a_pattern ? UINT32_MAX : INT32_MAX;
    is_wide = is_wide || expr.literal.is_unsigned || expr.literal.integer > most || expr.literal.integer < -most - 1;
  }
  if (is_wide) return 64;
  for (Expr& expr : program.expressions) expr.literal.integer = static_cast<int32_t>(expr.literal.integer);
  return 32;
}

}  // namespace

Program read(const Source& source, Domain domain, uint32_t width, const Limits& limits) {
  Program program;
  ClassBuilder builder(source, limits, program);
  Parser(builder).parse();
  const Type secret = domain == Domain::Word ? Type{Base::EncUint, width} : Type{Base::EncInt};
  const uint32_t int_bits = settle_int_bits(program, source, width);
  program.java = {int_bits, {width, word_type(secret), -power_of_two(int_bits - 1), power_of_two(int_bits - 1) - 1}};
  check(builder, program, secret);
  return program;
}

ClassBuilder::ClassBuilder(const Source& source, const Limits& limits, Program& program)
    : TreeBuilder(source, limits, program, ejava::tokenise(source)), program_(program) {}

Variable* ClassBuilder::variable(Location name, uint32_t rank, Expr* initialiser) {
  Variable* made = TreeBuilder::variable(name, {});
  made->initialiser = initialiser;
  written_types[made].rank = rank;
  return made;
}

Stmt* ClassBuilder::declare(Location where, WrittenType type, std::vector<Variable*> variables) {
  for (const Variable* variable : variables)
    written_types[variable] = {type.name, type.rank + written_types[variable].rank};
  return TreeBuilder::declare(where, {}, std::move(variables), false);
}

void ClassBuilder::add_fields(const Stmt& declaration, bool is_static) {
  for (Variable* field : declaration.variables) {
    if (is_static) throw CompileError(field->where, "eJava has no static fields", "make it a field of an object");
    if (field->initialiser != nullptr) {
      throw CompileError(field->initialiser->where, "a field starts at zero, and has no initialiser",
                         "set it in a method, and call that after new");
    }
    classes.back().fields.push_back(field);
  }
}

void ClassBuilder::add_method(WrittenType result, Location name, std::vector<Variable*> parameters, Stmt* body,
                              bool is_static) {
  add_function({}, name, std::move(parameters), body);
  classes.back().methods.push_back({&program_.functions.back(), result, is_static});
}

Expr* ClassBuilder::named(ExprKind kind, Location where, Location name, std::vector<Expr*> operands) {
  Expr* made = expr(kind, where, std::move(operands));
  made->name = text(name);
  return made;
}

Expr* ClassBuilder::creation(ExprKind kind, Location where, WrittenType type, std::vector<Expr*> operands) {
  Expr* made = expr(kind, where, std::move(operands));
  written_types[made] = type;
  return made;
}

Expr* ClassBuilder::negation(Location where, Location symbol, Expr* operand) {
  // The least int is written as the negation of a number that is itself no int.
  const bool is_least = operand->kind == ExprKind::Literal && operand->literal.integer == int64_t{INT32_MAX} + 1;
  if (!is_least) return prefix(where, symbol, operand);
  operand->literal.integer = INT32_MIN;
  operand->where = where;
  return operand;
}

}  // namespace t2::ejava
