// The lanes of one encrypted value, in the clear.
#pragma once

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "compiler/support/number.hpp"

namespace t2 {

/// Wraps a cyclic lane into 0..lanes-1. If `lanes` is 0, the lanes are endless and never wrap.
inline int64_t wrap_lane(int64_t lane, int64_t lanes) { return lanes == 0 ? lane : ((lane % lanes) + lanes) % lanes; }

/// Every lane holds `fill`, but for those listed.
struct Lanes {
  Number fill;
  /// The listed lanes and their values, sorted by lane.
  std::vector<std::pair<int64_t, Number>> listed;

  bool uniform() const { return listed.empty(); }
  const Number& at(int64_t lane) const {
    const auto found = std::ranges::lower_bound(listed, lane, {}, &std::pair<int64_t, Number>::first);
    return found != listed.end() && found->first == lane ? found->second : fill;
  }
  bool operator<(const Lanes& other) const { return std::tie(fill, listed) < std::tie(other.fill, other.listed); }
};

}  // namespace t2
