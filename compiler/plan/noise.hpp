// The noise that each step adds, for a uniform ternary secret and encryption under the secret key.
//
// `rms` figures are the typical size of a coefficient. `peak` figures bound the noise at every root of unity, which is
// the error of a CKKS slot, and is what a BGV product multiplies. A term that is not centred on zero has a spike of
// N / pi at the roots nearest 1, which dominates its peak.
#pragma once

#include <cmath>
#include <numbers>

#include "compiler/plan/plan.hpp"

namespace t2 {

/// CKKS encodes and decodes in doubles.
constexpr long double kFloatingError = 0x1p-48L;

class NoiseModel {
 public:
  /// A Gaussian passes 7.5 standard deviations with probability 2^-44.
  static constexpr long double kTail = 7.5;
  static constexpr long double kSigma = 3.3;

  NoiseModel(const Parameters& parameters, const RingCapabilities& capabilities)
      : degree_(parameters.ring_degree),
        centred_rounding_(capabilities.centred_rounding),
        centred_key_switching_(capabilities.centred_rounding && capabilities.centred_key_switching),
        centred_plaintexts_(capabilities.centred_plaintexts) {
    long double squares = 0;
    for (const uint64_t prime : parameters.primes) {
      squares += std::pow(static_cast<long double>(prime), 2);
      digits_.push_back(parameters.special_prime == 0 ? 0 : std::sqrt(squares) / parameters.special_prime);
    }
  }

  long double root_degree() const { return std::sqrt(degree_); }
  long double fresh_peak() const {
    return kTail * kSigma * std::sqrt(degree_ / 2) + (centred_plaintexts_ ? 0 : spike());
  }
  /// Rounding a plaintext's coefficients.
  long double encoding_peak() const { return kTail * std::sqrt(degree_ / 24); }

  long double rounding_rms() const { return std::sqrt(degree_ / 18); }
  long double rounding_peak() const { return rounding_peak(centred_rounding_); }

  /// Each prime is one digit, and digits are not centred. The spike's own size varies with the key.
  long double key_switch_rms(size_t level) const {
    return 3 * kSigma * digits_[level] * std::sqrt(degree_ / 3) + (centred_key_switching_ ? 1 : 6) * rounding_rms();
  }
  long double key_switch_peak(size_t level) const {
    return 5 * kSigma * root_degree() * spike() * digits_[level] + rounding_peak(centred_key_switching_);
  }

  /// How much a product by a vector multiplies noise, for each unit of the plaintext modulus.
  long double plaintext_rms() const { return centred_plaintexts_ ? std::sqrt(degree_) : spike(); }
  long double plaintext_peak() const { return centred_plaintexts_ ? 1.5L * root_degree() : 1.1L * spike(); }

  /// The same for a BFV product at `depth`. Every product multiplies by the one secret, so noise gathers at the
  /// roots where that is largest, and growth rises with depth.
  long double bfv_product_rms(uint32_t depth) const {
    return degree_ / std::sqrt(18.0L) * std::min(std::sqrt(depth + 2.0L), 3.5L);
  }

 private:
  long double spike() const { return degree_ / std::numbers::pi_v<long double>; }

  /// A product of two Gaussians has a Laplace tail, here of scale N / sqrt(72).
  long double rounding_peak(bool is_centred) const {
    return 3.5L * degree_ + (is_centred ? 0 : 4 * spike() * root_degree());
  }

  long double degree_;
  bool centred_rounding_;
  bool centred_key_switching_;
  bool centred_plaintexts_;
  /// For each level, the 2-norm of its primes over the special prime.
  std::vector<long double> digits_;
};

}  // namespace t2
