#include "compiler/array_layout/giant_steps.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace t2 {
namespace {

constexpr size_t kMostStridesFromGaps = 24;

/// `diagonals` are sorted.
StepSplit counted(StepSplit split, const std::vector<int32_t>& diagonals) {
  std::vector<bool> is_taken(static_cast<size_t>(split.stride));
  is_taken[static_cast<size_t>(-split.least)] = true;
  int32_t last_giant = 0;
  for (const int32_t steps : diagonals) {
    const int32_t baby = split.baby(steps);
    if (!is_taken[static_cast<size_t>(baby - split.least)]) ++split.babies;
    is_taken[static_cast<size_t>(baby - split.least)] = true;
    if (steps != baby && steps - baby != last_giant) ++split.giants;
    last_giant = steps - baby;
  }
  return split;
}

}  // namespace

StepSplit split_steps(std::vector<int32_t> diagonals, double baby_price, double giant_price) {
  if (diagonals.empty()) return {};
  std::ranges::sort(diagonals);
  std::set<int32_t> strides;
  for (size_t i = 2; i < diagonals.size() && strides.size() < kMostStridesFromGaps; ++i) {
    if (i == 2) strides.insert(diagonals[1] - diagonals[0]);
    if (diagonals[i] - diagonals[i - 1] != diagonals[1] - diagonals[0]) strides.insert(diagonals[i] - diagonals[0]);
  }
  for (int32_t power = 1; power <= 4 * std::max({-diagonals.front(), diagonals.back(), 1}); power *= 2)
    strides.insert(power);

  StepSplit best;
  double least_price = HUGE_VAL;
  for (const int32_t stride : strides) {
    for (const int32_t least : {0, -(stride - 1) / 2}) {
      const StepSplit split = counted({stride, least}, diagonals);
      const double price =
          baby_price * static_cast<double>(split.babies) + giant_price * static_cast<double>(split.giants);
      if (price < least_price) std::tie(least_price, best) = std::pair(price, split);
    }
  }
  return best;
}

}  // namespace t2
