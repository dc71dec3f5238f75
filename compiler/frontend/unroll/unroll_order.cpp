// The builtins that compare the elements of an array: the least, the greatest, their positions, and sorting.
#include <fmt/core.h>

#include <bit>

#include "compiler/frontend/unroll/unroller.hpp"

namespace t2 {

Unroller::Winner Unroller::tournament(const Expr& call, std::span<const Cell> elements, size_t first) {
  const bool wants_position = call.builtin == Builtin::PositionOfLeast || call.builtin == Builtin::PositionOfGreatest;
  if (elements.size() == 1) {
    const Cell position{PublicValue::of_integer(static_cast<int64_t>(first))};
    return {elements[0], wants_position ? operand_cell(position, call.type, call.where) : position};
  }
  const size_t half = std::bit_floor(elements.size() - 1);
  const Winner left = tournament(call, elements.first(half), first);
  const Winner right = tournament(call, elements.subspan(half), first + half);
  const bool wants_least = call.builtin == Builtin::Least || call.builtin == Builtin::PositionOfLeast;
  const Type type = call.operands[0]->type.element();
  const Cell value = arithmetic(*find_call(wants_least ? "min" : "max"), left.value, right.value, type, call.where);
  if (!wants_position) return {value};

  // The comparison is strict, so a tie gives the first position.
  const auto [a, b] = wants_least ? std::pair(right.value, left.value) : std::pair(left.value, right.value);
  if (!type.encrypted())
    return {value, (arithmetic(*find_infix("<"), a, b, type, call.where).value.truth() ? right : left).position};
  const NodeId right_wins = words_.compare(Op::Less, a.node, b.node, call.where);
  return {value, Cell::of(words_.select(right_wins, right.position.node, left.position.node, call.where))};
}

Array Unroller::extremes(const Expr& call, const LoopNest& nest, const Array& array) {
  Array result = result_of(nest, call.where);
  std::vector<Cell> elements(count_elements(nest.summed));
  if (elements.empty()) throw CompileError(call.where, fmt::format("'{}' needs at least one element", call.name));
  Shape lengths = nest.kept;
  lengths.insert(lengths.end(), nest.summed.begin(), nest.summed.end());
  Shape counters(lengths.size());
  const bool wants_position = call.builtin == Builtin::PositionOfLeast || call.builtin == Builtin::PositionOfGreatest;
  for (size_t i = 0; i < result.cells.size(); ++i) {
    for (Cell& element : elements) {
      element = array.cells[*nest.operands[0].position(counters)];
      step_indices(counters, lengths);
    }
    const Winner winner = tournament(call, elements, 0);
    set(result, i, wants_position ? winner.position : winner.value, call.where);
  }
  return result;
}

/// Integers compare at a great depth, so all pairs are compared at once. Each element then goes to its rank.
void Unroller::sort_by_ranks(std::vector<Cell>& row, Location where) {
  const size_t count = row.size();
  spend(count * count, where);
  std::vector<NodeId> ranks(count, graph_.add_constant(0, {}, where));
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = i + 1; j < count; ++j) {
      const NodeId is_swapped = words_.compare(Op::Less, row[j].node, row[i].node, where);
      ranks[i] = words_.apply(Op::Add, {}, ranks[i], is_swapped, where);
      ranks[j] = words_.apply(Op::Add, {}, ranks[j], words_.invert(is_swapped, where), where);
    }
  }
  const std::vector<Cell> unsorted = row;
  for (size_t rank = 0; rank < count; ++rank) {
    const NodeId wanted = graph_.add_constant(static_cast<int64_t>(rank), {}, where);
    std::vector<std::pair<NodeId, NodeId>> candidates;
    candidates.reserve(count);
    for (size_t i = 0; i < count; ++i)
      candidates.emplace_back(words_.compare(Op::Equal, ranks[i], wanted, where), unsorted[i].node);
    row[rank] = Cell::of(words_.pick(candidates, {}, where));
  }
}

/// This is Batcher's merge exchange, which takes any length, in about (log2 n)^2 / 2 rounds.
void Unroller::sort_by_network(std::vector<Cell>& row, Type type, Location where) {
  const size_t top = std::bit_floor(row.size() - 1);
  for (size_t bit = top; bit > 0; bit /= 2) {
    for (size_t limit = top, wanted = 0, gap = bit; gap > 0; gap = limit - bit, limit /= 2, wanted = bit) {
      spend(row.size(), where);
      for (size_t i = 0; i + gap < row.size(); ++i) {
        if ((i & bit) != wanted) continue;
        const Cell lesser = arithmetic(*find_call("min"), row[i], row[i + gap], type, where);
        row[i + gap] = arithmetic(*find_call("max"), row[i], row[i + gap], type, where);
        row[i] = lesser;
      }
    }
  }
}

Array Unroller::sorted(const Expr& call, Array array) {
  std::vector<Cell> row(array.shape.back());
  for (size_t first = 0; row.size() > 1 && first < array.cells.size(); first += row.size()) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = array.cells[first + i];
    // Under a given modulus, order is circular, so two elements could get one rank.
    if (call.type.encrypted() && graph_.domain == Domain::Integer && graph_.modulus == 0) {
      sort_by_ranks(row, call.where);
    } else {
      sort_by_network(row, call.type.element(), call.where);
    }
    for (size_t i = 0; i < row.size(); ++i) set(array, first + i, row[i], call.where);
  }
  return array;
}

}  // namespace t2
