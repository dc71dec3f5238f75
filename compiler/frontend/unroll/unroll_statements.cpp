// Executes statements: public control flow is followed, and encrypted conditions run both arms.
#include <fmt/core.h>

#include "compiler/frontend/unroll/unroller.hpp"

namespace t2 {

Unrolled unroll(const Program& program, const Source& source, Graph blank, Inputs& inputs, const Limits& limits,
                std::vector<Diagnostic>& warnings) {
  return Unroller(program, source, std::move(blank), inputs, limits, warnings).run();
}

Unroller::Unroller(const Program& program, const Source& source, Graph blank, Inputs& inputs, const Limits& limits,
                   std::vector<Diagnostic>& warnings)
    : program_(program),
      source_(source),
      inputs_(inputs),
      limits_(limits),
      warnings_(warnings),
      result_{.graph = std::move(blank)},
      words_(graph_, warnings, program.wide_literals),
      literals_are_secret_(!program.has_inputs() && !program.java),
      globals_(program.globals.size()) {
  if (program.java) tapes_.emplace(program.java->tapes, result_, inputs, limits);
}

Unrolled Unroller::run() {
  try {
    for (const Variable* global : program_.globals) declare(*global);
    call_function(*program_.main, {}, program_.main->where);
    for (const Expr* handover : program_.handovers) discard(*handover);
  } catch (const Answered&) {  // NOLINT(bugprone-empty-catch): the program has ended as it meant to
  } catch (const CompileError& error) {
    // A loop that never ends is the likely cause of too much work, and the better place to point at.
    const bool too_much = graph_.size() >= limits_.operations.most || printed_ > limits_.outputs.most;
    if (!too_much || loops_.empty()) throw;
    throw CompileError(busiest_loop(), "this loop may never end: " + error.diagnostic.message, error.diagnostic.note);
  }
  if (tapes_) tapes_->finish();
  if (auto warning = find_wrapping(program_, result_, words_.negative_constants(), limits_))
    warnings_.push_back(std::move(*warning));
  return std::move(result_);
}

Unroller::Flow Unroller::execute(const Stmt& stmt) {
  const Nested nested(*this, stmt.where);
  switch (stmt.kind) {
    case StmtKind::Block:
      for (const Stmt* child : stmt.children) {
        if (const Flow flow = execute(*child); flow != Flow::Next) return flow;
      }
      break;
    case StmtKind::Declaration:
      for (const Variable* variable : stmt.variables) declare(*variable);
      break;
    case StmtKind::Expressions:
      for (const Expr* expr : stmt.expressions) discard(*expr);
      break;
    case StmtKind::If: return execute_if(stmt);
    case StmtKind::Loop: return execute_loop(stmt);
    case StmtKind::Break:
    case StmtKind::Continue:
      if (!branches_.empty() && branches_.back().loops == loops_.size()) {
        refuse_under_secret(stmt.kind == StmtKind::Break ? "break" : "continue", stmt.where,
                            "run every iteration and guard the rest: if (CONDITION) { done = 1; } if (!done) { ... }");
      }
      return stmt.kind == StmtKind::Break ? Flow::Break : Flow::Continue;
    case StmtKind::Return:
      if (!branches_.empty() && branches_.back().frames == frames_.size()) {
        refuse_under_secret("return", stmt.where,
                            "assign in each arm and return once: if (CONDITION) { result = ...; } return result;");
      }
      for (const Expr* returned : stmt.expressions) {
        const Function& function = *frames_.back().function;
        Array result = assigned(*returned, function.result, lengths(function.written), &function);
        frames_.back().returned = std::move(result);
      }
      return Flow::Return;
  }
  return Flow::Next;
}

void Unroller::discard(const Expr& expr) {
  if (expr.type.rank == 0) {
    scalar(expr);
  } else {
    value(expr);
  }
}

Unroller::Flow Unroller::execute_if(const Stmt& stmt) {
  const Expr& test = *stmt.expressions[0];
  const Cell condition = scalar(test);
  const auto run_arm = [&](size_t arm) {
    return arm < stmt.children.size() ? execute(*stmt.children[arm]) : Flow::Next;
  };
  if (!condition.encrypted()) return run_arm(condition.value.truth() ? 0 : 1);
  branch(words_.not_zero(condition.node, test.where), test.where, [&] { run_arm(0); }, [&] { run_arm(1); });
  return Flow::Next;
}

Unroller::Flow Unroller::execute_loop(const Stmt& loop) {
  execute(*loop.children[0]);
  loops_.push_back({loop.where});
  Flow flow = Flow::Next;
  while (loop.expressions.empty() || scalar(*loop.expressions[0]).value.truth()) {
    ++loops_.back().iterations;
    flow = execute(*loop.children[1]);
    if (flow == Flow::Break || flow == Flow::Return) break;
    execute(*loop.children[2]);
  }
  loops_.pop_back();
  return flow == Flow::Return ? flow : Flow::Next;
}

void Unroller::branch(NodeId condition, Location where, const std::function<void()>& yes,
                      const std::function<void()>& no) {
  struct Outcome {
    Storage* storage;
    std::array<NodeId, 2> by_arm;
  };
  std::map<std::pair<uint64_t, size_t>, Outcome> outcomes;
  for (const size_t arm : {0U, 1U}) {
    branches_.push_back({serial_, frames_.size(), loops_.size()});
    (arm == 0 ? yes : no)();
    for (const auto& [key, overwritten] : branches_.back().overwritten) {
      const auto [storage, before] = overwritten;
      Outcome& outcome = outcomes.try_emplace(key, Outcome{storage, {before, before}}).first->second;
      outcome.by_arm.at(arm) = std::exchange(storage->contents.cells.for_writing(key.second).node, before);
    }
    branches_.pop_back();
  }
  for (const auto& [key, outcome] : outcomes) {
    write(*outcome.storage, key.second, Cell::of(words_.select(condition, outcome.by_arm[0], outcome.by_arm[1], where)),
          where);
  }
}

void Unroller::refuse_under_secret(std::string_view what, Location where, std::string_view rewrite) {
  throw CompileError(
      where, fmt::format("this {} depends on an encrypted condition, so the server cannot tell whether to do it", what),
      std::string(rewrite));
}

Location Unroller::busiest_loop() const { return std::ranges::max(loops_, {}, &Loop::iterations).where; }

void Unroller::refuse_steps(Location where) const {
  if (loops_.empty()) limits_.steps.refuse(where, "the program");
  limits_.steps.refuse(busiest_loop(), "this loop may never end: it");
}

}  // namespace t2
