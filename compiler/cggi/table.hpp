// What one blind rotation can look up, and at what noise. docs/boolean.md derives both.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace t2::cggi {

constexpr int kMostValues = 16;

/// A set of sums, in which bit x stands for the sum x. Sums may go up to twice the values of the parameter set.
using Sums = uint32_t;

/// The entry for a sum x is (doubled[x] + middle) / 2. Past the set's values, `doubled` repeats with its sign changed.
struct Table {
  std::array<int16_t, kMostValues> doubled = {};
  int middle = 0;

  /// Returns the table that is 1 on `ones` and 0 on the other reachable sums, and changes the least often. Returns
  /// nothing if the change of sign rules out such a table.
  static std::optional<Table> through(Sums reachable, Sums ones, int values);

  std::vector<int> entries(int count, int values) const;
  void add(const Table& other, int weight);
  /// Returns the noise variance of extracting this table from a shared blind rotation, relative to one bootstrap's.
  double variance(int values) const;
};

}  // namespace t2::cggi
