// Parameters for a library that builds its own chain of primes and switches moduli by itself.
//
// Such a library goes by its running estimate of noise, not by the real noise, so the model follows that estimate:
// worst cases at ten standard deviations, and a switch before each product to within 4 bits of the rounding noise.
// The plan is a ring and a number of bits. Only relinearisation is placed.
#include <bit>

#include "compiler/circuit/ring_builder.hpp"
#include "compiler/plan/placer.hpp"
#include "compiler/plan/primes.hpp"

namespace t2 {
namespace {

constexpr long double kLargestPrime = 59.8L;
constexpr long double kSmallestPrime = 54;
/// A switch may stop this factor short of, or beyond, the ideal modulus.
constexpr long double kSwitchSlack = 34;
/// Before a CKKS key switch, the scale is raised until noise is this many times the rounding noise.
constexpr long double kQuietestSwitched = 8;
/// Coefficients of a plaintext are machine words.
constexpr long double kLargestCoefficient = 0x1p61L;

/// The library's estimates, for each unit of the plaintext modulus.
struct Estimates {
  explicit Estimates(const Parameters& parameters) {
    const long double degree = parameters.ring_degree;
    const long double spread = std::sqrt(degree * std::log(degree));
    const long double widening = std::has_single_bit(parameters.cyclotomic_order) ? 1 : std::sqrt(degree);
    uniform = 5 * std::sqrt(degree / 3);
    fresh = 3.3L * spread * widening;
    rounding = uniform * (1 + spread / std::numbers::sqrt2_v<long double>);
    const uint32_t digit_bits = parameters.modulus_bits / parameters.digits;
    key_switch =
        parameters.digits * uniform * fresh * std::ldexp(2.0L, static_cast<int>(digit_bits - parameters.special_bits)) +
        rounding;
  }

  long double uniform, fresh, rounding, key_switch;
};

/// Noise is measured as if the modulus had never been switched.
class BgvEstimator final : public Placer {
 public:
  BgvEstimator(const Circuit& source, const Parameters& parameters, const PlanRequest& request)
      : Placer(source, parameters, request), t_(parameters.plain_modulus), unit_(parameters) {}

  long double needed_bits() const { return std::log2(4 * std::ranges::max(wires_, {}, &Wire::noise).noise); }

 private:
  struct Extra {
    /// How far the modulus has been switched down, at most.
    long double switched = 1;
    /// Wires with unequal tags may hold their values times different factors, which a sum must reconcile.
    WireId tag = 0;
  };

  long double key_switch_noise(WireId wire) const override { return t_ * unit_.key_switch * extra(wire).switched; }

  Extra extra(WireId wire) const {
    while (!extras_.contains(wire)) wire = at(wire).args[0];
    return extras_.at(wire);
  }

  WireId keep(WireId wire, Extra extra) {
    extras_[wire] = extra;
    fits_ = fits_ && std::log2(noise(wire)) < parameters_.modulus_bits;
    return wire;
  }

  WireId place(Operation operation) override {
    auto& [a, b, unused] = operation.args;
    switch (operation.primitive) {
      case Primitive::Input: return keep(emit(operation, t_ * (unit_.fresh + unit_.uniform)), {});
      case Primitive::Add:
      case Primitive::Subtract: {
        const bool alike = extra(a).tag == extra(b).tag;
        const auto [small, large] = std::minmax({noise(a), noise(b)});
        const WireId sum = emit(operation, large + (alike ? small : std::min(small * t_, 2 * large * std::sqrt(t_))));
        return keep(sum, {std::max(extra(a).switched, extra(b).switched), alike ? extra(a).tag : sum});
      }
      case Primitive::Multiply:
      case Primitive::Square: {
        a = relinearise(a);
        if (b != kNoWire) b = relinearise(b);
        const WireId other = operation.operands().back();
        const long double rounding = t_ * unit_.rounding;
        const long double switched = kSwitchSlack * std::max(noise(a), noise(other)) / rounding;
        const WireId product = emit(operation, switched * rounding * rounding);
        return keep(product, {std::max(switched, 1.0L), product});
      }
      case Primitive::AddPlain:
        return keep(emit(operation, noise(a) + t_ * unit_.uniform * extra(a).switched), extra(a));
      case Primitive::MultiplyPlain: {
        const Pattern<Number>& constant = source_.constant(operation);
        return keep(emit(operation,
                         noise(a) * (constant.uniform() ? std::max(largest_size(constant), 1.0L) : t_ * unit_.uniform)),
                    extra(a));
      }
      case Primitive::Rotate: return keep(rotate(operation), extra(operation.args[0]));
      default: return keep(emit(operation, noise(a)), extra(a));
    }
  }

