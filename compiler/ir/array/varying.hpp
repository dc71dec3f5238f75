// A public value that depends on the counters of some loops: an index, a weight or a condition.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace t2 {

/// A loop whose counter runs from 0 to `length` - 1. An outer loop has a smaller `id` than the loops inside it.
struct Loop {
  uint32_t id = 0;
  size_t length = 0;

  auto operator<=>(const Loop&) const = default;
};

/// Lists of loops are sorted.
using Loops = std::vector<Loop>;

Loops united(const Loops& a, const Loops& b);
Loops without(const Loops& a, const Loops& b);
/// Returns the product of the lengths, or SIZE_MAX if that overflows.
size_t count_turns(const Loops& loops);

/// The sum of `constant` and of each loop's counter times its stride. Arithmetic wraps at 64 bits.
struct Affine {
  int64_t constant = 0;
  /// Sorted by loop. No stride is zero.
  std::vector<std::pair<Loop, int64_t>> strides;

  static Affine counter_of(Loop loop);
  /// Numbers the turns of `loops` in row-major order.
  static Affine turn_of(const Loops& loops);
  int64_t stride_of(Loop loop) const;
  bool operator==(const Affine&) const = default;
};

Affine operator+(const Affine& a, const Affine& b);
Affine operator*(const Affine& a, int64_t factor);

/// Each word is an integer, or the bits of a double.
using Words = std::vector<int64_t>;

struct Varying {
  /// The value itself, or its position in `table` if there is one. That position is in range on every turn.
  Affine at;
  std::shared_ptr<const Words> table;
  bool is_real = false;

  static Varying of_integer(int64_t value) { return {{value}}; }
  static Varying of_real(double value) { return {{std::bit_cast<int64_t>(value)}, nullptr, true}; }
  /// Takes a word for each turn of `loops`. If they are all equal, the result is a constant.
  static Varying of_words(const Loops& loops, Words words, bool is_real);

  bool is_constant() const { return at.strides.empty() && !table; }
  bool is_affine() const { return !table && !is_real; }
  double number(int64_t word) const { return is_real ? std::bit_cast<double>(word) : static_cast<double>(word); }
  Loops loops() const;
  /// Returns the value on one turn of `loop`.
  Varying on_turn(Loop loop, size_t turn) const;
  /// Drops a table of which only one word is read.
  Varying simplified() &&;
  bool operator==(const Varying& other) const;
};

/// Steps through the turns of some loops in row-major order, and follows several values as it goes.
class Cursor {
 public:
  /// The values must outlive the cursor. Any other loop that they depend on stays at its first turn.
  Cursor(const Loops& loops, std::span<const Varying* const> values);

  size_t turns() const { return turns_; }
  int64_t position(size_t value) const { return positions_[value]; }
  int64_t word(size_t value) const {
    return tables_[value] != nullptr ? tables_[value][positions_[value]] : positions_[value];
  }
  /// Moves to a turn. Moving to the next one is quick.
  void seek(size_t turn);

 private:
  void move(size_t loop, size_t counter);

  std::vector<size_t> lengths_;
  std::vector<size_t> counters_;
  /// By loop, then by value.
  std::vector<int64_t> strides_;
  std::vector<int64_t> positions_;
  std::vector<const int64_t*> tables_;
  size_t turns_;
  size_t turn_ = 0;
};

/// Calls `visit` with a cursor on each turn of `loops`.
template <typename Visit>
void for_each_turn(const Loops& loops, const std::vector<const Varying*>& values, Visit visit) {
  Cursor cursor(loops, values);
  for (size_t turn = 0; turn < cursor.turns(); ++turn) {
    cursor.seek(turn);
    visit(std::as_const(cursor));
  }
}

}  // namespace t2
