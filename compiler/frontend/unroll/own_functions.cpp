// Lets the rest of the compiler call the functions that a program gives to `approximate`.
#include <fmt/core.h>

#include <cmath>
#include <set>

#include "compiler/frontend/unroll/unroller.hpp"

namespace t2 {
namespace {

constexpr size_t kMostRememberedValues = 1U << 20U;

/// Finds the globals that a function needs, and refuses it unless its result depends on its argument alone.
class Needed {
 public:
  Needed(const Program& program, const Function& function) : name_(function.name) {
    for (const Expr& expr : program.expressions) {
      if (!assigns(expr)) continue;
      const Expr* root = expr.operands[0];
      while (root->kind == ExprKind::Index) root = root->operands[0];
      changed_.insert(root->variable);
    }
    visit(function);
  }

  bool has(const Variable& global) const { return globals_.contains(&global); }

 private:
  void visit(const Function& function) {
    if (functions_.insert(&function).second) visit(*function.body);
  }

  void visit(const Stmt& stmt) {
    for (const Stmt* child : stmt.children) visit(*child);
    for (const Expr* expr : stmt.expressions) visit(expr);
    for (const Variable* variable : stmt.variables) visit(*variable);
  }

  void visit(const Variable& variable) {
    for (const Expr* expr : {variable.initialiser, variable.low, variable.high}) visit(expr);
    for (const Expr* length : variable.written.lengths) visit(length);
  }

  void visit(const Expr* expr) {
    if (expr == nullptr) return;
    const auto refuse = [&](const std::string& fault) {
      throw CompileError(expr->where, fmt::format("'{}' is approximated, so it may not {}", name_, fault));
    };
    if (expr->type.encrypted()) refuse("use an encrypted value");
    if (expr->builtin != Builtin::None && expr->type.base == Base::Void) refuse(fmt::format("call '{}'", expr->name));
    if (const Variable* variable = expr->variable; variable != nullptr && variable->is_global) {
      if (changed_.contains(variable)) refuse(fmt::format("use '{}', which the program changes", variable->name));
      if (globals_.insert(variable).second) visit(*variable);
    }
    if (expr->function != nullptr) visit(*expr->function);
    for (const Expr* operand : expr->operands) visit(operand);
  }

  std::string name_;
  std::set<const Variable*> changed_;
  std::set<const Variable*> globals_;
  std::set<const Function*> functions_;
};

}  // namespace

double Unroller::evaluate(const Function& function, double x) {
  steps_ = 0;
  try {
    return call_function(function, {Array::of({PublicValue::of_real(x)})}, function.where).cells[0].value.as_real();
  } catch (const CompileError&) {
    // A fault such as a division by zero only means that the function has no value here.
    if (steps_ > limits_.steps.most) throw;
    frames_.clear();
    loops_.clear();
    return NAN;
  }
}

void bind_own_functions(const Program& program, const Source& source, Inputs& inputs, const Limits& limits) {
  struct Evaluator {
    Evaluator(const Program& program, const Source& source, Inputs& inputs, const Limits& given)
        : limits(given), unroller(program, source, blank(), inputs, limits, warnings) {}
    static Graph blank() {
      Graph graph;
      graph.domain = Domain::Real;
      return graph;
    }
    Limits limits;
    std::vector<Diagnostic> warnings;
    Unroller unroller;
    std::unordered_map<double, double> known;
  };
  for (const auto& [function, own] : program.own_functions) {
    const Needed needed(program, *function);
    const auto evaluator = std::make_shared<Evaluator>(program, source, inputs, limits);
    for (const Variable* global : program.globals) {
      if (needed.has(*global)) evaluator->unroller.declare(*global);
    }
    // The function is called tens of thousands of times, so each call gets a share of the steps.
    evaluator->limits.steps.most /= 10'000;
    own->value = [evaluator, function = function](double x) {
      if (evaluator->known.size() > kMostRememberedValues) evaluator->known.clear();
      const auto [known, is_new] = evaluator->known.try_emplace(x);
      if (is_new) known->second = evaluator->unroller.evaluate(*function, x);
      return known->second;
    };
  }
}

}  // namespace t2
