// Variables and arrays: declaring, indexing, reading and writing them.
#include <fmt/format.h>

#include <utility>

#include "compiler/frontend/unroll/unroller.hpp"

namespace t2 {

std::vector<size_t> Unroller::lengths(const TypeSyntax& written) {
  std::vector<size_t> result;
  for (const Expr* expr : written.lengths) {
    const int64_t length = expr != nullptr ? integer(*expr) : 0;
    if (length < 0) throw CompileError(expr->where, fmt::format("an array's length cannot be {}", length));
    result.push_back(expr != nullptr ? static_cast<size_t>(length) : kOpenLength);
  }
  return result;
}

Array Unroller::zeros(std::vector<size_t> shape, Type type, Location where) {
  std::ranges::replace(shape, kOpenLength, size_t{0});
  uint64_t count = 1;
  for (const size_t length : shape) {
    limits_.elements.enforce(length, where, "this array");
    limits_.elements.enforce(count *= length, where, "this array");
  }
  Array array{std::move(shape), Cells(count, operand_cell({}, type, where), arrays_)};
  account(where);
  return array;
}

void Unroller::account(Location where) {
  limits_.live.enforce(arrays_.live, where, "with this array, the program");
  spend(std::exchange(arrays_.work, 0), where);
}

void Unroller::set(Array& array, size_t index, const Cell& cell, Location where) {
  array.cells.for_writing(index) = cell;
  account(where);
}

Array Unroller::fit(Array array, std::span<const size_t> lengths, Location where) const {
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] == kOpenLength || lengths[i] == array.shape[i]) continue;
    Shape wanted(lengths.size());
    std::ranges::transform(lengths, array.shape, wanted.begin(),
                           [](size_t declared, size_t given) { return declared == kOpenLength ? given : declared; });
    throw CompileError(
        where, fmt::format("an array of {0} {1} cannot be assigned to one of {0} {2}",
                           wanted.size() > 1 ? "shape" : "length", shape_text(array.shape), shape_text(wanted)));
  }
  return array;
}

Storage& Unroller::bind(const Variable& variable) {
  Storage& storage = variable.is_global ? globals_[variable.slot] : frames_.back().variables[variable.slot];
  storage.declared = lengths(variable.written);
  storage.variable = &variable;
  storage.serial = serial_++;
  return storage;
}

void Unroller::declare(const Variable& variable) {
  Storage& storage = bind(variable);
  if (variable.is_input) {
    declare_input(variable, storage);
  } else if (variable.initialiser != nullptr) {
    storage.contents = assigned(*variable.initialiser, variable.type, storage.declared, &variable);
  } else {
    storage.contents = zeros(storage.declared, variable.type, variable.where);
  }
}

Place Unroller::locate(const Expr& expr, Storage& temporary) {
  if (expr.kind == ExprKind::Name) {
    const Variable& variable = *expr.variable;
    return {&(variable.is_global ? globals_ : frames_.back().variables)[variable.slot]};
  }
  if (expr.kind == ExprKind::Field || expr.kind == ExprKind::Element) return locate_on_heap(expr);
  if (expr.kind != ExprKind::Index) {
    temporary.contents = value(expr);
    return {&temporary};
  }
  // Every index is evaluated before any is applied, since evaluating one may resize the array.
  std::vector<const Expr*> steps;
  const Expr* root = &expr;
  for (; root->kind == ExprKind::Index; root = root->operands[0]) steps.insert(steps.begin(), root);
  Place place = locate(*root, temporary);
  std::vector<Cell> positions;
  positions.reserve(steps.size());
  for (const Expr* step : steps) positions.push_back(scalar(*step->operands[1]));
  for (size_t i = 0; i < steps.size(); ++i) index(place, positions[i], *steps[i]);
  return place;
}

