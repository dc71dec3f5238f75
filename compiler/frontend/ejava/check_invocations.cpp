// Types the calls of methods, and of the builtins that print and read tapes.
#include <fmt/core.h>

#include "compiler/frontend/ejava/checker.hpp"

namespace t2::ejava {
namespace {

struct BuiltinMethod {
  Builtin builtin;
  size_t arguments;
};

void require_arguments(const Expr& call, const std::string& name, size_t given, size_t wanted) {
  if (given == wanted) return;
  throw CompileError(call.where,
                     fmt::format("'{}' takes {} argument{}, not {}", name, wanted, wanted == 1 ? "" : "s", given));
}

}  // namespace

Expr* Checker::this_at(Location where) {
  if (!method_->position) {
    throw CompileError(
        where, fmt::format("'{}' needs an object, and '{}' is static", parsed_.text(where), method_->function->name),
        fmt::format("make one with new {}()", method_->owner->name));
  }
  Expr* made = parsed_.expr(ExprKind::Name, where, {});
  made->name = "this";
  return made;
}

std::string Checker::global_name(const Expr& expr) const {
  if (expr.kind == ExprKind::Field) {
    const std::string owner = global_name(*expr.operands[0]);
    return owner.empty() ? "" : owner + "." + expr.name;
  }
  const bool is_free = expr.kind == ExprKind::Name && expr.name != "this" && find_local(expr.name) == nullptr;
  return is_free && !method_->owner->fields.contains(expr.name) ? expr.name : "";
}

std::optional<JavaType> Checker::check_builtin(Expr& expr, const std::string& name) {
  // The dissertation writes a tape's read as a call of the tape itself.
  static const std::map<std::string, BuiltinMethod> builtins = {
      {"System.out.println", {Builtin::Print, 1}},   {"Processor.answer", {Builtin::Answer, 1}},
      {"PublicTape.read", {Builtin::PublicTape, 0}}, {"PrivateTape.read", {Builtin::PrivateTape, 0}},
      {"PublicTape.seek", {Builtin::PublicTape, 1}}, {"PrivateTape.seek", {Builtin::PrivateTape, 1}},
      {"PublicTape", {Builtin::PublicTape, 0}},      {"PrivateTape", {Builtin::PrivateTape, 0}},
  };
  const auto found = builtins.find(name);
  if (found == builtins.end()) return std::nullopt;
  expr.builtin = found->second.builtin;
  require_arguments(expr, name, expr.operands.size(), found->second.arguments);
  if (expr.builtin == Builtin::PublicTape || expr.builtin == Builtin::PrivateTape) {
    for (Expr* position : expr.operands) check_as(*position, {Kind::Int});
    return JavaType{expr.builtin == Builtin::PublicTape ? Kind::Int : Kind::EncInt};
  }
  const JavaType printed = check(*expr.operands[0]);
  if (printed.is_number() || printed.is_truth()) return JavaType{Kind::Void};
  throw CompileError(expr.operands[0]->where, fmt::format("'{}' takes one number, not {}", name, name_of(printed)));
}

JavaType Checker::check_call(Expr& expr) {
  const Class* owner = method_->owner;
  const std::string prefix = expr.kind == ExprKind::MethodCall ? global_name(*expr.operands[0]) : "";
  if (!prefix.empty()) {
    const Location where = expr.operands[0]->where;
    expr.operands.erase(expr.operands.begin());
    expr.kind = ExprKind::Call;
    if (const auto result = check_builtin(expr, prefix + "." + expr.name)) return *result;
    if (!classes_.contains(prefix))
      throw CompileError(where, fmt::format("'{}.{}' is not declared", prefix, expr.name));
    owner = &classes_.at(prefix);
  } else if (expr.kind == ExprKind::MethodCall) {
    const JavaType receiver = check(*expr.operands[0]);
    if (!receiver.is(Kind::Object))
      throw CompileError(expr.where, fmt::format("{} has no method '{}'", name_of(receiver), expr.name));
    owner = receiver.of;
  } else if (const auto result = check_builtin(expr, expr.name)) {
    return *result;
  }

  const auto found = owner->methods.find(expr.name);
  if (found == owner->methods.end())
    throw CompileError(expr.where, fmt::format("{} has no method '{}'", owner->name, expr.name));
  const Method& method = found->second;
  if (method.position && expr.kind == ExprKind::Call && prefix.empty()) {
    expr.kind = ExprKind::MethodCall;
    check(**expr.operands.insert(expr.operands.begin(), this_at(expr.where)));
  }
  if (method.position.has_value() != (expr.kind == ExprKind::MethodCall)) {
    throw CompileError(expr.where, fmt::format("'{}' is {}", expr.name,
                                               method.position ? "not static, so call it on an object"
                                                               : "static, so call it on its class"));
  }
  expr.function = method.function;
  expr.member = method.position.value_or(0);
  const auto arguments = std::span(expr.operands).subspan(method.position ? 1 : 0);
  require_arguments(expr, expr.name, arguments.size(), method.parameters.size());
  for (size_t i = 0; i < arguments.size(); ++i) check_as(*arguments[i], method.parameters[i]);
  return method.result;
}

}  // namespace t2::ejava
