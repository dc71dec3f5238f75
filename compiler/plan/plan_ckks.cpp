// Parameters and scale management for CKKS.
//
// Each level has one exact scale S, with S^2 / q as the next level's, so operands never differ in scale by a hidden
// rounding. A wire is at S, or at S^2 and waiting to be rescaled. Noise is the largest error of a slot.
#include <bit>

#include "compiler/plan/placer.hpp"
#include "compiler/support/primes.hpp"

namespace t2 {
namespace {

/// A larger scale takes two primes for each level.
constexpr uint32_t kLargestOnePrimeScaleBits = 59;
/// Past this, the error of encoding in doubles leaves nothing to gain.
constexpr uint32_t kLargestScaleBits = 90;
/// Stands for the scale of a level that a wire only passes through, between the two primes of a rescaling.
constexpr long double kBetweenPrimes = -1;

/// Returns a bootstrap's error. It grows with the square root of the number of slots, which is at least eight.
long double bootstrap_error(const Circuit& circuit, const Bootstrapping& set) {
  const auto slots = static_cast<long double>(std::max<size_t>(circuit.longest_period(), 8));
  return std::ldexp(std::sqrt(slots), -set.precision_bits);
}

class CkksPlacer final : public Placer {
 public:
  /// `scales` has one entry for each prime; those of the base, which is never rescaled away, are 0.
  CkksPlacer(const Circuit& source, const Parameters& parameters, const PlanRequest& request,
             std::vector<long double> scales)
      : Placer(source, parameters, request),
        scales_(std::move(scales)),
        base_level_(static_cast<size_t>(std::ranges::count(scales_, 0))),
        primes_in_step_(std::ranges::count(scales_, kBetweenPrimes) > 0 ? 2 : 1),
        bootstrap_error_(parameters.bootstrapping ? bootstrap_error(source, *parameters.bootstrapping) : 0) {}

  size_t base_level() const { return base_level_; }

  size_t lowest_level() const {
    size_t lowest = scales_.size() - 1;
    for (const Operation& operation : placed_.operations) {
      if (operation.primitive != Primitive::Barrier) lowest = std::min<size_t>(lowest, operation.level);
    }
    return lowest;
  }

  /// The bits that the primes up to the lowest level must have, so that no wire or constant overflows.
  long double base_bits() const {
    std::vector<long double> above(scales_.size());
    for (size_t level = lowest_level() + 1; level < above.size(); ++level) {
      above[level] = above[level - 1] + std::log2(static_cast<long double>(parameters_.primes[level]));
    }
    // Even a circuit with no wires needs a prime.
    long double needed = std::log2(scales_[lowest_level()]);
    for (WireId wire = 0; wire < wires_.size(); ++wire) {
      const Operation& operation = at(wire);
      const bool has_constant =
          operation.primitive == Primitive::AddPlain || operation.primitive == Primitive::MultiplyPlain;
      const long double size =
          std::max({operation.bound + noise(wire), has_constant ? source_.constant_size(operation) : 0, 1.0L});
      needed = std::max(needed, std::log2(size * operation.scale) + 4 - above[operation.level]);
    }
    return needed;
  }

 private:
  bool waiting(WireId wire) const { return at(wire).scale != scales_[at(wire).level]; }
  /// Returns a wire's position in the chain, which falls by one at each product and at each rescaling.
  int height(WireId wire) const { return 2 * at(wire).level + (waiting(wire) ? 0 : 1); }
  long double square_scale(size_t level) const { return scales_[level] * scales_[level]; }

  long double key_switch_noise(WireId wire) const override {
    return model_.key_switch_peak(at(wire).level) / at(wire).scale;
  }

  // A wire with two uses is not rescaled yet, since a fold, x + rotate(x), may rotate before it rescales.
  WireId settle(WireId wire, uint32_t uses) override {
    if (at(wire).primitive == Primitive::Barrier) return wire;
    return request_.lazy && uses <= 2 ? relinearise(wire) : ready(wire);
  }

  WireId place(Operation operation) override {
    auto& [a, b, unused] = operation.args;
    switch (operation.primitive) {
      case Primitive::Input:
        operation.level = static_cast<uint16_t>(scales_.size() - 1);
        operation.scale = scales_.back();
        return emit(operation,
                    (model_.fresh_peak() + model_.encoding_peak()) / scales_.back() + kFloatingError * operation.bound);
      case Primitive::Add:
      case Primitive::Subtract: meet(a, b); return emit(operation, noise(a) + noise(b));
      case Primitive::Multiply:
      case Primitive::Square: {
        WireId left = with_a_level(a);
        WireId right = with_a_level(operation.operands().back());
        meet(left, right);
        operation.args = {left, b == kNoWire ? kNoWire : right, kNoWire};
        return squared_scale(
            emit(operation, noise(left) * (at(right).bound + noise(right)) + noise(right) * at(left).bound));
      }
      case Primitive::AddPlain: return emit(operation, noise(a) + encoding_error(operation));
      case Primitive::MultiplyPlain: {
        const long double size = source_.constant_size(operation);
        if (source_.constant(operation).uniform() && size == std::floor(size) && size < 0x1p53L)
          return emit(operation, noise(a) * size);
        a = with_a_level(a);
        return squared_scale(emit(operation, noise(a) * size + (at(a).bound + noise(a)) * encoding_error(operation)));
      }
      case Primitive::Rotate:
        if (request_.rescales_before_rotating) a = ready(a);
        return rotate(operation);
      case Primitive::Negate: return emit(operation, noise(a));
      default: reject(operation);
    }
  }

