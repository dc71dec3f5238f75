// Runs a counted loop once for all its turns, and any other loop turn by turn.
#include <algorithm>

#include "compiler/frontend/vectorise/vectoriser.hpp"

namespace t2::vectorising {
namespace {

bool has_effects(const Expr& expr) {
  return contains(expr, [](const Expr& part) { return assigns(part) || part.kind == ExprKind::Call; });
}

bool is_counter(const Variable& variable) { return variable.type == Type{Base::Int}; }

/// Returns the expressions with which a loop's turn ends: its step, or else the last statement of its body.
std::span<Expr* const> closing_expressions(const Stmt& loop) {
  const Stmt* last = loop.children[2];
  if (last->expressions.empty()) last = loop.children[1];
  while (last->kind == StmtKind::Block && !last->children.empty()) last = last->children.back();
  return last->kind == StmtKind::Expressions ? last->expressions : std::span<Expr* const>();
}

/// If `expr` is `i += n`, `i = i - n`, `i++` or the like, returns the expression that has i and n as its operands.
const Expr* as_step(const Expr& expr) {
  const bool is_spelt_out = expr.kind == ExprKind::Assign && expr.operands[1]->kind == ExprKind::Binary;
  if (!is_spelt_out && expr.kind != ExprKind::Update && expr.kind != ExprKind::PostUpdate) return nullptr;
  const Expr& step = is_spelt_out ? *expr.operands[1] : expr;
  const Expr& target = *expr.operands[0];
  const bool steps_target = target.kind == ExprKind::Name && step.operands[0]->kind == ExprKind::Name &&
                            step.operands[0]->variable == target.variable && is_counter(*target.variable);
  const bool adds = step.op->spelling == "+" || step.op->spelling == "-";
  return steps_target && adds && step.operands[1]->type.is_public_integer() && !has_effects(*step.operands[1])
             ? &step
             : nullptr;
}

/// Whether `expr` reads a variable that is declared in the loop's body, and so has no value before the first turn.
bool reads_body(const Expr& expr, const Stmt& loop) {
  return contains(expr, [&](const Expr& part) {
    return part.kind == ExprKind::Name && part.variable->where.begin >= loop.children[1]->where.begin;
  });
}

}  // namespace

Vectoriser::Flow Vectoriser::execute_loop(const Stmt& loop) {
  execute(*loop.children[0]);
  const bool may_be_counted =
      !loop.expressions.empty() && !lessons_.sequential.contains(&loop) && !has_effects(*loop.expressions[0]);
  const bool is_outermost = open_.empty();
  try {
    if (may_be_counted && run_turns_together(loop)) return Flow::Next;
  } catch (const Obstacle&) {
    throw;
  } catch (const CompileError&) {
    // The fault may lie on a turn that a guard leaves out.
    blame(loop);
  } catch (const TooLarge&) {
    if (!is_outermost) throw;
    blame(loop);
  }
  return run_turn_by_turn(loop);
}

Vectoriser::Flow Vectoriser::execute_body(const Stmt& loop) {
  bodies_.emplace_back(&loop, ++clock_);
  const Flow flow = execute(*loop.children[1]);
  end_scope(bodies_.back().second);
  bodies_.pop_back();
  return flow == Flow::Continue || (flow == Flow::Dead && may_run()) ? Flow::Next : flow;
}

Vectoriser::Flow Vectoriser::run_turn_by_turn(const Stmt& loop) {
  while (loop.expressions.empty() || constant(truth_of(known(*loop.expressions[0]))) != 0) {
    if (const Flow flow = execute_body(loop); flow != Flow::Next) return flow == Flow::Break ? Flow::Next : flow;
    execute(*loop.children[2]);
  }
  return Flow::Next;
}

bool Vectoriser::run_turns_together(const Stmt& loop) {
  const size_t execution = executions_[&loop]++;
  const std::vector<Counter> counters = counters_of(loop, execution);
  if (counters.empty()) return false;
  const auto restore_counters = [&] {
    for (const Counter& counter : counters) *counter.storage = counter.before;
  };

  open_.push_back({&loop, ++clock_});
  const Varying trips = count_trips(loop, counters);
  const int64_t most_trips = trips.table ? std::ranges::max(*trips.table) : trips.at.constant;
  if (most_trips < 2) {
    open_.pop_back();
    restore_counters();
    return false;
  }
  start_counting(counters, builder_.new_loop(static_cast<size_t>(most_trips)));
  for (const Variable* variable : lessons_.scratch[&loop]) borrow_array(storage_of(*variable));

  const Varying turn{Affine::counter_of(open_.back().loop)};
  under(trips.is_constant() ? Varying::of_integer(1) : vectorising::operate(*find_infix("<"), turn, trips, {}),
        [&] { execute_body(loop); });
  execute(*loop.children[2]);
  for (const Counter& counter : counters) check_step(loop, execution, counter);
  close_loop();

  restore_counters();
  for (const Counter& counter : counters)
    write_scalar(*counter.storage, {plus(counter.before.scalar.known, times(trips, counter.step))}, loop.where);
  return true;
}

std::vector<Vectoriser::Counter> Vectoriser::counters_of(const Stmt& loop, size_t execution) {
  std::vector<Counter> counters;
  const auto add = [&](const Variable& variable, int64_t step) {
    Storage& storage = storage_of(variable);
    if (std::ranges::count(counters, &storage, &Counter::storage) > 0) return;
    if (storage.depth < open_.size()) blame(*open_.back().stmt, storage);
    read_scalar(storage);
    counters.push_back({&storage, storage, step});
  };
  for (const auto& [variable, steps] : lessons_.counters[&loop]) {
    const auto later = steps.upper_bound(execution);
    add(*variable, later == steps.begin() ? 0 : std::prev(later)->second);
  }
  for (const Expr* expr : closing_expressions(loop)) {
    const Expr* step = as_step(*expr);
    if (step == nullptr || reads_body(*step, loop)) continue;
    const Varying amount = times(known(*step->operands[1]), step->op->spelling == "-" ? -1 : 1);
    if (amount.is_constant()) add(*step->operands[0]->variable, amount.at.constant);
  }
  return counters;
}

void Vectoriser::start_counting(const std::vector<Counter>& counters, Loop loop) {
  open_.back().loop = loop;
  for (const auto& [storage, before, step] : counters) {
    storage->scalar.known = plus(before.scalar.known, {Affine::counter_of(loop) * step});
    storage->is_defined = Varying::of_integer(1);
    storage->depth = open_.size();
    storage->declared_at = ++clock_;
  }
}

Varying Vectoriser::count_trips(const Stmt& loop, const std::vector<Counter>& counters) {
  // The condition is tried on ever more turns, until it has failed on each turn of the outer loops.
  for (size_t tried = 64;; tried *= 4) {
    const Loop trial = builder_.new_loop(tried);
    table_size({trial});
    start_counting(counters, trial);
    const Varying goes_on = truth_of(known(*loop.expressions[0]));
    if (always(goes_on) && !std::ranges::any_of(counters, &Counter::step)) blame(loop);
    const Loops outer = without(goes_on.loops(), {trial});
    Cursor cursor(united(outer, {trial}), std::array{&goes_on});
    Words trips(table_size(outer));
    for (size_t i = 0; i < trips.size(); ++i) {
      for (cursor.seek(i * tried); cursor.word(0) != 0 && std::cmp_less(++trips[i], tried);)
        cursor.seek(i * tried + static_cast<size_t>(trips[i]));
    }
    lessons_.steps += tried;
    if (std::cmp_less(std::ranges::max(trips), tried)) return Varying::of_words(outer, std::move(trips), false);
  }
}

void Vectoriser::check_step(const Stmt& loop, size_t execution, const Counter& counter) {
  const Varying start = plus(counter.before.scalar.known, {Affine::counter_of(open_.back().loop) * counter.step});
  const Varying step = plus(counter.storage->scalar.known, times(start, -1));
  if (!step.is_constant()) blame(loop);
  if (step.at.constant == counter.step) return;
  auto& known = lessons_.counters[&loop];
  const auto found =
      std::ranges::find_if(known, [&](const auto& entry) { return entry.first == counter.before.variable; });
  if (found == known.end() || !found->second.emplace(execution, step.at.constant).second) blame(loop);
  throw Restart();
}

void Vectoriser::close_loop() {
  OpenLoop& closing = open_.back();
  for (const auto& [declared_at, used] : closing.uses) {
    const auto& [storage, uses] = used;
    if (storage->depth < open_.size() && turns_conflict(closing.loop, uses, size_of(*storage)))
      blame(*closing.stmt, *storage);
  }
  for (Storage* storage : closing.borrowed) give_back(*storage, closing.loop);

  const OpenLoop closed = std::move(closing);
  open_.pop_back();
  for (const auto& [declared_at, used] : closed.uses) {
    if (used.first->depth >= open_.size()) continue;
    auto& [storage, uses] = open_.back().uses[declared_at];
    storage = used.first;
    std::ranges::copy(used.second, std::back_inserter(uses));
  }
  for (Storage* storage : closed.borrowed) {
    if (storage->declared_depth < open_.size()) borrow(*storage);
  }
}

Loops Vectoriser::open_loops(size_t from, size_t to) const {
  Loops loops;
  for (size_t i = from; i < to; ++i) loops.push_back(open_[i].loop);
  return loops;
}

void Vectoriser::blame(const Stmt& loop) {
  lessons_.sequential.insert(&loop);
  throw Restart();
}

void Vectoriser::blame(const Stmt& loop, const Storage& storage) {
  const Variable* variable = storage.variable;
  auto& counters = lessons_.counters[&loop];
  auto& scratch = lessons_.scratch[&loop];
  const auto is_this = [&](const auto& entry) { return entry.first == variable; };
  if (is_counter(*variable) && std::ranges::none_of(counters, is_this)) {
    counters.push_back({variable, {}});
  } else if (variable->type.rank > 0 && std::ranges::count(scratch, variable) == 0) {
    scratch.push_back(variable);
  } else {
    blame(loop);
  }
  throw Restart();
}

}  // namespace t2::vectorising
