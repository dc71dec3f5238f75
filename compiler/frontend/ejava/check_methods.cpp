// Checks a method's statements, and gives each of its variables a place in its frame.
#include <fmt/core.h>

#include <ranges>

#include "compiler/frontend/ejava/checker.hpp"
#include "compiler/frontend/t2dsl/meaning.hpp"

namespace t2::ejava {

void Checker::check_method(const Method& method) {
  method_ = &method;
  scopes_.assign(1, {});
  std::vector<JavaType> types = method.parameters;
  if (method.position) types.insert(types.begin(), {Kind::Object, method.owner});
  for (size_t i = 0; i < types.size(); ++i) declare(*method.function->parameters[i], types[i]);
  check_statement(*method.function->body);
}

const Checker::Local* Checker::find_local(const std::string& name) const {
  for (const auto& scope : std::views::reverse(scopes_)) {
    if (const auto found = scope.find(name); found != scope.end()) return &found->second;
  }
  return nullptr;
}

void Checker::declare(Variable& variable, JavaType type) {
  if (const Local* earlier = find_local(variable.name); earlier != nullptr && !earlier->may_be_hidden)
    throw CompileError(variable.where, fmt::format("'{}' is already declared", variable.name));
  variable.type = lowered(type);
  variable.slot = method_->function->frame_size++;
  scopes_.back()[variable.name] = {&variable, type};
}

void Checker::check_in_own_scope(Stmt& stmt) {
  scopes_.emplace_back();
  check_statement(stmt);
  scopes_.pop_back();
}

void Checker::check_statement(Stmt& stmt) {
  switch (stmt.kind) {
    case StmtKind::Block:
      scopes_.emplace_back();
      for (Stmt* child : stmt.children) check_statement(*child);
      scopes_.pop_back();
      break;
    case StmtKind::Declaration:
      for (Variable* variable : stmt.variables) {
        if (variable->initialiser != nullptr) check_as(*variable->initialiser, type_of(*variable));
        declare(*variable, type_of(*variable));
      }
      break;
    case StmtKind::Expressions:
      for (Expr* expr : stmt.expressions) {
        const bool is_call = expr->kind == ExprKind::Call || expr->kind == ExprKind::MethodCall;
        if (!assigns(*expr) && !is_call && expr->kind != ExprKind::NewObject)
          throw CompileError(expr->where, "this is not a statement, since its value is not used");
        check(*expr);
      }
      break;
    case StmtKind::If:
      check_condition(*stmt.expressions[0]);
      for (Stmt* arm : stmt.children) check_in_own_scope(*arm);
      break;
    case StmtKind::Loop: return check_loop(stmt);
    case StmtKind::Break:
    case StmtKind::Continue:
      if (open_loops_ == 0)
        throw CompileError(stmt.where, fmt::format("'{}' is outside any loop", parsed_.text(stmt.where)));
      break;
    case StmtKind::Return: return check_return(stmt);
  }
}

void Checker::check_loop(Stmt& loop) {
  check_statement(*loop.children[0]);
  for (Expr* condition : loop.expressions) {
    if (check_condition(*condition).is(Kind::EncInt)) throw encrypted_loop(condition->where);
  }
  check_statement(*loop.children[2]);
  ++open_loops_;
  check_in_own_scope(*loop.children[1]);
  --open_loops_;
  for (const Variable* variable : loop.children[0]->variables) scopes_.back()[variable->name].may_be_hidden = true;
}

void Checker::check_return(const Stmt& stmt) {
  const std::string& name = method_->function->name;
  if (stmt.expressions.empty() && !method_->result.is(Kind::Void))
    throw CompileError(stmt.where, fmt::format("'{}' must return {}", name, name_of(method_->result)));
  for (Expr* returned : stmt.expressions) {
    if (method_->result.is(Kind::Void)) {
      throw CompileError(returned->where, fmt::format("'{}' is void, and returns no value", name),
                         "Processor.answer(VALUE) prints a value and ends the program");
    }
    check_as(*returned, method_->result);
  }
}

}  // namespace t2::ejava
