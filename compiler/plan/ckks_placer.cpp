#include "compiler/plan/ckks_placer.hpp"

namespace t2 {

CkksPlacer::CkksPlacer(const Circuit& source, const CkksChain& chain, const PlanRequest& request, Refreshes refreshes)
    : Placer(source, chain.parameters, request),
      chain_(chain),
      sensitivity_(*request.sensitivity),
      uses_(1),
      refreshes_(std::move(refreshes)) {
  if (refreshes_.merges()) order_ = order_of_placing(source, refreshes_);
}

long double CkksPlacer::worst_error() const {
  long double squares = 0;
  for (const Use& each : uses_) squares += sensitivity_.is_estimated ? each.blame : 0;
  const long double error = Placer::worst_error() + std::sqrt(squares);
  return std::isnan(error) ? HUGE_VALL : std::max(error, worst_absorbed_);
}

CkksPlacer::Use& CkksPlacer::use(ChainPosition position) {
  if (position >= uses_.size()) uses_.resize(position + 1);
  return uses_[position];
}

long double CkksPlacer::charge(ChainPosition blamed, long double bound, long double effect) {
  use(blamed).blame += sensitivity_.is_estimated ? effect * effect : effect;
  return sensitivity_.is_estimated ? 0 : bound;
}

long double CkksPlacer::disturb(WireId origin, ChainPosition blamed, Disturbance disturbance, long double scale) {
  const Influence& influence = sensitivity_.influences[origin];
  const long double effect = sensitivity_.is_estimated ? std::hypot(disturbance.typical * influence.of_slots,
                                                                    disturbance.spike * influence.of_one_slot)
                                                       : disturbance.peak * influence.of_slots;
  return charge(blamed, disturbance.peak / scale, effect / scale);
}

long double CkksPlacer::key_switch_noise(WireId wire) {
  const size_t level = at(wire).level;
  const Disturbance switching{model_.key_switch_peak(level), model_.typical_key_switch(level),
                              model_.key_switch_spike(level)};
  // A rotation moves the noise with the slots, so the operand's influence would serve, but for its other users.
  const bool rotates = source_.operations[current_].primitive == Primitive::Rotate && !wires_[wire].quadratic;
  return disturb(rotates ? current_ : wires_[wire].origin, position(wire), switching, at(wire).scale);
}

// A wire with two uses is not rescaled yet, since a fold, x + rotate(x), may rotate before it rescales. Nor is a
// term that sums share, since each of their other terms would then need a rescaling of its own.
WireId CkksPlacer::settle(WireId wire, uint32_t uses) {
  if (at(wire).primitive == Primitive::Barrier) return wire;
  const bool may_wait = uses <= 2 || (!parameters_.bootstrapping && sensitivity_.is_only_in_raised_sums[current_]);
  return request_.lazy && may_wait ? relinearise(wire) : ready(wire);
}

// On a curve, the errors of a wire's operands come from the same sources and may cancel. So each source's error is
// taken by itself, times its gain. The product of two errors counts as a source too, which leaves the rest linear.
void CkksPlacer::finish(WireId wire) {
  const Operation& operation = source_.operations[current_];
  if (const auto place = sensitivity_.on_curves.find(current_); place != sensitivity_.on_curves.end()) {
    const auto error = [&](WireId source) { return noise(renamed_[source]); };
    const WireId a = operation.args[0];
    const WireId b = operation.operands().back();
    long double inherited = error(a) + (operation.operands().size() > 1 ? error(b) : 0);
    if (operation.multiplies()) inherited = error(a) * sensitivity_.bounds[b] + error(b) * sensitivity_.bounds[a];
    if (operation.primitive == Primitive::MultiplyPlain) inherited *= source_.constant_size(operation);
    own_errors_[current_] = std::fmax(noise(wire) - inherited, 0x1p-60L * noise(wire));

    const WireCurve& curve = sensitivity_.curves[place->second.first];
    const std::vector<double>& gains = curve.enclosure->gains[place->second.second];
    long double total = gains[0] * error(curve.wires[0]);
    for (size_t j = 1; j < gains.size(); ++j) {
      // A step that is not placed yet is no source of this one.
      if (const auto own = own_errors_.find(curve.wires[j]); own != own_errors_.end()) total += gains[j] * own->second;
    }
    if (total < noise(wire)) {
      wires_[wire].noise = total;
      wires_[wire].is_on_a_curve = true;
    }
  }
  if (source_.absorbed.contains(current_)) absorb(wire, current_);
  for (; counted_ < wires_.size(); ++counted_) {
    const Operation& placed = placed_.operations[counted_];
    if (placed.primitive == Primitive::Barrier) continue;
    const bool has_constant = placed.primitive == Primitive::AddPlain || placed.primitive == Primitive::MultiplyPlain;
    long double& size = use(wires_[counted_].position).size;
    // A wire that only dropped primes has kept an earlier stage's scale.
    const long double excess =
        placed.primitive == Primitive::DropLevel ? placed.scale / chain_.scale(wires_[counted_].position) : 1;
    size = std::max({size, excess * (placed.bound + (follows_noise() ? wires_[counted_].noise : 0)),
                     has_constant ? placed_.constant_size(placed) : 0, 1.0L});
  }
}

void CkksPlacer::absorb(WireId wire, WireId origin) {
  const long double total = absorbed_[origin] += std::exchange(wires_[wire].noise, 0);
  worst_absorbed_ = std::isnan(total) ? HUGE_VALL : std::max(worst_absorbed_, total / source_.absorbed.at(origin));
  wires_[wire].is_on_a_curve = true;
}

WireId CkksPlacer::add(Operation operation) {
  auto& [a, b, unused] = operation.args;
  meet(a, b);
  const std::vector<bool>& is_independent = sensitivity_.adds_independent_noise;
  if (is_independent.empty() || !is_independent[current_] || sensitivity_.on_curves.contains(current_))
    return emit(operation, noise(a) + noise(b));
  const WireId sum = emit(operation, std::hypot(noise(a), noise(b)));
  wires_[sum].is_on_a_curve = true;
  return sum;
}

WireId CkksPlacer::place(Operation operation) {
  for (size_t i = 0; parameters_.bootstrapping && i < operation.operands().size(); ++i) {
    const WireId origin = source_.operations[current_].args.at(i);
    if (const RefreshGroup* group = refreshes_.between(origin, current_))
      operation.args.at(i) = refreshed(origin, *group);
  }
  auto& [a, b, unused] = operation.args;
  switch (operation.primitive) {
    case Primitive::Input: {
      operation.level = chain_.level(0);
      operation.scale = chain_.scale(0);
      Disturbance fresh{model_.fresh_peak() + model_.encoding_peak(), model_.typical(NoiseModel::kSigma)};
      if (source_.is_under_public_key(operation))
        fresh = {fresh.peak + model_.public_key_peak(), model_.typical_public_key()};
      return emit(operation, disturb(current_, 0, fresh, operation.scale) + kFloatingError * operation.bound);
    }
    case Primitive::Add:
    case Primitive::Subtract: return add(operation);
    case Primitive::Multiply:
    case Primitive::Square: return multiply(operation);
    case Primitive::AddPlain: {
      // A scalar's rounding is the same in all slots, but far smaller than any other noise.
      const long double error = disturb(current_, position(a), rounding_of_constant(operation), at(a).scale);
      return emit(operation, noise(a) + error + kFloatingError * source_.constant_size(operation));
    }
    case Primitive::MultiplyPlain: return multiply_plain(operation);
    case Primitive::Rotate:
      if (request_.rescales_before_rotating) a = ready(a);
      return rotate(operation);
    case Primitive::Negate: return emit(operation, noise(a));
    case Primitive::Recall: return recall(operation);
    case Primitive::Flood: {
      a = relinearise(a);
      const long double scale = at(a).scale;
      const long double under =
          noise(a) + disturb(current_, position(a), {model_.fresh_peak() + model_.public_key_peak()}, scale);
      // No coefficient is larger than the largest slot.
      const long double added = model_.flood_peak(widen_flood(operation, under * scale)) / scale;
      return emit(operation, under + added);
    }
    default: reject(operation);
  }
}

WireId CkksPlacer::multiply(Operation operation) {
  WireId left = ready(operation.args[0]);
  WireId right = ready(operation.operands().back());
  meet(left, right);
  operation.args = {left, operation.args[1] == kNoWire ? kNoWire : right, kNoWire};
  use(position(left)).has_product = true;
  const long double error = noise(left) * (at(right).bound + noise(right)) + noise(right) * at(left).bound;
  return raised(emit(operation, error), position(left));
}

WireId CkksPlacer::multiply_plain(Operation operation) {
  WireId& a = operation.args[0];
  const long double size = source_.constant_size(operation);
  if (!takes_a_level(source_, operation)) return emit(operation, noise(a) * size);
  a = ready(a);
  // A wait could pass a bootstrap's cut.
  if (request_.lazy && !parameters_.bootstrapping) a = dropped(a, position(a) + 2 * sensitivity_.waits[current_]);
  const ChainPosition product = position(a) | 1U;
  const long double scale = chain_.scale(product) / at(a).scale;
  const Disturbance rounding = rounding_of_constant(operation);
  const long double effect =
      (sensitivity_.is_estimated ? rounding.typical : rounding.peak) * sensitivity_.influences[current_].of_constant;
  const long double error = charge(product, rounding.peak / scale, effect / scale) + kFloatingError * size;
  return raised(emit(operation, noise(a) * size + (at(a).bound + noise(a)) * error), position(a));
}

CkksPlacer::Disturbance CkksPlacer::rounding_of_constant(const Operation& operation) const {
  if (source_.constant(operation).uniform()) return {0.5L, NoiseModel::kUniformDeviation};
  return {model_.encoding_peak(), model_.typical(NoiseModel::kUniformDeviation)};
}

WireId CkksPlacer::raised(WireId wire, ChainPosition ready_at) {
  const size_t stage = ready_at / 2;
  const bool is_rescaled_later =
      stage + 1 == chain_.stages.size() || chain_.level(ready_at) != chain_.level(2 * stage + 2);
  at(wire).scale = chain_.stages[stage].raised;
  wires_[wire].position = 2 * stage + (is_rescaled_later ? 1 : 2);
  return wire;
}

WireId CkksPlacer::ready(WireId wire) {
  wire = relinearise(wire);
  if (position(wire) % 2 == 0) return wire;
  const ChainPosition next = position(wire) + 1;
  if (next / 2 == chain_.stages.size()) {
    fits_ = false;
    return wire;
  }
  if (wires_[wire].rescaled == kNoWire) {
    WireId lower = wire;
    while (at(lower).level > chain_.level(next) + 1)
      lower = rescale(lower, at(lower).scale / parameters_.primes[at(lower).level], next);
    lower = rescale(lower, chain_.scale(next), next);
    wires_[lower].position = next;
    wires_[wire].rescaled = lower;
  }
  return wires_[wire].rescaled;
}

WireId CkksPlacer::dropped(WireId wire, ChainPosition wanted) {
  if (wanted / 2 >= chain_.stages.size() || at(wire).level <= chain_.level(wanted) ||
      at(wire).scale > chain_.scale(wanted | 1U))
    return wire;
  const auto [known, is_new] = dropped_.try_emplace({wire, wanted});
  if (is_new) {
    known->second = emit(Primitive::DropLevel, wire, noise(wire));
    at(known->second).level = chain_.level(wanted);
    wires_[known->second].position = wanted;
  }
  return known->second;
}

WireId CkksPlacer::rescale(WireId wire, long double scale, ChainPosition blamed) {
  const Disturbance rounding{model_.rounding_peak(), model_.typical_rounding(), model_.rounding_spike()};
  const WireId lower =
      emit(Primitive::Rescale, wire, noise(wire) + disturb(wires_[wire].origin, blamed, rounding, scale));
  --at(lower).level;
  at(lower).scale = scale;
  return lower;
}

WireId CkksPlacer::upscale(WireId wire, long double scale, ChainPosition blamed) {
  // A factor that no machine word holds is applied in parts, of which all but the last are exact.
  for (int excess = std::ilogb(scale / at(wire).scale) - 52; excess > 9; excess -= 52)
    wire = upscale(wire, std::ldexp(at(wire).scale, std::min(excess, 52)), blamed);
  const long double factor = scale / at(wire).scale;
  const int64_t nearest = std::max<int64_t>(std::llround(static_cast<double>(factor)), 1);
  const long double error = at(wire).bound * std::abs(nearest / factor - 1);
  // A rounding that happens to be small now would not be under other scales, so the blame is for the largest.
  const long double blame = error == 0 ? 0 : std::max(error, at(wire).bound / 2 / factor);
  const long double own = charge(blamed, error, blame * sensitivity_.influences[current_].of_slots);
  const WireId higher = emit(Primitive::Upscale, wire,
                             noise(wire) * std::max(nearest / factor, 1.0L) + own + at(wire).bound * kFloatingError);
  at(higher).immediate = nearest;
  at(higher).scale = scale;
  // The factor must at least round to 1.
  fits_ = fits_ && factor >= 0.5L;
  return higher;
}

void CkksPlacer::meet(WireId& a, WireId& b) {
  a = descend(a, position(b));
  b = descend(b, position(a));
}

WireId CkksPlacer::descend(WireId wire, ChainPosition wanted) {
  if (position(wire) < wanted) wire = ready(wire);
  if (position(wire) >= wanted || !fits_) return wire;
  // Multiply by one, at the scale that leaves the wire raised in the wanted stage or the one before it.
  const ChainPosition product = (wanted - 1) | 1U;
  const auto [known, is_new] = descended_.try_emplace({wire, product});
  if (is_new) {
    // The scale may be too large to be raised to that stage's.
    wire = dropped(wire, product - 1);
    fits_ = at(wire).level == chain_.level(product);
    known->second = raised(upscale(wire, chain_.scale(product), product), product - 1);
  }
  return wanted % 2 == 0 ? ready(known->second) : known->second;
}

long double bits_for_wires(const CkksChain& chain, const std::vector<CkksPlacer::Use>& uses) {
  long double bits = 0;
  for (ChainPosition position = 0; position < std::min(uses.size(), 2 * chain.stages.size()); ++position) {
    // A product that is not rescaled was counted as ready in the next stage, at the same scale.
    if (uses[position].size != 0)
      bits = std::max(bits, std::log2(uses[position].size * chain.scale(position)) - chain.bits_above_base(position));
  }
  return bits;
}

}  // namespace t2
