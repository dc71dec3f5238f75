#include "compiler/layout/wire_sum.hpp"

#include <cmath>
#include <utility>

namespace t2 {

/// The most partial sums that may wait for their scalars, since each is a ciphertext in memory.
constexpr size_t kMostWaitingParts = 32;

void WireSum::add(WireId wire, Weight scalar) {
  Signed& part = parts_[std::abs(scalar)];
  part = combine(part, {wire, scalar < 0});
  if (parts_.size() > kMostWaitingParts) settle();
}

void WireSum::add(WireId wire, Pattern<Weight> factors) {
  factors = std::move(factors).shortest();
  if (factors.uniform()) return add(wire, factors.slots[0]);
  add(builder_.multiply_plain(wire, weights_.constant(std::move(factors))));
}

void WireSum::add(WireSum&& other) {
  for (const auto& [size, part] : std::exchange(other.parts_, {})) add(part.wire, part.negative ? -size : size);
}

void WireSum::fold(int64_t steps) {
  Signed& sum = settle();
  sum.wire = builder_.add(sum.wire, builder_.rotate(sum.wire, steps));
}

WireId WireSum::total() {
  const Signed sum = settle();
  return sum.negative ? builder_.negate(sum.wire) : sum.wire;
}

WireSum::Signed WireSum::combine(Signed a, Signed b) {
  if (a.wire == kNoWire || b.wire == kNoWire) return a.wire == kNoWire ? b : a;
  if (a.negative == b.negative) return {builder_.add(a.wire, b.wire), a.negative};
  return {a.negative ? builder_.subtract(b.wire, a.wire) : builder_.subtract(a.wire, b.wire), false};
}

WireSum::Signed& WireSum::settle() {
  Signed sum;
  for (const auto& [size, part] : std::exchange(parts_, {})) {
    const Weight scalar = part.negative ? -size : size;
    sum = combine(sum, size == 1 ? part : Signed{builder_.multiply_plain(part.wire, weights_.constant({{scalar}}))});
  }
  return parts_[1] = sum;
}

}  // namespace t2