  /// Returns the error from encoding the operation's constant at the scale of its operand.
  long double encoding_error(const Operation& operation) const {
    const long double rounding = source_.constant(operation).uniform() ? 0.5L : model_.encoding_peak();
    return rounding / at(operation.args[0]).scale + kFloatingError * source_.constant_size(operation);
  }

  WireId squared_scale(WireId wire) {
    at(wire).scale = square_scale(at(wire).level);
    return wire;
  }

  /// Relinearises and rescales a wire as needed, so that it can be multiplied.
  WireId ready(WireId wire) {
    wire = relinearise(wire);
    if (!waiting(wire)) return wire;
    if (at(wire).level < base_level_ + primes_in_step_) {
      fits_ = false;
      return wire;
    }
    if (wires_[wire].rescaled == kNoWire) {
      WireId lower = primes_in_step_ == 1 ? wire : rescale(wire, at(wire).scale / parameters_.primes[at(wire).level]);
      lower = rescale(lower, scales_[at(lower).level - 1]);
      wires_[wire].rescaled = lower;
    }
    return wires_[wire].rescaled;
  }

  WireId rescale(WireId wire, long double scale) {
    const WireId lower = emit(Primitive::Rescale, wire, noise(wire) + model_.rounding_peak() / scale);
    --at(lower).level;
    at(lower).scale = scale;
    return lower;
  }

  /// Multiplies by one, at the nearest integer scale that gives the result `scale`.
  WireId upscale(WireId wire, long double scale) {
    // A factor that no machine word holds is applied in two parts, of which the first is exact.
    if (const int excess = std::ilogb(scale / at(wire).scale) - 52; excess > 9)
      wire = upscale(wire, std::ldexp(at(wire).scale, excess));
    const long double factor = scale / at(wire).scale;
    const int64_t nearest = std::llround(static_cast<double>(factor));
    const WireId raised = emit(Primitive::Upscale, wire,
                               noise(wire) + at(wire).bound * (std::abs(nearest / factor - 1) + kFloatingError));
    at(raised).immediate = nearest;
    at(raised).scale = scale;
    return raised;
  }

  /// Makes a wire ready, and bootstraps it if a product would use the last level. That level is kept for shrinking the
  /// value to at most 1 before the bootstrap.
  WireId with_a_level(WireId wire) {
    wire = ready(wire);
    if (!parameters_.bootstrapping || at(wire).level > base_level_ + 1) return wire;
    const auto [known, is_new] = bootstrapped_.try_emplace(wire);
    if (is_new) {
      const long double size = std::exp2(std::ceil(std::log2(std::max<long double>(at(wire).bound, 1))));
      const long double small_scale = scales_.back() / size;
      fits_ = fits_ && small_scale > 0x1p20L;
      const WireId low = rescale(upscale(wire, small_scale * parameters_.primes[base_level_ + 1]), small_scale);
      const WireId high = emit(Primitive::RingBootstrap, low, noise(low) + size * bootstrap_error_);
      at(high).level = static_cast<uint16_t>(scales_.size() - 1);
      known->second = size == 1 ? high : upscale(high, scales_.back());
    }
    return known->second;
  }

  void meet(WireId& a, WireId& b) {
    a = descend(a, height(b));
    b = descend(b, height(a));
  }

  WireId descend(WireId wire, int wanted) {
    if (height(wire) > wanted) wire = ready(wire);
    if (height(wire) <= wanted || !fits_) return wire;
    // Multiply by one, at the scale that leaves the wire waiting at the wanted level or the one above it.
    const auto level = static_cast<uint16_t>(wanted / 2 + wanted % 2 * primes_in_step_);
    const auto [known, is_new] = raised_.try_emplace({wire, level});
    if (is_new) {
      if (at(wire).level > level) {
        wire = emit(Primitive::DropLevel, wire, noise(wire));
        at(wire).level = level;
      }
      known->second = upscale(wire, square_scale(level));
    }
    return wanted % 2 == 1 ? ready(known->second) : known->second;
  }

