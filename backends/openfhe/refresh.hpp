// CKKS bootstrapping on OpenFHE, through primes that stand above the planned ones.
//
// OpenFHE bootstraps at a scale of 2^59, and takes a ciphertext with two primes of that size. The secret stays dense;
// an ephemeral secret of weight 32 is used only while the modulus is raised.
#pragma once

#include <openfhe.h>

#include "runner/adapter.hpp"

namespace t2::runner::refreshing {

using Native = lbcrypto::Ciphertext<lbcrypto::DCRTPoly>;

constexpr int kScaleBits = 59;
constexpr size_t kPrimesInDigit = 4;

/// Returns the planned primes, followed by those that a bootstrap uses up.
std::vector<uint64_t> whole_chain(const Parameters& parameters);

/// Gives a context all that it needs to bootstrap, apart from keys.
void set_up(const Parameters& parameters, const lbcrypto::CryptoContext<lbcrypto::DCRTPoly>& context);

/// Returns the steps of the rotations that a bootstrap makes. The context must have been set up.
std::vector<int32_t> rotations(const Parameters& parameters,
                               const lbcrypto::CryptoContext<lbcrypto::DCRTPoly>& context);

/// Generates a bootstrap's keys, including the relinearisation key, and stores them in the context.
void generate_keys(const Parameters& parameters, const lbcrypto::PrivateKey<lbcrypto::DCRTPoly>& secret);

/// Bootstraps `low` to the top planned level. Its contents (value times scale) must not exceed the input scale.
Native refresh(const Parameters& parameters, Native low);

}  // namespace t2::runner::refreshing