  long double t_;
  Estimates unit_;
  std::map<WireId, Extra> extras_;
};

/// Noise is the most that the library can take a slot's error to be.
class CkksEstimator final : public Placer {
 public:
  CkksEstimator(const Circuit& source, const Parameters& parameters, const PlanRequest& request, long double scale)
      : Placer(source, parameters, request), scale_(scale), unit_(parameters) {}

  long double needed_bits() const { return needed_bits_; }

 private:
  struct Extra {
    /// The most that the scale can be, as if the modulus had never been switched.
    long double scale;
    /// The least that the library can take the error to be. A smaller estimate makes it keep a larger scale.
    long double least_error;
    /// The least that the scale, as it really is, can be.
    long double least_scale;
    /// Equal for wires whose scales are equal.
    size_t tag;
  };

  long double key_switch_noise(WireId wire) const override {
    return unit_.key_switch / std::max(extra(wire).least_scale, kQuietestSwitched * unit_.rounding / noise(wire));
  }

  Extra extra(WireId wire) const {
    while (!extras_.contains(wire)) wire = at(wire).args[0];
    return extras_.at(wire);
  }

  WireId keep(WireId wire, const Extra& extra) {
    extras_[wire] = extra;
    at(wire).scale = scale_;
    needed_bits_ =
        std::max(needed_bits_, std::log2(8 * extra.scale * (std::max<long double>(at(wire).bound, 1) + noise(wire))));
    fits_ = fits_ && needed_bits_ < parameters_.modulus_bits;
    return wire;
  }

  size_t tag_of(std::vector<long double> causes) {
    return tags_.try_emplace(std::move(causes), tags_.size() + 1).first->second;
  }

  /// Unequal scales are brought together by integer factors, as far as the errors already present make worthwhile.
  WireId sum(const Operation& operation, const Extra& a, const Extra& b, long double error, long double size) {
    Extra result{std::max(a.scale, b.scale), a.least_error + b.least_error, std::max(a.least_scale, b.least_scale),
                 a.tag};
    if (a.tag == b.tag) return keep(emit(operation, error), result);
    result.scale = 2 * std::max(result.scale, std::min(a.scale, b.scale) * size / (0.4L * result.least_error));
    result.tag = tag_of({static_cast<long double>(a.tag), static_cast<long double>(b.tag), error, size});
    return keep(emit(operation, std::numbers::sqrt2_v<long double> * error), result);
  }

  WireId place(Operation operation) override {
    auto& [a, b, unused] = operation.args;
    switch (operation.primitive) {
      case Primitive::Input: {
        fits_ = fits_ && scale_ * operation.bound < kLargestCoefficient;
        const long double error = unit_.uniform / scale_;
        const long double widened = std::ceil(unit_.fresh / unit_.uniform) * scale_;
        return keep(emit(operation, 2 * error), {widened, 1.5L * error, widened - scale_, 0});
      }
      case Primitive::Add:
      case Primitive::Subtract:
        return sum(operation, extra(a), extra(b), noise(a) + noise(b), std::max(at(a).bound, at(b).bound));
      case Primitive::Multiply:
      case Primitive::Square: return multiply(operation);
      case Primitive::AddPlain:
      case Primitive::MultiplyPlain: return with_constant(operation);
      case Primitive::Rotate: {
        Extra result = extra(a);
        result.scale = std::max(result.scale, 2 * kQuietestSwitched * unit_.rounding / result.least_error);
        return keep(rotate(operation), result);
      }
      default: return keep(emit(operation, noise(a)), extra(a));
    }
  }

  WireId multiply(Operation operation) {
    for (WireId& operand : operation.args) {
      if (operand != kNoWire) operand = relinearise(operand);
    }
    const WireId a = operation.args[0];
    const WireId b = operation.operands().back();
    const Extra x = extra(a);
    const Extra y = extra(b);
    // Above 1 for quiet operands, which are switched up.
    const long double kept = kSwitchSlack * unit_.rounding / std::min(x.scale * x.least_error, y.scale * y.least_error);
    const auto least_scale = [&](WireId wire) {
      return std::min(extra(wire).least_scale, 2 * unit_.rounding / noise(wire));
    };
    const long double error = 1.5L * (noise(a) * (at(b).bound + 1.5L * noise(b)) + noise(b) * at(a).bound);
    const size_t tag =
        tag_of({static_cast<long double>(x.tag), static_cast<long double>(y.tag), noise(a), noise(b), 0});
    return keep(emit(operation, error),
                {x.scale * y.scale * kept,
                 x.least_error * at(b).bound + y.least_error * at(a).bound + x.least_error * y.least_error,
                 least_scale(a) * least_scale(b), tag});
  }

