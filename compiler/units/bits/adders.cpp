#include "compiler/units/bits/adders.hpp"

#include <bit>
#include <queue>

namespace t2::units {
namespace {

/// What a run of bit positions does to a carry. With wide gates, the carry out is the majority of the carry in and
/// these two bits. Without them, it is the carry in if `second` is set, and otherwise `first`.
struct Run {
  Bit first;
  Bit second;
};

Run joined(GateBuilder& gates, Run upper, Run lower) {
  if (gates.options().has_wide_gates) {
    return {gates.majority(upper.first, upper.second, lower.first),
            gates.majority(upper.first, upper.second, lower.second)};
  }
  return {gates.select(upper.second, lower.first, upper.first), gates.both(upper.second, lower.second)};
}

/// Returns the carry out of each position.
Word prefix_carries(GateBuilder& gates, const Word& a, const Word& b, Bit carry) {
  const bool is_wide = gates.options().has_wide_gates;
  const Bit lowest = gates.majority(a[0], b[0], carry);
  std::vector<Run> runs = {{lowest, is_wide ? lowest : Bit{}}};
  for (size_t i = 1; i < a.size(); ++i) runs.push_back({a[i], is_wide ? b[i] : gates.parity(a[i], b[i])});
  for (size_t span = 1; span < runs.size(); span *= 2) {
    for (size_t i = span; i < runs.size(); ++i) {
      if ((i & span) != 0) runs[i] = joined(gates, runs[i], runs[i / span * span - 1]);
    }
  }
  Word carries(runs.size());
  std::ranges::transform(runs, carries.begin(), &Run::first);
  return carries;
}

class ColumnAdder {
 public:
  ColumnAdder(GateBuilder& gates, const std::vector<std::vector<Bit>>& columns)
      : gates_(gates), options_(gates.options()), columns_(columns.size()) {
    for (size_t i = 0; i < columns.size(); ++i) {
      for (const Bit bit : columns[i]) put(i, bit);
    }
  }

  Word run() {
    const bool ripples = options_.carries == Carries::Ripple;
    Word first(columns_.size());
    Word second(columns_.size());
    Bit carry;
    for (size_t i = 0; i < columns_.size(); ++i) {
      // A prefix adder takes two words and a carry, so the latest bit of a column need not wait for a counter.
      const size_t left = ripples ? 1 : (i == 0 ? 3 : 2);
      while (columns_[i].size() > left) reduce(i, columns_[i].size() - left + 1);
      first[i] = take(i);
      second[i] = take(i);
      if (i == 0) carry = take(i);
    }
    return ripples || first.empty() ? first : add_with_carry(gates_, first, second, carry).first;
  }

 private:
  struct Entry {
    uint32_t depth;
    size_t arrival;
    Bit bit;

    auto operator<=>(const Entry&) const = default;
  };

  void put(size_t column, Bit bit) {
    if (column < columns_.size() && bit != Bit{}) columns_[column].push({gates_.depth(bit), arrivals_++, bit});
  }

  Bit take(size_t column) {
    if (columns_[column].empty()) return {};
    const Bit bit = columns_[column].top().bit;
    columns_[column].pop();
    return bit;
  }

  /// Replaces from two to `most` bits of a column by one bit, and puts their carries in the columns above.
  void reduce(size_t column, size_t most) {
    if (most > 3 && options_.largest_count > 3 && column + 1 < columns_.size()) return count(column, most);
    const std::array<Bit, 3> bits = {take(column), take(column), most > 2 ? take(column) : Bit{}};
    const auto [sum, carry] = gates_.full_adder(bits[0], bits[1], bits[2]);
    put(column, sum);
    put(column + 1, carry);
  }

  /// Adds up to `most` bits of a column in one count. Bits of the next two columns fill any room that is left.
  void count(size_t column, size_t most) {
    Count terms;
    int room = options_.largest_count;
    int total = 0;
    int variance = 0;
    for (size_t i = column; i < columns_.size() && i < column + 3; ++i) {
      const int weight = 1 << (i - column);
      for (size_t taken = 0; !columns_[i].empty() && (i > column || taken < most); ++taken) {
        const Bit bit = columns_[i].top().bit;
        const int added = weight * weight * gates_.likely_variance(bit);
        const int needed = bit.is_constant() ? 0 : weight;
        if (needed > room || (terms.size() >= 3 && variance + added > options_.count_variance)) break;
        terms.push_back({take(i), weight});
        room -= needed;
        total += weight;
        variance += added;
      }
    }
    const auto width = std::min<size_t>(std::bit_width(static_cast<unsigned>(total)), columns_.size() - column);
    for (const Bit count_bit : gates_.count(std::move(terms), width)) put(column++, count_bit);
  }

  GateBuilder& gates_;
  const GateOptions& options_;
  std::vector<std::priority_queue<Entry, std::vector<Entry>, std::greater<>>> columns_;
  size_t arrivals_ = 0;
};

}  // namespace

std::pair<Word, Bit> add_with_carry(GateBuilder& gates, const Word& a, const Word& b, Bit carry) {
  const Word carries = gates.options().carries == Carries::Prefix ? prefix_carries(gates, a, b, carry) : Word();
  Word sum(a.size());
  for (size_t i = 0; i < sum.size(); ++i) {
    std::tie(sum[i], carry) = gates.full_adder(a[i], b[i], carry);
    if (!carries.empty()) carry = carries[i];
  }
  return {sum, carry};
}

Bit carry_out(GateBuilder& gates, const Word& a, const Word& b) {
  Bit carry;
  if (gates.options().carries == Carries::Prefix) return prefix_carries(gates, a, b, carry).back();
  for (size_t i = 0; i < a.size(); ++i) carry = gates.majority(a[i], b[i], carry);
  return carry;
}

Word add_columns(GateBuilder& gates, const std::vector<std::vector<Bit>>& columns) {
  return ColumnAdder(gates, columns).run();
}

}  // namespace t2::units
