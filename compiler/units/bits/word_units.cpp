#include "compiler/units/bits/word_units.hpp"

#include <deque>

#include "compiler/units/bits/adders.hpp"
#include "compiler/units/bits/bit_sum.hpp"

namespace t2::units {
namespace {

Bit all_of(GateBuilder& gates, std::span<const Bit> bits) {
  if (bits.size() <= 1) return bits.empty() ? Bit::constant(true) : bits[0];
  const Bit low = all_of(gates, bits.first(bits.size() / 2));
  return gates.both(low, all_of(gates, bits.subspan(bits.size() / 2)));
}

Word reversed(Word a) {
  std::ranges::reverse(a);
  return a;
}

/// A remainder that went negative is not restored: the next step adds the divisor instead of taking it away.
Division divide_without_restoring(GateBuilder& gates, const Word& a, const Word& b) {
  const size_t width = a.size();
  Division result{Word(width), Word(width)};
  Word& remainder = result.remainder;
  Bit subtracts = Bit::constant(true);
  for (size_t i = width; i-- > 0;) {
    remainder.insert(remainder.begin(), a[i]);
    Word step(width + 1, subtracts);
    for (size_t j = 0; j < width; ++j) step[j] = gates.parity(b[j], subtracts);
    remainder = add(gates, remainder, step, subtracts);
    result.quotient[i] = subtracts = ~remainder.back();
    remainder.pop_back();
  }
  remainder = add(gates, remainder, select(gates, subtracts, Word(width), b));
  return result;
}

Division divide_unsigned(GateBuilder& gates, const Word& a, const Word& b) {
  if (gates.options().divider == Divider::NonRestoring) return divide_without_restoring(gates, a, b);
  const size_t width = a.size();
  Division result{Word(width), {}};
  for (size_t i = width; i-- > 0;) {
    // The remainder grows by one bit a step, so the divisor fits only if its higher bits are all zero.
    result.remainder.insert(result.remainder.begin(), a[i]);
    const auto [difference, no_borrow] = add_with_carry(gates, result.remainder, invert(b), Bit::constant(true));
    result.quotient[i] =
        gates.both(no_borrow, all_of(gates, std::span<const Bit>(invert(b)).subspan(difference.size())));
    result.remainder = select(gates, result.quotient[i], difference, result.remainder);
  }
  return result;
}

}  // namespace

Word invert(Word a) {
  for (Bit& bit : a) bit = ~bit;
  return a;
}

Word select(GateBuilder& gates, Bit condition, const Word& yes, const Word& no) {
  Word result(yes.size());
  for (size_t i = 0; i < result.size(); ++i) result[i] = gates.select(condition, yes[i], no[i]);
  return result;
}

Word add(GateBuilder& gates, const Word& a, const Word& b, Bit carry) {
  return add_with_carry(gates, a, b, carry).first;
}

Word subtract(GateBuilder& gates, const Word& a, const Word& b) {
  return add(gates, a, invert(b), Bit::constant(true));
}

Word negate_if(GateBuilder& gates, Bit negative, const Word& a) {
  Word flipped(a.size());
  for (size_t i = 0; i < a.size(); ++i) flipped[i] = gates.parity(a[i], negative);
  return add(gates, flipped, Word(a.size()), negative);
}

Word multiply(GateBuilder& gates, const Word& a, const Word& b) {
  const auto width = static_cast<uint32_t>(a.size());
  if (gates.options().carries == Carries::Prefix)
    return add_columns(gates, BitSum(a).times(gates, BitSum(b)).columns(width));
  Word product(width);
  std::deque<Bit> carries;
  for (size_t position = 0; position < width; ++position) {
    std::deque<Bit> column;
    std::deque<Bit> next;
    for (size_t i = 0; i <= position; ++i) {
      const Bit term = gates.both(a[i], b[position - i]);
      // A square has each cross term twice, which is once in the next column.
      if (const auto twin = std::ranges::find(column, term); twin != column.end()) {
        column.erase(twin);
        next.push_back(term);
      } else if (term != Bit{}) {
        column.push_back(term);
      }
    }
    column.insert(column.end(), carries.begin(), carries.end());
    const auto take = [&] {
      if (column.empty()) return Bit{};
      const Bit bit = column.front();
      column.pop_front();
      return bit;
    };
    while (column.size() > 1) {
      const std::array<Bit, 3> bits = {take(), take(), take()};
      const auto [sum, carry] = gates.full_adder(bits[0], bits[1], bits[2]);
      column.push_back(sum);
      next.push_back(carry);
    }
    product[position] = take();
    carries = std::move(next);
  }
  return product;
}

Division divide(GateBuilder& gates, const Word& a, const Word& b, bool is_signed) {
  if (!is_signed) return divide_unsigned(gates, a, b);
  const Word dividend = negate_if(gates, a.back(), a);
  const Division sizes = divide_unsigned(gates, dividend, negate_if(gates, b.back(), b));
  return {negate_if(gates, gates.parity(a.back(), b.back()), sizes.quotient),
          negate_if(gates, a.back(), sizes.remainder)};
}

Bit equal(GateBuilder& gates, const Word& a, const Word& b) {
  Word same(a.size());
  for (size_t i = 0; i < a.size(); ++i) same[i] = ~gates.parity(a[i], b[i]);
  return all_of(gates, same);
}

Bit less_than(GateBuilder& gates, Word a, Word b, bool is_signed) {
  if (is_signed) std::swap(a.back(), b.back());
  return carry_out(gates, invert(std::move(a)), b);
}

Ordered order_from_top(GateBuilder& gates, Word a, Word b, bool is_signed) {
  const auto flip_sign = [&](Word& word) { word.back() = word.back().flipped_if(is_signed); };
  flip_sign(a);
  flip_sign(b);
  Ordered result{a, b};
  // Whether the bits so far have shown that `a` is less than `b`, or greater.
  Bit is_less;
  Bit is_greater;
  for (size_t i = a.size(); i-- > 0;) {
    const Bit is_tied = ~gates.sum(is_less, is_greater);
    const Bit only_b = gates.both(~a[i], b[i]);
    const Bit turns_less = gates.both(is_tied, only_b);
    result.greater[i] = gates.sum(gates.select(is_less, b[i], a[i]), turns_less);
    result.lesser[i] = gates.sum(a[i], b[i], result.greater[i]);
    is_less = gates.sum(is_less, turns_less);
    is_greater = gates.sum(is_greater, gates.both(is_tied, gates.sum(a[i], only_b, b[i])));
  }
  flip_sign(result.lesser);
  flip_sign(result.greater);
  return result;
}

Word shift_left(GateBuilder& gates, Word a, const Word& count) {
  return reversed(shift_right(gates, reversed(std::move(a)), count, Bit::constant(false)));
}

Word shift_right(GateBuilder& gates, Word a, const Word& count, Bit fill) {
  const size_t width = a.size();
  size_t stage = 0;
  for (size_t steps = 1; steps < width && stage < count.size(); steps *= 2, ++stage) {
    Word moved(a.begin() + static_cast<ptrdiff_t>(steps), a.end());
    moved.resize(width, fill);
    a = select(gates, count[stage], moved, a);
  }
  const Bit in_range = all_of(gates, std::span<const Bit>(invert(count)).subspan(stage));
  return select(gates, in_range, a, Word(width, fill));
}

Word circular_shift(GateBuilder& gates, Word a, const Word& count, bool count_is_signed, int direction) {
  const int64_t width = std::ssize(a);
  int64_t steps = direction;
  for (size_t i = 0; i < count.size(); ++i, steps = 2 * steps % width) {
    const bool is_sign = count_is_signed && i + 1 == count.size();
    Word moved = a;
    std::ranges::rotate(moved, moved.begin() + wrap_lane(is_sign ? steps : -steps, width));
    a = select(gates, count[i], moved, a);
  }
  return a;
}

}  // namespace t2::units
