// Arithmetic on public values that vary from turn to turn. Sums of counters stay affine, and the rest become tables.
#pragma once

#include "compiler/frontend/common/operators.hpp"
#include "compiler/ir/array/varying.hpp"

namespace t2::vectorising {

/// Thrown where the program has no array graph.
struct Obstacle : CompileError {
  using CompileError::CompileError;
};

/// Thrown where a table or an array would be too large. Running the outermost loop turn by turn may avoid that.
struct TooLarge : std::exception {};

/// Returns the number of turns, or throws TooLarge if a table could not have a word for each.
size_t table_size(const Loops& loops);
Loops loops_of(const std::vector<const Varying*>& values);

/// Makes a table of the words that `compute` gives, from a cursor that follows the operands.
template <typename Compute>
Varying tabulate(const std::vector<const Varying*>& operands, bool is_real, Compute compute) {
  const Loops loops = loops_of(operands);
  Words words;
  words.reserve(table_size(loops));
  for_each_turn(loops, operands, [&](const Cursor& cursor) { words.push_back(compute(cursor)); });
  return Varying::of_words(loops, std::move(words), is_real);
}

Varying varying_of(PublicValue value);
PublicValue value_of(const Varying& value, int64_t word);

/// An operator with one operand gets it twice.
Varying operate(const Operator& op, const Varying& a, const Varying& b, Location where);
Varying plus(const Varying& a, const Varying& b);
Varying times(const Varying& a, int64_t factor);
Varying as_real(const Varying& value);
Varying truncated(const Varying& value, Location where);
/// Adds up the turns of `loops`, in order.
Varying summed_over(const Varying& value, const Loops& loops, Location where);
Varying selected(const Varying& condition, const Varying& yes, const Varying& no);

/// These give 0 or 1.
Varying truth_of(const Varying& value);
Varying inverted(const Varying& value);
Varying all_of(const std::vector<const Varying*>& conditions);
Varying is_below(const Varying& index, size_t length);

inline bool always(const Varying& condition) { return condition.is_constant() && condition.at.constant != 0; }
inline bool never(const Varying& condition) { return condition.is_constant() && condition.at.constant == 0; }

}  // namespace t2::vectorising
