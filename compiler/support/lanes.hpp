// The lanes of one encrypted value, in the clear.
#pragma once

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "compiler/support/number.hpp"

namespace t2 {

/// The same lane in 0..lanes-1 on a cyclic row. An endless row has `lanes` 0 and never wraps.
inline int64_t wrap_lane(int64_t lane, int64_t lanes) { return lanes == 0 ? lane : ((lane % lanes) + lanes) % lanes; }

/// Every lane holds `fill`, but for those listed.
struct Lanes {
  Number fill;
  /// Sorted by lane.
  std::vector<std::pair<int64_t, Number>> listed;

  bool uniform() const { return listed.empty(); }
  const Number& at(int64_t lane) const {
    const auto found = std::ranges::lower_bound(listed, lane, {}, &std::pair<int64_t, Number>::first);
    return found != listed.end() && found->first == lane ? found->second : fill;
  }
  bool operator<(const Lanes& other) const { return std::tie(fill, listed) < std::tie(other.fill, other.listed); }
};

}  // namespace t2