  WireId with_constant(const Operation& operation) {
    const WireId a = operation.args[0];
    const Pattern<Number>& constant = source_.constant(operation);
    const long double size = largest_size(constant);
    const long double error = (constant.uniform() ? 0.5L : unit_.uniform) / scale_;
    Extra result = extra(a);
    if (operation.primitive == Primitive::AddPlain && constant.uniform())
      return keep(emit(operation, noise(a) + 1 / result.least_scale), result);
    fits_ = fits_ && scale_ * size < kLargestCoefficient;
    if (operation.primitive == Primitive::AddPlain) {
      return sum(operation, result, {scale_, error, scale_, tag_of({})}, noise(a) + error,
                 std::max<long double>(at(a).bound, size));
    }
    if (constant.uniform() && size >= 1 && size == std::floor(size)) {
      result.least_error *= size;
      return keep(emit(operation, noise(a) * size), result);
    }
    result = {result.scale * scale_, result.least_error * (size + error) + error * at(a).bound,
              result.least_scale * scale_, tag_of({static_cast<long double>(result.tag)})};
    return keep(emit(operation, noise(a) * (size + error) + error * at(a).bound), result);
  }

  long double scale_;
  Estimates unit_;
  long double needed_bits_ = 0;
  std::map<WireId, Extra> extras_;
  std::map<std::vector<long double>, size_t> tags_;
};

std::optional<Plan> estimate_bgv(const Circuit& circuit, const PlanRequest& request, const Parameters& parameters) {
  BgvEstimator estimator(circuit, parameters, request);
  if (!estimator.run()) return std::nullopt;
  const long double spare = parameters.modulus_bits - 1 - (circuit.operations.empty() ? 0 : estimator.needed_bits());
  return spare > 0 ? std::optional(Plan{parameters, estimator.take(), static_cast<double>(spare)}) : std::nullopt;
}

std::optional<Plan> estimate_ckks(const Circuit& circuit, const PlanRequest& request, const Parameters& parameters) {
  for (int bits = 16; bits < 61;) {
    CkksEstimator estimator(circuit, parameters, request, std::ldexp(1.0L, bits));
    if (!estimator.run()) break;
    const long double excess = estimator.worst_error();
    if (excess <= 1) return Plan{parameters, estimator.take()};
    bits += static_cast<int>(std::clamp(std::floor(std::log2(excess)), 1.0L, 4.0L));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Plan> plan_self_managed(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree) {
  Parameters parameters{.scheme = request.scheme, .ring_degree = ring_degree, .plain_modulus = request.plain_modulus};
  // The order must be coprime to the plaintext modulus, so modulo 2 it is a prime.
  parameters.cyclotomic_order =
      request.plain_modulus == 2 ? static_cast<uint32_t>(prime_from(ring_degree + 1, 1)) : 2 * ring_degree;
  if (request.plain_modulus == 2) parameters.ring_degree = parameters.cyclotomic_order - 1;

  // The library's own estimate of security is a little stricter than the table, and must hold too.
  const long double own_budget =
      request.security_bits == 0 ? HUGE_VALL : 3.8L * ring_degree / (request.security_bits + 20);
  const long double budget = std::min<long double>(modulus_budget(ring_degree, request.security_bits), own_budget);
  for (uint32_t digits = 1; digits * kSmallestPrime < budget; ++digits) {
    for (const uint32_t special_bits : {59U, 50U, 42U, 34U}) {
      const long double prime_bits = std::min(std::floor(kLargestPrime), std::floor((budget - special_bits) / digits));
      if (prime_bits < kSmallestPrime) continue;
      parameters.digits = digits;
      parameters.modulus_bits = digits * static_cast<uint32_t>(prime_bits);
      parameters.special_bits = special_bits;
      auto plan = (request.scheme == Scheme::Ckks ? estimate_ckks : estimate_bgv)(circuit, request, parameters);
      if (plan) return plan;
      if (prime_bits == std::floor(kLargestPrime)) break;
    }
  }
  return std::nullopt;
}

}  // namespace t2
