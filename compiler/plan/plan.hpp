// Chooses parameters for a circuit from a noise model, and places the operations that manage noise.
#pragma once

#include "compiler/ir/circuit/circuit.hpp"
#include "compiler/settings/target.hpp"

namespace t2 {

struct Parameters {
  Scheme scheme = Scheme::Bfv;
  uint32_t ring_degree = 0;
  /// The ciphertext modulus; rescaling removes the last.
  std::vector<uint64_t> primes;
  /// For key switching; 0 if there is none.
  uint64_t special_prime = 0;
  /// 0 in CKKS.
  uint64_t plain_modulus = 0;
  /// CGGI: a set that the library publishes.
  CggiSet published;

  /// Instead of primes, for a library that picks its own: at most so many bits, in so many digits.
  uint32_t cyclotomic_order = 0;
  uint32_t modulus_bits = 0;
  uint32_t special_bits = 0;
  uint32_t key_switch_parts = 0;
  /// Set where slots are used modulo 2.
  std::optional<BitRing> bit_ring;
  /// Set under a bootstrapping chain. In CKKS the primes are its lower part.
  std::optional<Bootstrapping> bootstrapping;

  /// Of a digit in `radix`; else 0.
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

  /// The total of its work.
  double cost() const;
};

/// A CGGI circuit needs nothing placed, and fails only where a bootstrap or a decryption does.
Plan plan_cggi(Circuit circuit, const CggiSet& set);

struct PlanRequest {
  Scheme scheme = Scheme::Bfv;
  RingCapabilities capabilities;
  /// 0 asks for no security at all.
  uint32_t security_bits = 128;
  /// Whether relinearisation and rescaling wait until they are needed, and spare primes are dropped.
  bool lazy = true;
  uint64_t plain_modulus = 0;
  /// CKKS: the largest error allowed in each reading.
  std::vector<long double> tolerances;
  /// CKKS: a rotation is then cheaper by a prime, and far noisier.
  bool rescales_before_rotating = false;
};

constexpr uint32_t kSmallestRing = 1024;
constexpr uint32_t kLargestPrimeBits = 60;

/// The largest log2(QP) that is secure for a uniform ternary secret.
uint32_t modulus_budget(uint32_t ring_degree, uint32_t security_bits);

/// The plan with the fewest primes in one ring, if any fits.
std::optional<Plan> plan_modular(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree);
std::optional<Plan> plan_ckks(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree);
std::optional<Plan> plan_self_managed(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree);
std::optional<Plan> plan_in_bit_ring(const Circuit& circuit, const PlanRequest& request, const BitRing& ring);
std::optional<Plan> plan_in_ring(const Circuit& circuit, const PlanRequest& request, uint32_t ring_degree);

/// Under the library's bootstrapping chain, with a bootstrap wherever the levels run out.
std::optional<Plan> plan_bootstrapped_ckks(const Circuit& circuit, const PlanRequest& request);
std::optional<Plan> plan_bootstrapped_bgv(const Circuit& circuit, const PlanRequest& request);

/// Whether so many dependent products fit; in CKKS, to the first tolerance.
bool holds_depth(PlanRequest request, uint32_t ring_degree, uint32_t depth);
/// How many fit in the largest ring.
uint32_t available_depth(const PlanRequest& request);

}  // namespace t2
