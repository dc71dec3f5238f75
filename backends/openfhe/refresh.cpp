#include "openfhe/refresh.hpp"

#include <scheme/ckksrns/ckksrns-fhe.h>

namespace t2::runner::refreshing {
namespace {

namespace fhe = lbcrypto;

/// One bootstrap pass keeps a little more than this many bits. A second pass, on the first one's error, doubles that.
constexpr uint32_t kBitsOfOnePass = 12;
constexpr uint32_t kFewestSlots = 8;

/// Returns the number of levels spent on moving coefficients into slots, and on moving them back.
std::vector<uint32_t> transform_levels() { return {2, 2}; }

uint32_t slots(const Parameters& parameters) {
  return std::max(static_cast<uint32_t>(parameters.refresh_slots), kFewestSlots);
}

using Algorithms = fhe::SchemeBase<fhe::DCRTPoly>;

std::vector<int32_t> listed_rotations(const Algorithms& algorithms, uint32_t slot_count, uint32_t order);

/// OpenFHE keeps its list of a bootstrap's rotations private, and looks for their keys inside an OpenMP loop, where a
/// missing one aborts the process. An explicit instantiation may name private members, and so can reach that list.
template <auto Bootstrapper, auto List>
struct RotationList {
  friend std::vector<int32_t> listed_rotations(const Algorithms& algorithms, uint32_t slot_count, uint32_t order) {
    return (dynamic_cast<fhe::FHECKKSRNS&>(*(algorithms.*Bootstrapper)).*List)(slot_count, order);
  }
};
template struct RotationList<&Algorithms::m_FHE, &fhe::FHECKKSRNS::FindBootstrapRotationIndices>;

}  // namespace

std::vector<uint64_t> whole_chain(const Parameters& parameters) {
  const uint64_t order = 2 * parameters.ring_degree;
  // One more level joins the two passes, and one returns to the planned scale.
  const uint32_t count = fhe::FHECKKSRNS::GetBootstrapDepth(transform_levels(), fhe::SPARSE_ENCAPSULATED) + 2;
  std::vector<uint64_t> primes = parameters.primes;
  // OpenFHE treats each of these primes as 2^59, so they are picked from above and below it in turn.
  NativeInteger below = std::min(primes.at(0), primes.at(1));
  NativeInteger above = (uint64_t{1} << kScaleBits) + 1;
  for (uint32_t i = 0; i < count; ++i) {
    const NativeInteger prime =
        i % 2 == 0 ? above = fhe::NextPrime(above, order) : below = fhe::PreviousPrime(below, order);
    primes.push_back(prime.ConvertToInt());
  }
  return primes;
}

void set_up(const Parameters& parameters, const fhe::CryptoContext<fhe::DCRTPoly>& context) {
  for (const auto feature : {fhe::ADVANCEDSHE, fhe::FHE}) context->Enable(feature);

  std::dynamic_pointer_cast<fhe::CryptoParametersRNS>(context->GetCryptoParameters())
      ->SetSecretKeyDist(fhe::SPARSE_ENCAPSULATED);
  context->EvalBootstrapSetup(transform_levels(), {0, 0}, slots(parameters));
}

std::vector<int32_t> rotations(const Parameters& parameters, const fhe::CryptoContext<fhe::DCRTPoly>& context) {
  return listed_rotations(*context->GetScheme(), slots(parameters), context->GetCyclotomicOrder());
}

void generate_keys(const Parameters& parameters, const fhe::PrivateKey<fhe::DCRTPoly>& secret) {
  const auto context = secret->GetCryptoContext();
  // The set-up must follow the making of the secret, which would otherwise be sparse.
  set_up(parameters, context);
  context->EvalMultKeyGen(secret);
  context->EvalBootstrapKeyGen(secret, slots(parameters));
}

Native refresh(const Parameters& parameters, Native low) {
  const auto context = low->GetCryptoContext();
  const int widening = kScaleBits - std::ilogb(parameters.input_scale);
  context->GetScheme()->MultByIntegerInPlace(low, uint64_t{1} << static_cast<unsigned>(widening));
  low->SetSlots(slots(parameters));

  Native high = context->EvalBootstrap(low, 2, kBitsOfOnePass);
  context->ModReduceInPlace(high);
  context->EvalMultInPlace(high, std::ldexp(1.0, -widening));
  context->ModReduceInPlace(high);
  if (high->GetElements()[0].GetNumOfElements() != parameters.primes.size())
    throw std::runtime_error("OpenFHE's bootstrap did not end at the top of the planned chain");
  return high;
}

}  // namespace t2::runner::refreshing