  std::vector<long double> scales_;
  size_t base_level_;
  uint16_t primes_in_step_;
  long double bootstrap_error_;
  std::map<std::pair<WireId, uint16_t>, WireId> raised_;
  std::map<WireId, WireId> bootstrapped_;
};

struct Chain {
  Parameters parameters;
  std::vector<long double> scales;
};

uint32_t primes_for_scale(uint32_t scale_bits) { return scale_bits > kLargestOnePrimeScaleBits ? 2 : 1; }

/// Makes a chain of `levels` rescalings that keep the scale near 2^scale_bits, on a base of `base_bits` bits.
Chain make_chain(uint32_t ring_degree, uint32_t scale_bits, size_t levels, uint32_t base_bits) {
  Chain chain{{Scheme::Ckks, ring_degree}, {std::ldexp(1.0L, static_cast<int>(scale_bits))}};
  std::vector<uint64_t>& primes = chain.parameters.primes;
  PrimeSupply supply(ring_degree, 0);
  for (size_t i = 0; i < levels; ++i) {
    long double square = chain.scales.back() * chain.scales.back();
    if (primes_for_scale(scale_bits) == 2) {
      primes.push_back(supply.of_bits(scale_bits / 2));
      chain.scales.push_back(kBetweenPrimes);
      square /= primes.back();
    }
    primes.push_back(supply.below(static_cast<uint64_t>(square / chain.scales.front())));
    chain.scales.push_back(square / primes.back());
  }
  const uint32_t count = (base_bits + kLargestPrimeBits - 1) / kLargestPrimeBits;
  for (uint32_t i = 0; i < count; ++i) primes.push_back(supply.of_bits((base_bits + count - 1) / count));
  chain.scales.resize(primes.size());
  std::ranges::reverse(primes);
  std::ranges::reverse(chain.scales);
  return chain;
}

}  // namespace

std::optional<Plan> plan_bootstrapped_ckks(const Circuit& circuit, const PlanRequest& request) {
  const Bootstrapping& set = request.capabilities.bootstrapping;

  // Without security, the same chain goes in the smallest ring, which suits tests.
  const uint32_t ring_degree = request.security_bits == 0 ? kSmallestRing : set.ring_degree;
  auto [parameters, scales] = make_chain(ring_degree, set.scale_bits, set.levels, set.base_bits);
  parameters.special_prime = PrimeSupply(ring_degree, 0).of_bits(kLargestPrimeBits);
  parameters.bootstrapping = set;
  CkksPlacer placer(circuit, parameters, request, scales);
  if (!placer.run() || placer.worst_error() > 1) return std::nullopt;
  const auto base =
      static_cast<long double>(set.base_bits + (placer.lowest_level() - placer.base_level()) * set.scale_bits);
  return placer.base_bits() <= base ? std::optional(placer.take()) : std::nullopt;
}

std::optional<Plan> plan_ckks(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree) {
  const uint32_t budget = modulus_budget(ring_degree, request.security_bits);
  // A smaller scale would have too few primes near it.
  const uint32_t smallest_bits = std::bit_width(ring_degree) + 12;
  for (uint32_t scale_bits = smallest_bits; scale_bits <= kLargestScaleBits;) {
    // A first walk, down as long a chain as the budget allows, finds how much of it the circuit uses.
    Chain longest = make_chain(ring_degree, scale_bits, budget / scale_bits, scale_bits);
    CkksPlacer survey(circuit, longest.parameters, request, longest.scales);
    if (!survey.run()) return std::nullopt;
    if (const long double excess = survey.worst_error(); excess > 1) {
      // Error is about inversely proportional to the scale, once it is small.
      scale_bits += static_cast<uint32_t>(std::clamp(std::floor(std::log2(excess)), 1.0L, 4.0L));
      continue;
    }
    const long double base_bits = std::ceil(survey.base_bits());
    if (!(base_bits < budget)) return std::nullopt;

    Chain chain = make_chain(ring_degree, scale_bits,
                             (longest.scales.size() - 1 - survey.lowest_level()) / primes_for_scale(scale_bits),
                             static_cast<uint32_t>(base_bits));
    Parameters& parameters = chain.parameters;
    const uint32_t used = parameters.log_qp();
    const bool needs_special = switches_keys(circuit, request) || parameters.primes.size() > 1;
    const uint32_t least_special = request.capabilities.special_prime_is_largest
                                       ? std::bit_width(std::ranges::max(parameters.primes))
                                       : smallest_bits - 8;
    if (used + (needs_special ? least_special : 0) > budget) return std::nullopt;
    if (needs_special) {
      parameters.special_prime =
          PrimeSupply(ring_degree, 0, parameters.primes).of_bits(std::min(kLargestPrimeBits, budget - used));
    }
    CkksPlacer placer(circuit, parameters, request, chain.scales);
    if (placer.run() && placer.worst_error() <= 1) return placer.take();
    ++scale_bits;
  }
  return std::nullopt;
}

}  // namespace t2
