#include "compiler/plan/plan.hpp"

#include <bit>
#include <cmath>

#include "compiler/plan/primes.hpp"

namespace t2 {

uint32_t Parameters::log_qp() const {
  if (scheme == Scheme::Cggi) return published.log_q;
  if (bootstrapping) return bootstrapping->log_qp;
  if (digits != 0) return modulus_bits + special_bits;
  Integer product = std::max<uint64_t>(special_prime, 1);
  for (const uint64_t prime : primes) product *= prime;
  return static_cast<uint32_t>(mpz_sizeinbase(product.get_mpz_t(), 2));
}

bool Parameters::batches() const {
  if (scheme == Scheme::Cggi) return false;
  return scheme == Scheme::Ckks || (plain_modulus % (uint64_t{2} * ring_degree) == 1 && is_prime(plain_modulus));
}

size_t Parameters::slots() const {
  if (!batches()) return 1;
  return scheme == Scheme::Ckks ? ring_degree / 2 : ring_degree;
}

double Plan::cost() const {
  if (parameters.scheme == Scheme::Cggi) return static_cast<double>(circuit.bootstraps()) * parameters.published.cost;
  const bool is_bfv = parameters.scheme == Scheme::Bfv;
  double transforms = 0;
  for (const Operation& operation : circuit.operations) {
    const double primes = std::max<uint32_t>(operation.level + 1, parameters.digits);
    switch (operation.primitive) {
      case Primitive::Relinearise:
      case Primitive::Rotate: transforms += (primes + 1) * (primes + 2); break;
      case Primitive::Multiply: transforms += is_bfv ? 12 * (2 * primes + 1) : primes; break;
      case Primitive::Square: transforms += is_bfv ? 9 * (2 * primes + 1) : primes; break;
      case Primitive::MultiplyPlain:
        transforms += (is_bfv && !circuit.constant(operation).uniform() ? 5 : 0.5) * primes;
        break;
      case Primitive::Refresh: transforms += 20'000; break;
      case Primitive::Rescale: transforms += 2 * (primes + 1); break;
      // The client pays for inputs, but they must not look free.
      case Primitive::Input: transforms += 0.5 * primes; break;
      default: transforms += 0.2 * primes;
    }
  }
  return transforms * parameters.ring_degree * std::log2(parameters.ring_degree) / (4096 * std::log2(4096));
}

uint32_t modulus_budget(uint32_t ring_degree, uint32_t security_bits) {
  // The 2024 community security guidelines, as tabulated in HomomorphicEncryption/SparseLWEkit; rings 1024 to 131072.
  static const std::map<uint32_t, std::array<uint32_t, 8>> budgets = {
      {128, {26, 53, 106, 214, 430, 868, 1747, 3523}},
      {192, {0, 36, 73, 147, 297, 597, 1199, 2411}},
      {256, {0, 27, 56, 114, 230, 462, 929, 1866}},
  };
  if (security_bits == 0) return budgets.at(128).back();
  return budgets.at(security_bits).at(static_cast<size_t>(std::countr_zero(ring_degree / kSmallestRing)));
}

std::optional<Plan> plan_in_ring(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree) {
  if (circuit.longest_period() > ring_degree / 2) return std::nullopt;
  if (request.capabilities.manages_moduli) return plan_self_managed(circuit, request, ring_degree);
  return request.scheme == Scheme::Ckks ? plan_ckks(circuit, request, ring_degree)
                                        : plan_modular(circuit, request, ring_degree);
}

uint32_t available_depth(PlanRequest request) {
  if (request.scheme == Scheme::Ckks) request.tolerances.resize(1);
  const auto fits = [&](uint32_t depth) {
    Circuit chain{.inputs = {{{SecretSlot{}}}}};
    WireId wire = chain.add({.primitive = Primitive::Input, .bound = 1});
    for (uint32_t i = 0; i < depth; ++i) {
      const WireId factor = request.scheme == Scheme::Ckks ? 0 : wire;
      wire = chain.add({.primitive = Primitive::Multiply, .args = {wire, factor, kNoWire}, .bound = 1});
    }
    chain.readings.push_back({wire});
    return plan_in_ring(chain, request, request.capabilities.largest_ring).has_value();
  };
  uint32_t depth = 0;
  for (uint32_t step = 256; step > 0; step /= 2) {
    if (fits(depth + step)) depth += step;
  }
  return depth;
}

}  // namespace t2
