#include "compiler/support/primes.hpp"

#include <algorithm>

#include "compiler/support/number.hpp"

namespace t2 {

uint64_t inverse_mod(uint64_t value, uint64_t modulus) {
  Integer inverse;
  mpz_invert(inverse.get_mpz_t(), Integer(value).get_mpz_t(), Integer(modulus).get_mpz_t());
  return inverse.get_ui();
}

// GMP starts with the Baillie-PSW test, which is exact below 2^64.
bool is_prime(uint64_t value) { return mpz_probab_prime_p(Integer(value).get_mpz_t(), 1) != 0; }

uint64_t prime_from(uint64_t least, uint64_t step) {
  uint64_t candidate = (least + step - 2) / step * step + 1;
  while (!is_prime(candidate)) candidate += step;
  return candidate;
}

uint64_t PrimeSupply::below(uint64_t bound) {
  if (bound <= step_) return 0;
  uint64_t& multiple = searched_to_.try_emplace(bound, (bound - 2) / step_).first->second;
  for (; multiple > 0; --multiple) {
    const uint64_t candidate = multiple * step_ + 1;
    const bool is_free =
        (plain_modulus_ == 0 || plain_modulus_ % candidate != 0) && std::ranges::count(taken_, candidate) == 0;
    if (is_free && is_prime(candidate)) return taken_.emplace_back(candidate);
  }
  return 0;
}

}  // namespace t2
