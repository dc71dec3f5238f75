// Chooses parameters for a circuit from a noise model, and places the operations that manage noise.
#pragma once

#include "compiler/ir/circuit/circuit.hpp"
#include "compiler/settings/target.hpp"

namespace t2 {

struct Parameters {
  Scheme scheme = Scheme::Bfv;
  uint32_t ring_degree = 0;
  /// The primes of the ciphertext modulus. Rescaling removes the last.
  std::vector<uint64_t> primes;
  /// The extra prime for key switching, or 0 if there is none.
  uint64_t special_prime = 0;
  /// The plaintext modulus, which is 0 in CKKS.
  uint64_t plain_modulus = 0;
  /// In CGGI, a parameter set that the library publishes.
  CggiSet published;

  /// A library that picks its own primes gets these instead: an order, limits in bits, and a key switch's parts.
  uint32_t cyclotomic_order = 0;
  uint32_t modulus_bits = 0;
  uint32_t special_bits = 0;
  uint32_t key_switch_parts = 0;
  /// The ring that gives slots modulo 2, if the plan uses one.
  std::optional<BitRing> bit_ring;
  /// The library's bootstrapping chain, if the plan uses it. In CKKS, `primes` is the lower part of that chain.
  std::optional<Bootstrapping> bootstrapping;

  /// The width of a digit in `radix`, and 0 in other encodings.
  uint32_t digit_bits = 0;
  /// Discrete CKKS: the primes above `primes`, and those for key switching.
  std::vector<uint64_t> look_up_primes;
  std::vector<uint64_t> special_primes;

  uint32_t log_qp() const;
  /// Whether each slot can hold its own value.
  bool batches() const;
  size_t slots() const;
};

struct Plan {
  Parameters parameters;
  Circuit circuit;
  /// BFV and BGV: the least noise budget, in bits, that the model promises at any output.
  double noise_budget = 0;
  /// A bound on the chance that a run gives a wrong result, the draw of the keys included.
  double log2_failure = 0;
  /// By wire, the planner's bound on the noise. In BFV and BGV it bounds any coefficient, in units of the plaintext
  /// modulus, and in CKKS the error of any slot. It is empty in CGGI and in `radix`.
  std::vector<long double> noise;

  /// Returns the total work of the circuit's operations.
  double cost() const;
};

/// Plans a CGGI circuit, which needs no added operations and fails only where a bootstrap or a decryption does.
Plan plan_cggi(Circuit circuit, const CggiSet& set);

struct PlanRequest {
  Scheme scheme = Scheme::Bfv;
  RingCapabilities capabilities;
  /// The security level, where 0 asks for no security at all.
  uint32_t security_bits = 128;
  /// Whether relinearisation and rescaling wait until they are needed, and spare primes are dropped.
  bool lazy = true;
  uint64_t plain_modulus = 0;
  /// CKKS: the largest error allowed in each reading.
  std::vector<long double> tolerances;
  /// CKKS: whether to rescale before a rotation, which makes the rotation cheaper by a prime, and far noisier.
  bool rescales_before_rotating = false;
};

constexpr uint32_t kSmallestRing = 1024;
constexpr uint32_t kLargestPrimeBits = 60;

/// The largest log2(QP) that is secure for a uniform ternary secret.
uint32_t modulus_budget(uint32_t ring_degree, uint32_t security_bits);

/// Each returns the plan with the fewest primes in the given ring, if any fits.
std::optional<Plan> plan_modular(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree);
std::optional<Plan> plan_ckks(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree);
std::optional<Plan> plan_self_managed(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree);
std::optional<Plan> plan_in_bit_ring(const Circuit& circuit, const PlanRequest& request, const BitRing& ring);
std::optional<Plan> plan_in_ring(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree);

/// Each plans under the library's bootstrapping chain, with a bootstrap wherever the levels run out.
std::optional<Plan> plan_bootstrapped_ckks(const Circuit& circuit, const PlanRequest& request);
std::optional<Plan> plan_bootstrapped_bgv(const Circuit& circuit, const PlanRequest& request);

/// Says whether `depth` dependent products fit in the ring. In CKKS they must meet the request's first tolerance.
bool holds_depth(PlanRequest request, uint32_t ring_degree, uint32_t depth);
/// Returns how many dependent products fit in the largest ring.
uint32_t available_depth(const PlanRequest& request);

}  // namespace t2