void Unroller::index(Place& place, const Cell& position, const Expr& expr) {
  const Location where = expr.operands[1]->where;
  const size_t length = place.shape()[0];
  ++place.depth;
  const size_t stride = count_elements(place.shape());
  if (!position.encrypted()) {
    const int64_t at = position.value.integer;
    if (at < 0 || static_cast<size_t>(at) >= length) {
      throw CompileError(where, fmt::format("index {} is out of bounds: '{}' has {} element{}", at,
                                            source_.slice(expr.operands[0]->where), length, length == 1 ? "" : "s"));
    }
    place.offset += static_cast<size_t>(at) * stride;
    return;
  }

  std::vector<std::pair<NodeId, size_t>> scan;
  for (size_t at = 0; at < length; ++at) {
    const NodeId matches = words_.is_position(position.node, at, where);
    if (matches == kNoNode) break;
    if (!place.scan) {
      scan.emplace_back(matches, at * stride);
      continue;
    }
    for (const auto& [outer, offset] : *place.scan)
      scan.emplace_back(words_.both(outer, matches, where), offset + at * stride);
  }
  place.scan = std::move(scan);
}

Cell Unroller::load(const Place& place, size_t element, Type type, Location where) {
  const Cells& cells = place.storage->contents.cells;
  if (!place.scan) return cells[place.offset + element];
  std::vector<std::pair<NodeId, NodeId>> candidates;
  for (const auto& [condition, offset] : *place.scan) {
    candidates.emplace_back(condition, lift(cells[place.offset + offset + element], type, where));
  }
  return Cell::of(words_.pick(candidates, word_type(type), where));
}

Array Unroller::load(const Place& place, Type type, Location where) {
  const size_t count = count_elements(place.shape());
  Array array{{place.shape().begin(), place.shape().end()},
              place.scan ? Cells(count, {}, arrays_) : place.storage->contents.cells.slice(place.offset, count)};
  account(where);
  for (size_t i = 0; place.scan && i < count; ++i) set(array, i, load(place, i, type, where), where);
  return array;
}

void Unroller::store(const Place& place, size_t element, const Cell& cell, Location where) {
  if (!place.scan) {
    write(*place.storage, place.offset + element, cell, where);
    return;
  }
  for (const auto& [condition, offset] : *place.scan) {
    const size_t at = place.offset + offset + element;
    write(*place.storage, at,
          Cell::of(words_.select(condition, cell.node, place.storage->contents.cells[at].node, where)), where);
  }
}

void Unroller::write(Storage& storage, size_t offset, const Cell& cell, Location where) {
  if (is_outside_branch(storage)) {
    if (!cell.encrypted() && storage.variable == nullptr)
      refuse_under_secret("assignment to a public field or element", where, "make it an EncInt");
    if (!cell.encrypted()) {
      refuse_under_secret(fmt::format("assignment to public '{}'", storage.variable->name), where,
                          fmt::format("make '{}' encrypted, or declare it inside the branch", storage.variable->name));
    }
    branches_.back().overwritten.try_emplace({storage.serial, offset}, &storage, storage.contents.cells[offset].node);
  }
  set(storage.contents, offset, cell, where);
}

Array Unroller::assign(const Expr& expr) {
  Storage unused;
  const Expr* root = expr.operands[0];
  while (root->kind == ExprKind::Index) root = root->operands[0];
  Storage& storage = *locate(*root, unused).storage;
  const bool is_whole = root == expr.operands[0];

  const auto wanted = std::span(is_whole ? storage.declared : storage.contents.shape).last(expr.type.rank);
  Array array = assigned(*expr.operands[1], expr.type, std::vector(wanted.begin(), wanted.end()), storage.variable);
  const Place place = locate(*expr.operands[0], unused);
  if (is_whole && !is_outside_branch(storage)) return storage.contents = std::move(array);
  if (is_whole && array.shape != storage.contents.shape)
    refuse_under_secret("change of length", expr.where, "give the array its length before the branch");
  array = fit(std::move(array), place.shape(), expr.where);
  spend(expr.type.rank > 0 ? array.cells.size() : 0, expr.where);
  for (size_t i = 0; i < array.cells.size(); ++i) store(place, i, array.cells[i], expr.where);
  return array;
}

}  // namespace t2
