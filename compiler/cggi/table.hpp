// What one blind rotation can look up, and at what noise. docs/boolean.md derives both.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace t2::cggi {

constexpr int kMostValues = 16;

/// Bit x says something about the sum x. Sums may go up to twice the values of the parameter set.
using Sums = uint32_t;

/// For a sum x, (doubled[x] + middle) / 2. Past the set's values, `doubled` repeats with its sign changed.
struct Table {
  std::array<int16_t, kMostValues> doubled = {};
  int middle = 0;

  /// The table that is 1 on `ones` and 0 on the other reachable sums, and changes the least. Empty if the change of
  /// sign rules it out.
  static std::optional<Table> through(Sums reachable, Sums ones, int values);

  std::vector<int> entries(int count, int values) const;
  void add(const Table& other, int weight);
  /// Of extracting it from a shared blind rotation, relative to one bootstrap's.
  double variance(int values) const;
};

}  // namespace t2::cggi
