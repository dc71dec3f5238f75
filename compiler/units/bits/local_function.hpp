// What a gate computes, as a truth table over a few earlier gates. Two gates with one local function are one gate.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace t2 {

struct LocalFunction {
  static constexpr size_t kMostLeaves = 6;

  /// Bit i is the value when leaf k is bit k of i.
  uint64_t table = 0;
  /// Ascending, then zeros.
  std::array<uint32_t, kMostLeaves> leaves = {};

  /// The gate's own output.
  static LocalFunction of(uint32_t gate);
  size_t size() const;
  /// The table over the leaves of `wider`, which has all of these.
  uint64_t over(const LocalFunction& wider) const;
  /// Adds the other's leaves, leaving the table meaningless. False if they are too many.
  bool include(const LocalFunction& other);
  /// Without the leaves that make no difference.
  LocalFunction reduced() const;
  /// Of this function and its inverse, the table that starts with 0.
  uint64_t upright_table() const { return table % 2 == 1 ? ~table : table; }
};

}  // namespace t2
