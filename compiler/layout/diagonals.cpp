#include "compiler/layout/diagonals.hpp"

#include <ranges>
#include <set>

namespace t2 {
namespace {

constexpr size_t kMostStridesTried = 64;

/// Returns the remainder nearest to zero, so that the steps to a stencil's neighbours on either side stay small.
int64_t small_remainder(int64_t value, int64_t divisor) {
  return wrap_lane(value + (divisor - 1) / 2, divisor) - (divisor - 1) / 2;
}

/// Returns the giant step with the fewest rotations: a power of two for a dense matrix, an image's width for a stencil.
int64_t best_stride(const std::vector<int64_t>& diagonals, int64_t period) {
  std::set<int64_t> strides;
  for (const int64_t diagonal : diagonals | std::views::take(kMostStridesTried)) {
    if (diagonal != diagonals[0]) strides.insert(diagonal - diagonals[0]);
  }
  for (int64_t power = 1; power <= period; power *= 2) strides.insert(power);
  return std::ranges::min(strides, {}, [&](int64_t stride) {
    std::set<int64_t> babies = {0};
    std::set<int64_t> giants = {0};
    for (const int64_t diagonal : diagonals) {
      babies.insert(small_remainder(diagonal, stride));
      giants.insert(diagonal - small_remainder(diagonal, stride));
    }
    // Baby steps rotate one ciphertext, so a library may share their work.
    return std::pair(babies.size() + giants.size(), giants.size());
  });
}

}  // namespace

int64_t diagonal_of(const MatrixEntry& entry, size_t to_period, size_t from_period) {
  return small_remainder(static_cast<int64_t>(entry.from) - static_cast<int64_t>(entry.to),
                         static_cast<int64_t>(std::min(to_period, from_period)));
}

size_t count_diagonals(std::span<const MatrixEntry> entries, size_t to_period, size_t from_period) {
  std::set<int64_t> diagonals;
  for (const MatrixEntry& entry : entries) diagonals.insert(diagonal_of(entry, to_period, from_period));
  return diagonals.size();
}

WireId multiply_by_diagonals(RingBuilder& builder, const Weights& weights, WireId source, const Pack& contents,
                             std::span<const MatrixEntry> entries, size_t period) {
  std::map<int64_t, std::vector<MatrixEntry>> by_diagonal;
  for (const MatrixEntry& entry : entries) by_diagonal[diagonal_of(entry, period, contents.period())].push_back(entry);
  const auto keys = std::views::keys(by_diagonal);
  const auto length = static_cast<int64_t>(std::max(period, contents.period()));
  const int64_t stride = best_stride({keys.begin(), keys.end()}, length);
  const auto rotated = [&](WireId wire, int64_t steps) { return steps == 0 ? wire : builder.rotate(wire, steps); };

  std::map<int64_t, WireSum> by_giant;
  for (const auto& [diagonal, own] : by_diagonal) {
    const int64_t baby = small_remainder(diagonal, stride);
    // An empty slot holds zero and may take any weight. If the others agree, the product needs no mask.
    Pattern<Weight> factors;
    for (int64_t slot = 0; slot < length; ++slot) {
      const auto from = static_cast<size_t>(wrap_lane(slot + baby, std::ssize(contents.slots)));
      factors.slots.push_back(contents.slots[from] == kNoNode ? own[0].weight : 0);
    }
    for (const MatrixEntry& entry : own) {
      const int64_t slot = contents.period() > period ? static_cast<int64_t>(entry.from) - baby
                                                      : static_cast<int64_t>(entry.to) + diagonal - baby;
      factors.slots[static_cast<size_t>(wrap_lane(slot, length))] = entry.weight;
    }
    WireSum& sum = by_giant.try_emplace(diagonal - baby, builder, weights).first->second;
    sum.add(rotated(source, baby), std::move(factors));
  }
  WireSum result(builder, weights);
  for (auto& [giant, sum] : by_giant) result.add(rotated(sum.total(), giant));
  return result.total();
}

}  // namespace t2
