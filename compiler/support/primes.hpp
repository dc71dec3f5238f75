// Arithmetic modulo word-sized numbers, and the primes that rings need.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace t2 {

inline uint64_t multiply_mod(uint64_t a, uint64_t b, uint64_t modulus) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(a) * b % modulus);
}
inline uint64_t to_residue(int64_t value, uint64_t modulus) {
  const int64_t rest = value % static_cast<int64_t>(modulus);
  return static_cast<uint64_t>(rest < 0 ? rest + static_cast<int64_t>(modulus) : rest);
}
uint64_t inverse_mod(uint64_t value, uint64_t modulus);
bool is_prime(uint64_t value);

/// Returns the least prime that is at least `least` and is 1 modulo `step`.
uint64_t prime_from(uint64_t least, uint64_t step);

/// Hands out distinct primes that are 1 modulo twice the ring degree and do not divide the plaintext modulus.
class PrimeSupply {
 public:
  PrimeSupply(uint32_t ring_degree, uint64_t plain_modulus, std::vector<uint64_t> taken = {})
      : step_(uint64_t{2} * ring_degree), plain_modulus_(plain_modulus), taken_(std::move(taken)) {}

  /// Takes the largest prime that is left below `bound`. Returns 0 if there is none.
  uint64_t below(uint64_t bound);
  uint64_t of_bits(uint32_t bits) { return below(uint64_t{1} << bits); }

 private:
  uint64_t step_;
  uint64_t plain_modulus_;
  std::vector<uint64_t> taken_;
  /// For each bound, the multiple of `step_` at which the search resumes.
  std::map<uint64_t, uint64_t> searched_to_;
};

}  // namespace t2
