// What only eJava needs: objects and arrays behind references, tapes, and Java's order of evaluation and width of int.
#include <fmt/core.h>

#include "compiler/frontend/unroll/unroller.hpp"

namespace t2 {
namespace {

/// Nothing on the heap is freed, so each allocation counts as this many steps, and a loop cannot fill the memory.
constexpr uint64_t kStepsForAnAllocation = 100;

}  // namespace

Cell Unroller::allocate(Array contents, const ObjectLayout* layout, Location where) {
  spend(kStepsForAnAllocation, where);
  heap_.push_back({{.serial = serial_++, .contents = std::move(contents)}, layout});
  return {PublicValue::of_integer(std::ssize(heap_))};
}

Cell Unroller::new_object(const Expr& expr) {
  const std::vector<Type>& types = expr.layout->fields;
  Array fields = zeros({types.size()}, {Base::Int}, expr.where);
  for (size_t i = 0; i < types.size(); ++i) set(fields, i, operand_cell({}, types[i], expr.where), expr.where);
  return allocate(std::move(fields), expr.layout, expr.where);
}

Cell Unroller::new_array(const Expr& expr, std::span<const size_t> lengths) {
  const bool holds_arrays = lengths.size() > 1;
  Array elements = zeros({lengths[0]}, holds_arrays ? Type{Base::Int} : expr.operand_type, expr.where);
  for (size_t i = 0; holds_arrays && i < lengths[0]; ++i)
    set(elements, i, new_array(expr, lengths.subspan(1)), expr.where);
  return allocate(std::move(elements), nullptr, expr.where);
}

Cell Unroller::listed_array(const Expr& expr) {
  return allocate(assigned_list(expr, expr.operand_type.with_rank(1), std::array{kOpenLength}, nullptr), nullptr,
                  expr.where);
}

Unroller::Object& Unroller::object_at(const Cell& reference, const Expr& written) {
  if (reference.value.integer == 0) {
    throw CompileError(written.where, fmt::format("'{}' is null here", source_.slice(written.where)),
                       "give it an object or an array first, with new");
  }
  return heap_[static_cast<size_t>(reference.value.integer) - 1];
}

Place Unroller::locate_on_heap(const Expr& expr) {
  Storage& storage = object_at(scalar(*expr.operands[0]), *expr.operands[0]).storage;
  if (expr.kind == ExprKind::Field) return {&storage, 1, expr.member};
  Place place{&storage};
  index(place, scalar(*expr.operands[1]), expr);
  return place;
}

Cell Unroller::change_in_order(const Expr& expr) {
  Storage unused;
  const Place place = locate(*expr.operands[0], unused);
  const bool is_update = expr.kind != ExprKind::Assign;
  const Cell before = is_update ? load(place, 0, expr.type, expr.where) : Cell();
  const Cell operand = scalar(*expr.operands[1]);
  const Cell after = operand_cell(is_update ? binary(expr, before, operand) : operand, expr.type, expr.where);
  store(place, 0, after, expr.where);
  return expr.kind == ExprKind::PostUpdate ? before : after;
}

Cell Unroller::read_tape(const Expr& expr) {
  const auto position = expr.operands.empty() ? std::nullopt : std::optional<Integer>(integer(*expr.operands[0]));
  if (!position && !branches_.empty()) refuse_under_secret("read", expr.where, "read the word before the branch");
  if (expr.builtin == Builtin::PrivateTape) return Cell::of(tapes_->private_word(position, expr.where));
  return {PublicValue::of_integer(tapes_->public_word(position, expr.where).get_si())};
}

Cell Unroller::in_the_clear(const Operator& op, PublicValue a, PublicValue b, Location where) const {
  if (!program_.java) return {op.in_the_clear({a, b, where})};
  const bool is_narrow = program_.java->int_bits == 32;
  if (op.takes_count()) b.integer &= program_.java->int_bits - 1;
  if (is_narrow && op.spelling == ">>>") a.integer = static_cast<uint32_t>(a.integer);
  const PublicValue result = op.in_the_clear({a, b, where});
  return {is_narrow ? PublicValue::of_integer(static_cast<int32_t>(result.integer)) : result};
}

}  // namespace t2
