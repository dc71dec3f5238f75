#include "compiler/units/bits/local_function.hpp"

#include <algorithm>

namespace t2 {
namespace {

constexpr std::array<uint64_t, LocalFunction::kMostLeaves> kLeafTables = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC,
                                                                          0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00,
                                                                          0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};

uint64_t swap_leaves(uint64_t table, size_t low, size_t high) {
  const size_t distance = (size_t{1} << high) - (size_t{1} << low);
  const uint64_t differing = (table ^ (table >> distance)) & kLeafTables[low] & ~kLeafTables[high];
  return table ^ differing ^ (differing << distance);
}

}  // namespace

LocalFunction LocalFunction::of(uint32_t gate) { return {kLeafTables[0], {gate}}; }

size_t LocalFunction::size() const { return static_cast<size_t>(std::ranges::find(leaves, 0U) - leaves.begin()); }

uint64_t LocalFunction::over(const LocalFunction& wider) const {
  uint64_t moved = table;
  for (size_t i = size(); i-- > 0;) {
    moved =
        swap_leaves(moved, i, static_cast<size_t>(std::ranges::find(wider.leaves, leaves[i]) - wider.leaves.begin()));
  }
  return moved;
}

bool LocalFunction::include(const LocalFunction& other) {
  std::array<uint32_t, 2 * kMostLeaves> joined = {};
  std::set_union(leaves.begin(), leaves.begin() + size(), other.leaves.begin(), other.leaves.begin() + other.size(),
                 joined.begin());
  std::copy_n(joined.begin(), kMostLeaves, leaves.begin());
  return joined[kMostLeaves] == 0;
}

LocalFunction LocalFunction::reduced() const {
  LocalFunction result{table};
  size_t kept = 0;
  for (size_t i = 0, count = size(); i < count; ++i) {
    if (((table ^ (table >> (size_t{1} << i))) & ~kLeafTables[i]) == 0) continue;
    result.table = swap_leaves(result.table, kept, i);
    result.leaves[kept++] = leaves[i];
  }
  return result;
}

}  // namespace t2
