#include "compiler/units/radix/radix_units.hpp"

#include <deque>
#include <utility>

namespace t2::radix {
namespace {

Digit opposite(const Digit& bit) { return total({{Digit::constant(1)}, {bit, -1}}); }

}  // namespace

Numeral Units::constant(const Integer& value, uint32_t width) const {
  Numeral result{{}, width};
  for (size_t i = 0; i < digit_count(width); ++i)
    result.digits.push_back(Digit::constant(low_bits(value >> (i * bits_), bits_of_digit(i, width)).get_si()));
  return result;
}

Columns Units::columns_of(const Numeral& a) {
  Columns columns;
  for (const Digit& digit : a.digits) columns.push_back({{digit}});
  return columns;
}

Columns Units::plus(Columns a, Columns b, int64_t sign) {
  for (size_t i = 0; i < a.size(); ++i) {
    for (Term& term : b[i]) a[i].push_back({std::move(term.digit), term.weight * sign});
  }
  return a;
}

Columns Units::product(const Numeral& a, const Numeral& b) {
  Columns columns(a.digits.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    for (size_t j = 0; i + j < columns.size(); ++j)
      columns[i + j].push_back({builder_.product({{a.digits[i]}}, {{b.digits[j]}})});
  }
  return columns;
}

Digit Units::reduce_column(Sum column, uint32_t bits, Sum* next) {
  std::ranges::stable_sort(column, std::greater(), &Term::span);
  std::deque<Term> waiting(std::make_move_iterator(column.begin()), std::make_move_iterator(column.end()));
  Digit low;
  while (!waiting.empty()) {
    // The sum takes the widest terms first, and then the narrowest in what room they leave.
    Sum taken = {{low}};
    int64_t room = builder_.widest_span() - low.span();
    for (; !waiting.empty() && waiting.front().span() <= room; waiting.pop_front())
      room -= taken.emplace_back(std::move(waiting.front())).span();
    for (; !waiting.empty() && waiting.back().span() <= room; waiting.pop_back())
      room -= taken.emplace_back(std::move(waiting.back())).span();

    const Digit sum = builder_.sum(taken);
    if (next == nullptr) {
      low = builder_.look_up(sum, [&](int64_t value) { return value & ((int64_t{1} << bits) - 1); });
      continue;
    }
    const Split parts = builder_.split(sum, bits);
    const bool bootstraps_parts = carrying_ == Carrying::Bootstrapped && !parts.carry.is_constant();
    low = bootstraps_parts ? builder_.bootstrapped(parts.low) : parts.low;
    next->push_back({bootstraps_parts ? builder_.bootstrapped(parts.carry) : parts.carry});
  }
  return low;
}

void Units::narrow_columns(Columns& columns) {
  // Constants move from column to column until the least value of each is a digit.
  for (size_t i = 0; i + 1 < columns.size(); ++i) {
    const int64_t excess = total(columns[i]).low >> bits_;
    columns[i].push_back({Digit::constant(-(excess << bits_))});
    columns[i + 1].push_back({Digit::constant(excess)});
  }
  const auto is_too_wide = [&](const Sum& column) {
    // Nothing is carried into the first column, so it may hold one more.
    return total(column).high > (int64_t{2} << bits_) - (&column == columns.data() ? 1 : 2);
  };
  while (std::any_of(columns.begin(), columns.end() - 1, is_too_wide)) {
    Columns narrower(columns.size());
    narrower.back() = std::move(columns.back());
    for (size_t i = 0; i + 1 < columns.size(); ++i) {
      const Digit low = reduce_column(std::move(columns[i]), bits_, &narrower[i + 1]);
      narrower[i].push_back({low});
    }
    columns = std::move(narrower);
  }
}

// A run of columns makes a carry, passes one on, or does neither, as a pair of bits does whose sum is 2, 1 or 0. So
// the states of four runs, weighted like the bits of a digit, add up to a column that behaves as they do together.
std::vector<Digit> Units::look_ahead(const std::vector<Digit>& sums) {
  const int64_t ones = (int64_t{1} << bits_) - 1;
  std::vector<Digit> runs = sums;
  std::vector<Digit> carries(sums.size());
  for (size_t known = 0, length = 1; known < sums.size(); known = length, length *= bits_) {
    // Here runs[i] stands for `length` columns that end at i. Those before `known` have their carries already.
    std::vector<Digit> states(sums.size());
    for (size_t i = 0; i < sums.size(); ++i) {
      if (i >= known) carries[i] = builder_.split(runs[i], bits_).carry;
      const auto passes = [&](int64_t value) -> int64_t { return (value & ones) == ones ? 1 : 0; };
      states[i] = total({{carries[i], 2}, {i < length ? Digit{} : builder_.look_up(runs[i], passes)}}).within(0, 2);
    }
    for (size_t i = length; i < sums.size(); ++i) {
      Sum weighted;
      for (size_t back = 0; back < bits_ && back * length <= i; ++back)
        weighted.push_back({states[i - back * length], int64_t{1} << (bits_ - 1 - back)});
      runs[i] = builder_.sum(weighted);
    }
  }
  return carries;
}

std::vector<Digit> Units::carry_to_last(Columns& columns) {
  std::vector<Digit> digits;
  if (carrying_ != Carrying::LookAhead) {
    for (size_t i = 0; i + 1 < columns.size(); ++i)
      digits.push_back(reduce_column(std::move(columns[i]), bits_, &columns[i + 1]));
    return digits;
  }
  narrow_columns(columns);
  std::vector<Digit> sums;
  for (size_t i = 0; i + 1 < columns.size(); ++i) sums.push_back(builder_.sum(columns[i]));
  Digit carried;
  for (const Digit& carry : look_ahead(sums)) {
    const Digit low = builder_.split(sums[digits.size()], bits_).low;
    digits.push_back(reduce_column({{low}, {std::exchange(carried, carry)}}, bits_, nullptr));
  }
  columns.back().push_back({carried});
  return digits;
}

Numeral Units::reduce(Columns columns, uint32_t width) {
  Numeral result{carry_to_last(columns), width};
  result.digits.push_back(reduce_column(std::move(columns.back()), bits_of_digit(columns.size() - 1, width), nullptr));
  return result;
}

std::pair<Numeral, Digit> Units::subtract(const Numeral& a, const Numeral& b) {
  Columns columns = plus(columns_of(a), columns_of(b), -1);
  columns.emplace_back();
  const Numeral difference{carry_to_last(columns), static_cast<uint32_t>(a.digits.size()) * bits_};
  return {difference, total({{builder_.sum(columns.back()), -1}}).within(0, 1)};
}

Digit Units::less_than(Numeral a, Numeral b, bool is_signed) {
  const int64_t sign_bit = int64_t{1} << (bits_of_digit(a.digits.size() - 1, a.width) - 1);
  for (Numeral* operand : {&a, &b}) {
    Digit& top = operand->digits.back();
    if (is_signed) top = builder_.look_up(top, [&](int64_t value) { return value ^ sign_bit; });
  }
  return subtract(a, b).second;
}

Digit Units::any(std::vector<Digit> values) {
  const auto is_set = [](int64_t value) -> int64_t { return value % kTableSize != 0 ? 1 : 0; };
  while (true) {
    Sum flags;
    for (const Digit& value : values) {
      Digit flag = value.low > 0 || value.high < 0 ? Digit::constant(1) : builder_.look_up(value, is_set);
      if (flag.low == 1) return flag;
      if (!flag.is_constant()) flags.push_back({std::move(flag)});
    }
    if (flags.size() <= 1) return total(flags);
    values.clear();
    for (auto first = flags.begin(); first != flags.end();) {
      const auto last = first + std::min(kTableSize - 1, flags.end() - first);
      values.push_back(builder_.sum(Sum(first, last)));
      first = last;
    }
  }
}

Digit Units::equal(const Numeral& a, const Numeral& b) {
  std::vector<Digit> differences;
  differences.reserve(a.digits.size());
  for (size_t i = 0; i < a.digits.size(); ++i) differences.push_back(builder_.sum({{a.digits[i]}, {b.digits[i], -1}}));
  return opposite(any(std::move(differences)));
}

Numeral Units::select(const Digit& condition, const Numeral& yes, const Numeral& no) {
  if (condition.is_constant()) return condition.low == 1 ? yes : no;
  Numeral result{{}, no.width};
  for (size_t i = 0; i < no.digits.size(); ++i) {
    const Digit& a = yes.digits[i];
    const Digit& b = no.digits[i];
    const Digit change = builder_.product({{condition}}, {{a}, {b, -1}});
    result.digits.push_back(
        builder_.sum({{builder_.as_factor(b)}, {change}}).within(std::min(a.low, b.low), std::max(a.high, b.high)));
  }
  return result;
}

Numeral Units::negate_if(const Digit& negative, const Numeral& a) {
  return select(negative, reduce(plus(Columns(a.digits.size()), columns_of(a), -1), a.width), a);
}

Numeral Units::bitwise(const Numeral& a, const Numeral& b, const PairFunction& f) {
  Numeral result{{}, a.width};
  for (size_t i = 0; i < a.digits.size(); ++i) result.digits.push_back(builder_.bitwise(a.digits[i], b.digits[i], f));
  return result;
}

Numeral Units::invert(Numeral a) const {
  const Numeral ones = constant(-1, a.width);
  for (size_t i = 0; i < a.digits.size(); ++i) a.digits[i] = total({{ones.digits[i]}, {a.digits[i], -1}});
  return a;
}

Division Units::divide_unsigned(const Numeral& a, const Numeral& b) {
  const uint32_t wider = static_cast<uint32_t>(digit_count(a.width + 1)) * bits_;
  const Numeral divisor = window(b, 0, wider);
  Division result{constant(0, a.width), constant(0, wider)};
  for (uint32_t i = a.width; i-- > 0;) {
    Numeral doubled = window(result.remainder, -1, wider);
    doubled.digits[0] = joined({{doubled.digits[0]}, {bit(a, i)}}, bits_);
    const auto [difference, is_short] = subtract(doubled, divisor);
    // The remainder has no more bits than were brought down from the dividend.
    result.remainder = select(is_short, doubled, difference);
    for (size_t j = digit_count(a.width - i); j < result.remainder.digits.size(); ++j) result.remainder.digits[j] = {};
    Digit& digit = result.quotient.digits[i / bits_];
    digit = joined({{digit}, {opposite(is_short), int64_t{1} << (i % bits_)}}, bits_);
  }
  result.remainder = window(result.remainder, 0, a.width);
  return result;
}

Division Units::divide(const Numeral& a, const Numeral& b, bool is_signed) {
  if (!is_signed) return divide_unsigned(a, b);
  const Digit first = sign(a);
  const Digit second = sign(b);
  const Numeral dividend = negate_if(first, a);
  const Division sizes = divide_unsigned(dividend, negate_if(second, b));
  return {negate_if(builder_.bitwise(first, second, std::bit_xor()), sizes.quotient),
          negate_if(first, sizes.remainder)};
}

Digit Units::bit(const Numeral& a, uint32_t position) {
  return builder_.look_up(a.digits[position / bits_], [&](int64_t value) { return (value >> (position % bits_)) & 1; });
}

Numeral Units::window(const Numeral& a, int64_t first, uint32_t width, const Digit& fill) {
  const int64_t base = int64_t{1} << bits_;
  const auto digit_at = [&](int64_t index) -> Digit {
    if (index < 0) return {};
    if (index >= std::ssize(a.digits)) return builder_.sum({{fill, base - 1}});
    const auto own = static_cast<size_t>(index);
    return joined({{a.digits[own]}, {fill, base - (int64_t{1} << bits_of_digit(own, a.width))}}, bits_);
  };
  const auto skipped = static_cast<uint32_t>(wrap_lane(first, bits_));
  const auto parts_at = [&](int64_t index) -> Split {
    if (skipped == 0) return {{}, digit_at(index)};
    if (index < std::ssize(a.digits)) return builder_.split(digit_at(index), skipped);
    return {builder_.sum({{fill, (1 << skipped) - 1}}), builder_.sum({{fill, (base >> skipped) - 1}})};
  };
  Numeral result{{}, width};
  int64_t index = (first - skipped) / bits_;
  Split parts = parts_at(index);
  for (size_t i = 0; i < digit_count(width); ++i) {
    const Digit lower = std::move(parts.carry);
    parts = parts_at(++index);
    const uint32_t bits = bits_of_digit(i, width);
    const Digit whole = bits <= bits_ - skipped ? lower : joined({{lower}, {parts.low, base >> skipped}}, bits_);
    result.digits.push_back(builder_.look_up(whole, [&](int64_t value) { return value & ((int64_t{1} << bits) - 1); }));
  }
  return result;
}

Numeral Units::shift(Numeral a, const Numeral& count, int direction, const Digit& fill) {
  const uint32_t width = a.width;
  const auto moved = [&](int64_t steps) { return window(a, -direction * steps, width, fill); };
  int64_t public_steps = 0;
  uint32_t stage = 0;
  for (int64_t steps = 1; steps < width && stage < count.width; steps *= 2, ++stage) {
    const Digit moves = bit(count, stage);
    public_steps += steps * moves.low;
    if (!moves.is_constant()) a = select(moves, moved(steps), a);
  }
  a = moved(public_steps);
  if (stage == count.width) return a;
  std::vector<Digit> rest(count.digits.begin() + stage / bits_, count.digits.end());
  rest[0] = builder_.split(rest[0], stage % bits_).carry;
  return select(any(std::move(rest)), moved(width), a);
}

Numeral Units::circular_left_shift(const Numeral& a, int64_t steps) {
  if (steps == 0) return a;
  Numeral result = window(a, -steps, a.width);
  const Numeral wrapped = window(a, a.width - steps, a.width);
  for (size_t i = 0; i < result.digits.size(); ++i)
    result.digits[i] = joined({{result.digits[i]}, {wrapped.digits[i]}}, bits_of_digit(i, a.width));
  return result;
}

Numeral Units::circular_shift(Numeral a, const Numeral& count, bool count_is_signed, int direction) {
  const int64_t width = a.width;
  int64_t public_steps = 0;
  int64_t size = direction;
  for (uint32_t i = 0; i < count.width; ++i, size = 2 * size % width) {
    const int64_t steps = wrap_lane(count_is_signed && i + 1 == count.width ? -size : size, width);
    if (steps == 0) continue;
    const Digit moves = bit(count, i);
    public_steps += steps * moves.low;
    if (!moves.is_constant()) a = select(moves, circular_left_shift(a, steps), a);
  }
  return circular_left_shift(a, public_steps % width);
}

}  // namespace t2::radix
