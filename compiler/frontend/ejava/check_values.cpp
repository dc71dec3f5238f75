// Types expressions, and turns the names of fields into reads of `this`.
#include <fmt/core.h>

#include "compiler/frontend/ejava/checker.hpp"

namespace t2::ejava {

JavaType Checker::check(Expr& expr) {
  const JavaType type = infer(expr);
  expr.type = lowered(type);
  return type;
}

JavaType Checker::infer(Expr& expr) {
  const std::vector<Expr*>& operands = expr.operands;
  switch (expr.kind) {
    case ExprKind::Literal:
      return {expr.type.base == Base::Void ? Kind::Null : (expr.type.base == Base::Int ? Kind::Int : Kind::Boolean)};
    case ExprKind::Name: return check_name(expr);
    case ExprKind::Field: return check_field(expr);
    case ExprKind::Element: return check_element(expr);
    case ExprKind::Unary:
    case ExprKind::Binary: {
      const JavaType left = check(*operands[0]);
      return check_operator(expr, left, operands.size() > 1 ? check(*operands[1]) : left);
    }
    case ExprKind::Ternary: return check_ternary(expr);
    case ExprKind::Assign: {
      const JavaType target = check_target(*operands[0]);
      check_as(*operands[1], target);
      return target;
    }
    case ExprKind::Update:
    case ExprKind::PostUpdate: {
      const JavaType target = check_target(*operands[0]);
      require_assignable(check_operator(expr, target, check(*operands[1])), target, expr.where);
      return target;
    }
    case ExprKind::Call:
    case ExprKind::MethodCall: return check_call(expr);
    default: return check_creation(expr);
  }
}

void Checker::check_as(Expr& expr, JavaType wanted) {
  if (expr.kind != ExprKind::ListedArray || parsed_.written_types.contains(&expr))
    return require_assignable(check(expr), wanted, expr.where);
  expr.type = lowered(check_list(expr, wanted));
}

JavaType Checker::check_condition(Expr& expr) {
  const JavaType type = check(expr);
  if (type.is_truth()) return type;
  throw CompileError(expr.where, fmt::format("a condition must be a boolean or an EncInt, not {}", name_of(type)));
}

JavaType Checker::check_name(Expr& expr) {
  if (const Local* local = find_local(expr.name)) {
    expr.variable = local->variable;
    return local->type;
  }
  if (expr.name != "this" && !method_->owner->fields.contains(expr.name))
    throw CompileError(expr.where, fmt::format("'{}' is not declared", expr.name));
  expr.kind = ExprKind::Field;
  expr.operands = {this_at(expr.where)};
  return check_field(expr);
}

JavaType Checker::check_field(Expr& expr) {
  const JavaType owner = check(*expr.operands[0]);
  if (owner.rank > 0 && expr.name == "length") {
    expr.kind = ExprKind::Length;
    return {Kind::Int};
  }
  if (!owner.is(Kind::Object) || !owner.of->fields.contains(expr.name))
    throw CompileError(expr.where, fmt::format("{} has no field '{}'", name_of(owner), expr.name));
  const Field& field = owner.of->fields.at(expr.name);
  expr.member = field.position;
  return field.type;
}

JavaType Checker::check_element(Expr& expr) {
  const JavaType array = check(*expr.operands[0]);
  if (array.rank == 0) throw CompileError(expr.operands[0]->where, fmt::format("{} is not an array", name_of(array)));
  const Location where = expr.operands[1]->where;
  const JavaType index = check(*expr.operands[1]);
  if (!index.is_number())
    throw CompileError(where, fmt::format("an index must be an int or an EncInt, not {}", name_of(index)));
  expr.operand_type = lowered(array.element());
  if (index.is(Kind::Int)) return array.element();
  if (array.element().is_reference()) {
    throw CompileError(where, "this index is encrypted, so the server cannot tell which object or array it picks",
                       "visit each, and choose among their numbers with ?:");
  }
  return {Kind::EncInt};
}

JavaType Checker::check_target(Expr& expr) {
  const JavaType type = check(expr);
  const bool is_variable = expr.kind == ExprKind::Name && expr.name != "this";
  if (!is_variable && expr.kind != ExprKind::Field && expr.kind != ExprKind::Element)
    throw CompileError(expr.where, "only a variable, a field or an element can be changed");
  if (expr.kind == ExprKind::Element && expr.type.encrypted() && !expr.operand_type.encrypted())
    throw CompileError(expr.where, "a public array cannot be written at an encrypted index", "make it an EncInt[]");
  return type;
}

JavaType Checker::check_operator(Expr& expr, JavaType left, JavaType right) {
  const Operator& op = *expr.op;
  const bool are_numbers = left.is_number() && right.is_number();
  const bool are_truths = left.is_truth() && right.is_truth();
  bool fits = are_numbers;
  if (op.is_logical() || op.spelling == "!") {
    fits = are_truths;
  } else if (op.notation <= Notation::Equality) {
    fits =
        are_numbers || are_truths || (op.notation == Notation::Equality && left.is_reference() && right.is_reference());
  }
  if (!fits) {
    throw CompileError(expr.where, fmt::format("'{}' cannot be applied to {}{}", op.spelling, name_of(left),
                                               op.is_infix() ? " and " + name_of(right) : ""));
  }
  const bool is_encrypted = left.is(Kind::EncInt) || right.is(Kind::EncInt);
  if (is_encrypted && op.needs == Needs::Bits && secret_.width == 0) {
    throw CompileError(expr.where,
                       fmt::format("'{}' on an encrypted value is not available in the int encoding", op.spelling),
                       "the bin encoding has it: use --encoding bin", Failure::Unsupported);
  }
  expr.operand_type = lowered({is_encrypted ? Kind::EncInt : Kind::Int});
  if (is_encrypted) return {Kind::EncInt};
  return op.typing == Typing::Truth ? JavaType{Kind::Boolean} : left;
}

JavaType Checker::check_ternary(Expr& expr) {
  const JavaType condition = check_condition(*expr.operands[0]);
  const JavaType yes = check(*expr.operands[1]);
  const JavaType no = check(*expr.operands[2]);
  if (condition.is(Kind::EncInt)) {
    if (!yes.is_reference() && !no.is_reference() && !yes.is(Kind::Void) && !no.is(Kind::Void)) return condition;
    throw CompileError(
        expr.where,
        fmt::format("the condition is encrypted, so it cannot choose between {} and {}", name_of(yes), name_of(no)),
        "choose between their numbers");
  }
  // The result has the nearest type that both convert to.
  JavaType common = no.is(Kind::EncInt) || yes.is(Kind::Null) ? no : yes;
  while (common.is(Kind::Object) && common.of->parent != nullptr && !is_assignable(no, common))
    common.of = common.of->parent;
  require_assignable(yes, common, expr.operands[1]->where);
  require_assignable(no, common, expr.operands[2]->where);
  return common;
}

JavaType Checker::check_creation(Expr& expr) {
  WrittenType written = parsed_.written_types.at(&expr);
  if (expr.kind == ExprKind::ListedArray) return check_list(expr, resolve(written));
  if (expr.kind == ExprKind::NewObject) {
    if (!expr.operands.empty()) {
      throw CompileError(expr.operands[0]->where, "new takes no arguments, since eJava has no constructors",
                         "write a method that sets the fields, and call it after new");
    }
    expr.layout = class_named(written.name).layout;
    return resolve(written);
  }
  for (Expr* length : expr.operands) check_as(*length, {Kind::Int});
  expr.operand_type = lowered(resolve(written));
  written.rank += expr.operands.size();
  return resolve(written);
}

JavaType Checker::check_list(Expr& expr, JavaType array) {
  if (array.rank == 0) throw CompileError(expr.where, fmt::format("a list cannot be assigned to {}", name_of(array)));
  for (Expr* item : expr.operands) check_as(*item, array.element());
  expr.operand_type = lowered(array.element());
  return array;
}

}  // namespace t2::ejava
