#include "compiler/cggi/table.hpp"

#include <algorithm>
#include <bit>

namespace t2::cggi {

std::optional<Table> Table::through(Sums reachable, Sums ones, int values) {
  const auto count = static_cast<unsigned>(values);
  const auto at = [&](unsigned sum) { return static_cast<int>((ones >> sum) % 2); };
  const Sums lower = reachable % (1U << count);
  const Sums upper = reachable >> count;

  Table table{.middle = at(0) + at(std::bit_width(reachable) - 1)};
  if (const Sums paired = lower & upper; paired != 0) {
    const auto first = static_cast<unsigned>(std::countr_zero(paired));
    table.middle = at(first) + at(first + count);
  } else if (upper != 0) {
    table.middle = 1;
  }
  int entry = 0;
  for (unsigned sum = 0; sum < count; ++sum) {
    const bool is_lower = (lower >> sum) % 2 == 1;
    if (is_lower) entry = at(sum);
    if ((upper >> sum) % 2 == 1) {
      if (is_lower && entry + at(sum + count) != table.middle) return std::nullopt;
      entry = table.middle - at(sum + count);
    }
    table.doubled[sum] = static_cast<int16_t>(2 * entry - table.middle);
  }
  return table;
}

std::vector<int> Table::entries(int count, int values) const {
  std::vector<int> result;
  result.reserve(static_cast<size_t>(count));
  for (int sum = 0; sum < count; ++sum)
    result.push_back(((sum < values ? 1 : -1) * doubled[static_cast<size_t>(sum % values)] + middle) / 2);
  return result;
}

void Table::add(const Table& other, int weight) {
  for (size_t i = 0; i < doubled.size(); ++i) doubled[i] = static_cast<int16_t>(doubled[i] + weight * other.doubled[i]);
}

double Table::variance(int values) const {
  int changes = 0;
  int squares = 0;
  int previous = -doubled[static_cast<size_t>(values - 1)];
  for (size_t i = 0; i < static_cast<size_t>(values); previous = doubled[i++]) {
    changes += (doubled[i] - previous) * (doubled[i] - previous) / 4;
    squares += doubled[i] * doubled[i];
  }
  // The samples of one accumulator are correlated, through the mean of the binary key.
  return std::max<double>(changes, (changes + static_cast<double>(squares) / values) / 2);
}

}  // namespace t2::cggi
