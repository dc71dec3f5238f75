// CKKS bootstrapping on OpenFHE, through primes that stand above the planned ones.
//
// OpenFHE bootstraps at a scale of 2^59, and takes a ciphertext with two primes of that size. The secret stays dense;
// an ephemeral one of weight 32 covers the raising of the modulus alone.
#pragma once

#include <openfhe.h>

#include "runner/adapter.hpp"

namespace t2::runner::refreshing {

using Native = lbcrypto::Ciphertext<lbcrypto::DCRTPoly>;

constexpr int kScaleBits = 59;
constexpr size_t kPrimesInDigit = 4;

/// The planned primes, and then those that a bootstrap uses up.
std::vector<uint64_t> whole_chain(const Parameters& parameters);

/// What a context needs before it can bootstrap, apart from keys.
void set_up(const Parameters& parameters, const lbcrypto::CryptoContext<lbcrypto::DCRTPoly>& context);

/// The steps of the rotations that a bootstrap makes. The context must have been set up.
std::vector<int32_t> rotations(const Parameters& parameters,
                               const lbcrypto::CryptoContext<lbcrypto::DCRTPoly>& context);

/// The context keeps them, the relinearisation key among them.
void generate_keys(const Parameters& parameters, const lbcrypto::PrivateKey<lbcrypto::DCRTPoly>& secret);

/// Takes raw values of at most the input scale to the top of the planned chain.
Native refresh(const Parameters& parameters, Native low);

}  // namespace t2::runner::refreshing
