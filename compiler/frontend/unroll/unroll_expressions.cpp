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
    case ExprKind::Index: {
      Storage temporary;
      return load(locate(expr, temporary), 0, expr.type, expr.where);
    }
    case ExprKind::Size: {
      Storage temporary;
      return {PublicValue::of_integer(static_cast<int64_t>(locate(*operands[0], temporary).shape()[0]))};
    }
    case ExprKind::Unary: {
      const Cell operand = scalar(*operands[0]);
      if (!operand.encrypted()) return {expr.op->in_the_clear({operand.value, operand.value, expr.where})};
      return Cell::of(expr.op->encrypted({words_, operand.node, kNoNode, expr.type, expr.where}));
    }
    case ExprKind::Binary: {
      if (expr.op->is_logical()) return logical(expr);
      const Cell left = scalar(*operands[0]);
      return binary(expr, left, scalar(*operands[1]));
    }
    case ExprKind::Update:
    case ExprKind::PostUpdate: return update(expr);
    case ExprKind::Cast: return cast(expr);
    case ExprKind::Ternary: return ternary(expr).cells[0];
    case ExprKind::Assign: return assign(expr).cells[0];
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
    case ExprKind::Call: return call(expr);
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

Cell Unroller::binary(const Expr& expr, const Cell& left, const Cell& right) {
  const Operator& op = *expr.op;
  const Type type = expr.operand_type;
  if (!type.encrypted()) {
    if (op.spelling == "<<" && left.value.truth() && right.value.integer >= 64) {
      words_.warn({expr.where, "an int has 64 bits, so this shift gives 0",
                   "for a wider word, cast first, as in (EncUint<128>) 1 << COUNT"});
    }
    return {op.in_the_clear({left.value, right.value, expr.where})};
  }

  const NodeId a = lift(left, type, expr.operands[0]->where);
  const Location second = expr.operands[1]->where;
  const auto with = [&](const Operator& applied, NodeId b) {
    return Cell::of(applied.encrypted({words_, a, b, type, expr.where}));
  };
  if (op.takes_count()) {
    const bool is_signed = op.typing == Typing::CircularShift;
    if (!is_signed && right.value.integer < 0) throw CompileError(second, "the shift count is negative");
    return with(op, right.encrypted() ? right.node : graph_.add_constant(right.value.integer, {64, is_signed}, second));
  }
  if (op.spelling == "/" && graph_.domain == Domain::Real) {
    const Cell reciprocal{op.in_the_clear({PublicValue::of_real(1), right.value, expr.where})};
    return with(*find_infix("*"), lift(reciprocal, type, second));
  }
  return with(op, lift(right, type, second));
}

Cell Unroller::logical(const Expr& expr) {
  const bool is_or = expr.op->notation == Notation::LogicalOr;
  const auto truth = [&](const Expr& operand) {
    const Cell cell = scalar(operand);
    if (cell.encrypted()) return Cell::of(words_.not_zero(cell.node, operand.where));
    return Cell{PublicValue::of_integer(cell.value.truth() ? 1 : 0)};
  };

  Cell result = truth(*expr.operands[0]);
  if (result.encrypted()) {
    // The right side's effects count only where C would have evaluated it.
    Cell right;
    const std::function<void()> evaluate = [&] { right = truth(*expr.operands[1]); };
    const std::function<void()> skip = [] {};
    branch(result.node, expr.where, is_or ? skip : evaluate, is_or ? evaluate : skip);
    if (right.encrypted()) {
      result.node =
          is_or ? words_.either(result.node, right.node, expr.where) : words_.both(result.node, right.node, expr.where);
    } else if (right.value.truth() == is_or) {
      result = right;
    }
  } else if (result.value.truth() != is_or) {
    result = truth(*expr.operands[1]);
  }
  return expr.type.encrypted() ? Cell::of(lift(result, expr.type, expr.where)) : result;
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

Cell Unroller::cast(const Expr& expr) {
  Cell cell = scalar(*expr.operands[0]);
  const bool keeps_fraction = expr.type.encrypted() ? graph_.domain == Domain::Real : expr.type.base != Base::Int;
  if (cell.value.is_real && !keeps_fraction) {
    if (std::abs(cell.value.real) >= 0x1p63) throw CompileError(expr.where, "this value does not fit in an int");
    cell.value = PublicValue::of_integer(static_cast<int64_t>(cell.value.real));
  }
  return assigned_cell(cell, expr.type, &expr, expr.where);
}

Array Unroller::ternary(const Expr& expr) {
  const auto arm = [&](size_t operand) {
    const Expr& chosen = *expr.operands[operand];
    return converted(value(chosen), chosen.type, expr.type, chosen.where, [&](const Cell& cell) {
      return expr.type.encrypted() ? Cell::of(lift(cell, expr.type, chosen.where))
                                   : assigned_cell(cell, expr.type, &expr, chosen.where);
    });
  };
  Cell condition = scalar(*expr.operands[0]);
  if (!condition.encrypted()) return arm(condition.value.truth() ? 1 : 2);

  Array yes;
  Array no;
  const Location where = expr.operands[0]->where;
  if (graph_.is_residue(condition.node)) condition.node = words_.not_zero(condition.node, where);
  branch(condition.node, where, [&] { yes = arm(1); }, [&] { no = arm(2); });
  if (yes.shape != no.shape)
    throw CompileError(expr.where, "an encrypted condition cannot choose between arrays of different lengths");
  for (size_t i = 0; i < yes.cells.size(); ++i) {
    const NodeId chosen = graph_.add(Op::Select, word_type(expr.type),
                                     {condition.node, yes.cells[i].node, no.cells[i].node}, where, kWrittenAsTernary);
    set(yes, i, Cell::of(chosen), where);
  }
  return yes;
}

}  // namespace t2
