// Reads and writes the elements of arrays. Writes to a secret array are collected, and become one node when it is read.
#include <algorithm>

#include "compiler/frontend/vectorise/vectoriser.hpp"

namespace t2::vectorising {
namespace {

/// Gives the place of every element of `place`, along `elements`.
Place along(Place place, Loop elements) {
  place.offset = plus(place.offset, {Affine::counter_of(elements)});
  return place;
}

}  // namespace

Place Vectoriser::locate(const Expr& expr, Storage& temporary) {
  std::vector<const Expr*> steps;
  const Expr* root = &expr;
  for (; root->kind == ExprKind::Index; root = root->operands[0]) steps.insert(steps.begin(), root->operands[1]);
  if (root->kind != ExprKind::Name) {
    temporary = fresh(nullptr, {});
    temporary.array = array(*root);
  }
  // Every index is evaluated before any is applied, since evaluating one may resize the array.
  std::vector<Value> indices;
  indices.reserve(steps.size());
  for (const Expr* step : steps) indices.push_back(scalar(*step));

  Place place{root->kind == ExprKind::Name ? &storage_of(*root->variable) : &temporary};
  place.shape = place.storage->array.shape;
  for (size_t i = 0; i < steps.size(); ++i) {
    Varying index = indices[i].known;
    if (indices[i].is_secret) {
      index = split_index(indices[i], place.shape[0], place, steps[i]->where);
    } else if (Varying in_range = is_below(index, place.shape[0]); !always(in_range)) {
      if (!holds_on_running_turns(in_range)) throw CompileError(steps[i]->where, "this index is out of bounds");
      place.in_range.push_back(std::move(in_range));
    }
    place.shape.erase(place.shape.begin());
    place.offset = plus(place.offset, times(index, static_cast<int64_t>(count_elements(place.shape))));
  }
  return place;
}

size_t Vectoriser::size_of(const Storage& storage) const {
  Loops loops = open_loops(0, storage.depth);
  loops.push_back({UINT32_MAX, count_elements(storage.array.shape)});
  return table_size(loops);
}

Varying Vectoriser::own_position(const Storage& storage, const Varying& offset) const {
  const auto elements = static_cast<int64_t>(count_elements(storage.array.shape));
  return plus({Affine::turn_of(open_loops(0, storage.depth)) * elements}, offset);
}

void Vectoriser::note_use(const Place& place, UseKind kind) {
  Storage& storage = *place.storage;
  storage.read_at = ++clock_;
  if (storage.depth == open_.size() && storage.is_written.empty()) return;
  Use use{kind, plus(storage.array.first, place.offset), guards_since(0)};
  std::ranges::copy(place.in_range, std::back_inserter(use.guards));
  if (!storage.is_written.empty() && kind != UseKind::Write) {
    use.for_each_position(storage.is_written.size(), {}, [&](const Cursor& x) {
      if (!storage.is_written[static_cast<size_t>(x.word(0))]) blame(*storage.borrower);
    });
  }
  if (storage.depth == open_.size()) return;
  use.position = own_position(storage, place.offset);
  auto& [used, uses] = open_.back().uses[storage.declared_at];
  used = &storage;
  uses.push_back(std::move(use));
}

void Vectoriser::borrow_array(Storage& storage) {
  const Stmt& loop = *open_.back().stmt;
  for (size_t i = open_.size() - 1; i-- > storage.depth;) {
    if (open_[i].opened_at < storage.read_at) blame(*open_[i].stmt, storage);
  }
  borrow(storage);
  storage.borrower = &loop;
  storage.replace_array({storage.array.shape, {}, storage.array.type});
  make_writable(storage, loop.where);
  storage.is_written.resize(size_of(storage));
}

void Vectoriser::make_writable(Storage& storage, Location where) {
  if (storage.is_writable) return;
  View& view = storage.array;
  const Loop elements = builder_.new_loop(count_elements(view.shape));
  const Place all = along({&storage}, elements);
  if (!storage.is_written.empty()) note_use(all, UseKind::Read);
  storage.is_written.clear();
  const Loops loops = united(open_loops(0, storage.depth), {elements});
  if (view.table || view.secret.node != kNoArray) {
    const View copy = array_of({size_of(storage)}, loops, element(view, all.offset, {}), view.type, where);
    std::tie(view.table, view.secret) = std::pair(copy.table, copy.secret);
  }
  view.first = own_position(storage, {});
  view.in_range.clear();
  storage.is_writable = true;
}

const View& Vectoriser::contents(Storage& storage) {
  if (storage.first_live.empty()) return storage.array;
  std::vector<ArrayTerm> live;
  for (uint32_t i = 0; i < storage.pending.size(); ++i) {
    ArrayTerm& term = storage.pending[i];
    // A turn whose result is out of range has a guard that fails, so it may count as live.
    const Varying is_live = tabulate({&term.result}, false, [&](const Cursor& x) {
      const auto position = static_cast<size_t>(x.word(0));
      return position >= storage.first_live.size() || storage.first_live[position] <= i ? 1 : 0;
    });
    append(live, guarded({std::move(term)}, is_live), storage.last_write);
  }
  const ScaledNode closed = storage.array.secret =
      builder_.close(std::move(live), storage.first_live.size(), storage.last_write);
  if (result_.graph[closed.node].name.empty() && storage.variable != nullptr)
    result_.graph.nodes[closed.node].name = storage.variable->name;
  storage.pending.clear();
  storage.first_live.clear();
  return storage.array;
}

Value Vectoriser::element(const View& view, const Varying& offset, std::vector<Varying> in_range) {
  std::ranges::copy(view.in_range, std::back_inserter(in_range));
  const Varying position = plus(view.first, offset);
  if (view.type.encrypted()) {
    if (view.secret.node == kNoArray) return Value::of({});
    Formula formula = {{.scale = view.secret.scale, .reads = {{view.secret.node, position}}}};
    for (const Varying& guard : in_range) formula = guarded(std::move(formula), guard);
    return Value::of(std::move(formula));
  }
  const bool is_real = view.type.base == Base::Double;
  if (!view.table) return {{{}, nullptr, is_real}};
  if (position.is_affine() && in_range.empty()) return {Varying{position.at, view.table, is_real}.simplified()};
  std::vector<const Varying*> followed = {&position};
  for (const Varying& guard : in_range) followed.push_back(&guard);
  return {tabulate(followed, is_real, [&](const Cursor& x) -> int64_t {
    for (size_t guard = 1; guard < followed.size(); ++guard) {
      if (x.word(guard) == 0) return 0;
    }
    return view.table->at(static_cast<size_t>(x.word(0)));
  })};
}

Value Vectoriser::load(const Place& place) {
  note_use(place, UseKind::Read);
  return chosen(element(contents(*place.storage), place.offset, place.in_range), place);
}

void Vectoriser::store(const Place& place, Value value, UseKind kind, const Loops& elements, Location where) {
  if (!place.digits.empty()) return add_at_secret(place, std::move(value), kind, elements, where);
  Storage& storage = *place.storage;
  View& view = storage.array;
  make_writable(storage, where);
  note_use(place, kind);
  const size_t size = size_of(storage);
  const Loops loops = united(open_loops(0, open_.size()), elements);
  const Varying position = own_position(storage, place.offset);
  std::vector<Varying> guards = guards_since(storage.declared_at);
  std::ranges::copy(place.in_range, std::back_inserter(guards));

  const auto for_each_write = [&](auto write) {
    std::vector<const Varying*> followed = {&position, &value.known};
    for (const Varying& guard : guards) followed.push_back(&guard);
    const Loops moving = loops_of(followed);
    table_size(moving);
    for_each_turn(moving, followed, [&](const Cursor& x) {
      for (size_t guard = 2; guard < followed.size(); ++guard) {
        if (x.word(guard) == 0) return;
      }
      write(static_cast<size_t>(x.word(0)), x.word(1));
    });
  };
  if (kind == UseKind::Write && !storage.is_written.empty())
    for_each_write([&](size_t at, int64_t) { storage.is_written[at] = true; });
  if (!value.is_secret) {
    if (view.table.use_count() != 1) {
      view.table = view.table ? std::make_shared<Words>(*view.table) : std::make_shared<Words>(size);
      lessons_.steps += size / 16;
    }
    for_each_write([&](size_t at, int64_t word) { (*view.table)[at] = word; });
    return;
  }

  if (storage.first_live.empty()) {
    storage.first_live.resize(size);
    lessons_.steps += size / 16;
    const Loop all = builder_.new_loop(size);
    const Varying each{Affine::counter_of(all)};
    if (view.secret.node != kNoArray)
      storage.pending = {
          {.loops = {all}, .result = each, .scale = view.secret.scale, .reads = {{view.secret.node, each}}}};
  }
  if (kind == UseKind::Write)
    for_each_write([&](size_t at, int64_t) { storage.first_live[at] = static_cast<uint32_t>(storage.pending.size()); });
  for (const Varying& guard : guards) value.secret = guarded(std::move(value.secret), guard);
  for (ArrayTerm& term : value.secret) {
    term.loops = united(term.loops, loops);
    term.result = position;
  }
  if (storage.pending.empty() || !value.secret.empty()) storage.last_write = where;
  append(storage.pending, std::move(value.secret), where);
}

View Vectoriser::slice(const Place& place) {
  if (!place.digits.empty()) {
    const Loop elements = builder_.new_loop(count_elements(place.shape));
    return array_of(place.shape, {elements}, load(along(place, elements)), {Base::EncInt}, place.where);
  }
  note_use(along(place, builder_.new_loop(count_elements(place.shape))), UseKind::Read);
  View view = contents(*place.storage);
  view.shape = place.shape;
  view.first = plus(view.first, place.offset);
  std::ranges::copy(place.in_range, std::back_inserter(view.in_range));
  return view;
}

void Vectoriser::store_all(const Place& place, const View& view, UseKind kind, Location where) {
  const Loop elements = builder_.new_loop(count_elements(view.shape));
  store(along(place, elements), element(view, {Affine::counter_of(elements)}, {}), kind, {elements}, where);
}

}  // namespace t2::vectorising
