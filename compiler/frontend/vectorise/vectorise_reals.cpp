// Functions, comparisons and conditions on secret reals. Each function of a whole array is one node.
#include <fmt/core.h>

#include <cmath>

#include "compiler/frontend/vectorise/vectoriser.hpp"

namespace t2::vectorising {
namespace {

using Kind = RealFunction::Kind;

constexpr Type kSecretReal{Base::EncDouble};

Value number(double value) { return {Varying::of_real(value)}; }

}  // namespace

Value Vectoriser::on_reals(std::string_view spelling, Value a, Value b, Location where) {
  return operate(*find_infix(spelling), converted(std::move(a), kSecretReal, where), std::move(b), kSecretReal, where);
}

Value Vectoriser::applied(const RealFunction& function, Value argument, Location where, Bounds known) {
  Formula formula = converted(std::move(argument), kSecretReal, where).secret;
  return Value::of(builder_.applied(function, std::move(formula), condition_since(0), known, where));
}

Value Vectoriser::among(Value result, std::vector<Value> choices, Location where) {
  std::vector<Formula> formulas;
  formulas.reserve(choices.size());
  for (Value& choice : choices) formulas.push_back(converted(std::move(choice), kSecretReal, where).secret);
  return Value::of(builder_.bounded(std::move(result.secret), builder_.range_of(formulas, where), where));
}

Value Vectoriser::operate_on_reals(const Operator& op, const Value& a, const Value& b, Location where) {
  const std::string_view name = op.spelling;
  const auto of_difference = [&](Kind kind, const Value& left, const Value& right) {
    return applied({kind}, on_reals("-", left, right, where), where);
  };
  const auto inverted = [&](Value truth) { return on_reals("-", number(1), std::move(truth), where); };
  if (name == "pow") return power(a, b.known.number(constant(b.known)), where);
  if (op.function) return applied({*op.function}, a, where);
  if (name == "/") {
    std::optional<Formula> inverse = builder_.inverse_of_root(b.secret);
    return on_reals("*", a, inverse ? Value::of(std::move(*inverse)) : applied({Kind::Reciprocal}, b, where), where);
  }
  if (name == "<") return of_difference(Kind::Step, b, a);
  if (name == ">") return of_difference(Kind::Step, a, b);
  if (name == "<=") return inverted(of_difference(Kind::Step, a, b));
  if (name == ">=") return inverted(of_difference(Kind::Step, b, a));
  if (name == "==") return of_difference(Kind::IsZero, a, b);
  if (name == "!=") return inverted(of_difference(Kind::IsZero, a, b));
  if (name != "max" && name != "min") throw Obstacle(where, fmt::format("'{}' on secrets is no sum or product", name));
  const Value excess = of_difference(Kind::Relu, a, b);
  const bool is_max = name == "max";
  const auto range = [&](const Value& value) {
    return builder_.range_of({converted(value, kSecretReal, where).secret}, where);
  };
  const auto pick = [&](double x, double y) { return is_max ? std::max(x, y) : std::min(x, y); };
  const Bounds left = range(a);
  const Bounds right = range(b);
  const Value result = is_max ? on_reals("+", b, excess, where) : on_reals("-", a, excess, where);
  return Value::of(
      builder_.bounded(result.secret, {pick(left.low, right.low), pick(left.high, right.high)}, where, true));
}

Value Vectoriser::power(const Value& base, double exponent, Location where) {
  if (!is_repeated_product(exponent)) return applied({Kind::Power, exponent}, base, where);
  if (exponent <= 1) return converted(exponent == 0 ? number(1) : base, kSecretReal, where);
  const double half = std::floor(exponent / 2);
  return on_reals("*", power(base, half, where), power(base, exponent - half, where), where);
}

Value Vectoriser::choose(const Value& condition, const Value& yes, const Value& no, Location where) {
  const Value chosen = on_reals("+", no, on_reals("*", condition, on_reals("-", yes, no, where), where), where);
  if (!builder_.range_of({condition.secret}, where).within({0, 1}))
    throw Obstacle(where, "this condition can be other than 0 or 1");
  return among(chosen, {yes, no}, where);
}

Value Vectoriser::secret_ternary(const Expr& expr) {
  if (!is_pure(expr)) throw Obstacle(expr.where, "this calls or assigns under a secret condition");
  return choose(scalar(*expr.operands[0]), scalar(*expr.operands[1]), scalar(*expr.operands[2]), expr.where);
}

Value Vectoriser::secret_truth(const Expr& expr) {
  const bool is_comparison = expr.op != nullptr && expr.op->typing == Typing::Truth;
  if (!is_comparison || !expr.type.encrypted() || !is_pure(expr))
    throw Obstacle(expr.where, "this condition is secret");
  if (!expr.op->is_logical()) return scalar(expr);
  const Value left = secret_truth(*expr.operands[0]);
  const Value right = secret_truth(*expr.operands[1]);
  Value both = on_reals("*", left, right, expr.where);
  if (expr.op->notation == Notation::LogicalAnd) return both;
  return among(on_reals("-", on_reals("+", left, right, expr.where), both, expr.where), {number(0), number(1)},
               expr.where);
}

void Vectoriser::execute_if_secret(const Stmt& stmt, const std::optional<Value>& outer) {
  const Location where = stmt.where;
  if (!outer && keeps_extreme_by_test(stmt)) return;
  const Value holds = secret_truth(*stmt.expressions[0]);
  const Value yes = outer ? on_reals("*", *outer, holds, where) : holds;
  execute_weighted(*stmt.children[0], yes);
  if (stmt.children.size() > 1)
    execute_weighted(*stmt.children[1],
                     among(on_reals("-", outer.value_or(number(1)), yes, where), {number(0), number(1)}, where));
}

void Vectoriser::execute_weighted(const Stmt& stmt, const Value& condition) {
  const Nested nested(*this, stmt.where);
  if (stmt.kind == StmtKind::If) return execute_if_secret(stmt, condition);
  if (stmt.kind != StmtKind::Block && stmt.kind != StmtKind::Expressions)
    throw Obstacle(stmt.where, "this does more than assign under a secret condition");
  for (const Stmt* child : stmt.children) execute_weighted(*child, condition);
  for (const Expr* expr : stmt.expressions) {
    const auto is_pure_part = [](const Expr* part) { return is_pure(*part); };
    if (!assigns(*expr) || !expr->type.encrypted() || expr->type.rank > 0 ||
        !std::ranges::all_of(expr->operands, is_pure_part))
      throw Obstacle(expr->where, "this does more than assign under a secret condition");
    assign(*expr, true, &condition);
  }
}

}  // namespace t2::vectorising
