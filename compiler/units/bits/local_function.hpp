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
  /// The gates that the function reads, in ascending order and padded with zeros.
  std::array<uint32_t, kMostLeaves> leaves = {};

  /// Returns the identity function of the gate's output.
  static LocalFunction of(uint32_t gate);
  size_t size() const;
  /// Returns the table over the leaves of `wider`, which must include all of this function's leaves.
  uint64_t over(const LocalFunction& wider) const;
  /// Adds the leaves of `other`, which makes the table meaningless. Returns false if the leaves are then too many.
  bool include(const LocalFunction& other);
  /// Returns the same function without the leaves that make no difference.
  LocalFunction reduced() const;
  /// Returns the table of this function or of its inverse, whichever starts with 0.
  uint64_t upright_table() const { return table % 2 == 1 ? ~table : table; }
};

}  // namespace t2
