// Evaluates expressions: public operands are computed, and encrypted ones add nodes.
#include <cmath>

#include "compiler/frontend/unroll/unroller.hpp"

namespace t2 {

Cell Unroller::scalar(const Expr& expr) {
  const Nested nested(*this, expr.where);
  const std::vector<Expr*>& operands = expr.operands;
  switch (expr.kind) {
    case ExprKind::Literal: return {expr.literal};
    case ExprKind::Name:
    case ExprKind::Field:
    case ExprKind::Element:
    case ExprKind::Index: {
      Storage temporary;
      return load(locate(expr, temporary), 0, expr.type, expr.where);
    }
    case ExprKind::Size: {
      Storage temporary;
      return {PublicValue::of_integer(static_cast<int64_t>(locate(*operands[0], temporary).shape()[0]))};
    }
    case ExprKind::Unary: return unary(expr, scalar(*operands[0]));
    case ExprKind::Binary: {
      if (expr.op->is_logical()) return logical(expr);
      const Cell left = scalar(*operands[0]);
      return binary(expr, left, scalar(*operands[1]));
    }
    case ExprKind::Update:
    case ExprKind::PostUpdate: return program_.java ? change_in_order(expr) : update(expr);
    case ExprKind::Cast: return cast(expr, scalar(*operands[0]));
    case ExprKind::Ternary: return ternary(expr).cells[0];
    case ExprKind::Assign: return program_.java ? change_in_order(expr) : assign(expr).cells[0];
    case ExprKind::NewObject: return new_object(expr);
    case ExprKind::NewArray: return new_array(expr, lengths({.lengths = operands}));
    case ExprKind::ListedArray: return listed_array(expr);
    case ExprKind::Length:
      return {PublicValue::of_integer(
          static_cast<int64_t>(object_at(scalar(*operands[0]), *operands[0]).storage.contents.shape[0]))};
    case ExprKind::MethodCall:
    case ExprKind::Call: return expr.function != nullptr ? call(expr).cells[0] : call_builtin(expr);
    default: throw std::logic_error("not a single value");
  }
}

Array Unroller::value(const Expr& expr) {
  if (expr.type.rank == 0) return Array::of(scalar(expr));
  const Nested nested(*this, expr.where);
  switch (expr.kind) {
    case ExprKind::New: return zeros(lengths(expr.written), expr.type, expr.where);
    case ExprKind::Ternary: return ternary(expr);
    case ExprKind::Assign: return assign(expr);
    case ExprKind::Call:
      if (expr.function != nullptr) return call(expr);
      if (expr.builtin == Builtin::Assume) return assume(expr);
      return expr.builtin == Builtin::SumLanes || expr.own ? operate_on_elements(expr) : call_array_builtin(expr);
    case ExprKind::Unary:
    case ExprKind::Binary:
    case ExprKind::Cast: return operate_on_elements(expr);
    case ExprKind::Update:
    case ExprKind::PostUpdate: return update_elements(expr);
    case ExprKind::Name:
    case ExprKind::Index: {
      Storage temporary;
      return load(locate(expr, temporary), expr.type, expr.where);
    }
    default: throw std::logic_error("not an array");
  }
}

NodeId Unroller::lift(const Cell& cell, Type type, Location where) {
  return cell.encrypted() ? words_.convert(cell.node, word_type(type), where)
                          : words_.constant(cell.value, type, where);
}

Cell Unroller::operand_cell(const Cell& cell, Type type, Location where) {
  return type.encrypted() ? Cell::of(lift(cell, type, where)) : assigned_cell(cell, type, nullptr, where);
}

Array Unroller::as_operand(Array array, const Expr& source, Type type) {
  return converted(std::move(array), source.type, type.with_rank(source.type.rank), source.where,
                   [&](const Cell& cell) { return operand_cell(cell, type, source.where); });
}

Cell Unroller::unary(const Expr& expr, const Cell& operand) {
  if (!operand.encrypted()) return in_the_clear(*expr.op, operand.value, operand.value, expr.where);
  return Cell::of(expr.op->encrypted({words_, operand.node, kNoNode, expr.type.element(), expr.where}));
}

Cell Unroller::binary(const Expr& expr, const Cell& left, const Cell& right) {
  const Operator& op = *expr.op;
  const Type type = expr.operand_type;
  if (!type.encrypted()) {
    if (op.spelling == "<<" && left.value.truth() && right.value.integer >= 64 && !program_.java) {
      words_.warn({expr.where, "an int has 64 bits, so this shift gives 0",
                   "for a wider word, cast first, as in (EncUint<128>) 1 << COUNT"});
    }
    return in_the_clear(op, left.value, right.value, expr.where);
  }

  const Cell a = operand_cell(left, type, expr.operands[0]->where);
  const Location second = expr.operands[1]->where;
  if (op.takes_count()) {
    const bool is_signed = op.typing == Typing::CircularShift;
    if (!is_signed && right.value.integer < 0) throw CompileError(second, "the shift count is negative");
    const NodeId count =
        right.encrypted() ? right.node : graph_.add_constant(right.value.integer, {64, is_signed}, second);
    return arithmetic(op, a, Cell::of(count), type, expr.where);
  }
  if (op.spelling == "/") return divide(a, right, type, expr.where, second);
  return arithmetic(op, a, operand_cell(right, type, second), type, expr.where);
}

Cell Unroller::arithmetic(const Operator& op, const Cell& a, const Cell& b, Type type, Location where) {
  if (!type.encrypted()) return {op.in_the_clear({a.value, b.value, where})};
  return Cell::of(op.encrypted({words_, a.node, b.node, type, where}));
}

Cell Unroller::divide(const Cell& dividend, const Cell& divisor, Type type, Location where, Location divisor_where) {
  const Operator& over = *find_infix("/");
  if (!type.encrypted() || graph_.domain != Domain::Real)
    return arithmetic(over, dividend, operand_cell(divisor, type, divisor_where), type, where);
  const Cell reciprocal = divisor.encrypted()
                              ? Cell::of(words_.reciprocal(divisor.node, divisor_where))
                              : Cell{over.in_the_clear({PublicValue::of_real(1), divisor.value, where})};
  return arithmetic(*find_infix("*"), dividend, operand_cell(reciprocal, type, divisor_where), type, where);
}

Cell Unroller::truth_of(const Cell& cell, Location where) {
  return cell.encrypted() ? Cell::of(words_.not_zero(cell.node, where))
                          : Cell{PublicValue::of_truth(cell.value.truth())};
}

Cell Unroller::connect(const Expr& expr, const Cell& left, const Cell& right) {
  const bool is_or = expr.op->notation == Notation::LogicalOr;
  Cell result;
  if (!left.encrypted()) {
    result = left.value.truth() == is_or ? left : right;
  } else if (!right.encrypted()) {
    result = right.value.truth() == is_or ? right : left;
  } else {
    result.node =
        is_or ? words_.either(left.node, right.node, expr.where) : words_.both(left.node, right.node, expr.where);
  }
  return operand_cell(result, expr.type, expr.where);
}

Cell Unroller::logical(const Expr& expr) {
  const bool is_or = expr.op->notation == Notation::LogicalOr;
  const Cell left = truth_of(scalar(*expr.operands[0]), expr.operands[0]->where);
  Cell right;
  const auto evaluate = [&] { right = truth_of(scalar(*expr.operands[1]), expr.operands[1]->where); };
  if (left.encrypted()) {
    // The right side's effects count only where C would have evaluated it.
    const std::function<void()> skip = [] {};
    branch(left.node, expr.where, is_or ? skip : evaluate, is_or ? evaluate : skip);
  } else if (left.value.truth() != is_or) {
    evaluate();
  }
  return connect(expr, left, right);
}

Cell Unroller::update(const Expr& expr) {
  const Cell operand = scalar(*expr.operands[1]);
  Storage unused;
  const Place place = locate(*expr.operands[0], unused);
  const Cell before = load(place, 0, expr.type, expr.where);
  const Cell after = assigned_cell(binary(expr, before, operand), expr.type, place.storage->variable, expr.where);
  store(place, 0, after, expr.where);
  return expr.kind == ExprKind::PostUpdate ? before : after;
}

Cell Unroller::cast(const Expr& expr, Cell cell) {
  const bool keeps_fraction = expr.type.encrypted() ? graph_.domain == Domain::Real : expr.type.base != Base::Int;
  if (cell.value.is_real && !keeps_fraction) {
    if (std::abs(cell.value.real) >= 0x1p63) throw CompileError(expr.where, "this value does not fit in an int");
    cell.value = PublicValue::of_integer(static_cast<int64_t>(cell.value.real));
  }
  return assigned_cell(cell, expr.type, &expr, expr.where);
}

Array Unroller::ternary(const Expr& expr) {
  const auto arm = [&](size_t i) { return as_operand(value(*expr.operands[i]), *expr.operands[i], expr.type); };
  const Expr& test = *expr.operands[0];
  if (picks_one_arm(expr)) return arm(scalar(test).value.truth() ? 1 : 2);

  Array condition = value(test);
  for (size_t i = 0; test.type.encrypted() && i < condition.cells.size(); ++i) {
    if (graph_.is_residue(condition.cells[i].node))
      set(condition, i, truth_of(condition.cells[i], test.where), test.where);
  }
  Array yes;
  Array no;
  if (test.type.encrypted() && test.type.rank == 0) {
    branch(condition.cells[0].node, test.where, [&] { yes = arm(1); }, [&] { no = arm(2); });
  } else {
    yes = arm(1);
    no = arm(2);
  }
  const auto choose = [&](std::span<const Cell> x) {
    if (!x[0].encrypted()) return x[x[0].value.truth() ? 1 : 2];
    return Cell::of(
        graph_.add(Op::Select, word_type(expr.type), {x[0].node, x[1].node, x[2].node}, test.where, kWrittenAsTernary));
  };
  if (expr.type.rank == 0) return Array::of(choose(std::array{condition.cells[0], yes.cells[0], no.cells[0]}));
  return each_element({condition, yes, no}, expr.where, choose);
}

}  // namespace t2
