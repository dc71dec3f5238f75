// BFV, BGV and CKKS on OpenFHE.
//
// The context is built from the planner's primes, because OpenFHE's own choice can decrypt wrongly without an error.
// It runs with manual rescaling, in which OpenFHE tracks no exact scale, so each ciphertext carries the planned one.
#include <openfhe.h>

#include <bit>

#include "openfhe/gates.hpp"
#include "openfhe/refresh.hpp"

namespace t2::runner {
namespace {

namespace fhe = lbcrypto;
using fhe::DCRTPoly;
using Native = fhe::Ciphertext<DCRTPoly>;

struct Scaled {
  Scaled(Native native, Scalar scale) : native(std::move(native)), scale(scale) {}
  Scaled(const Scaled& other) : native(other.native->Clone()), scale(other.scale) {}
  Scaled& operator=(const Scaled&) = delete;
  ~Scaled() = default;

  Native native;
  Scalar scale;
  /// Set for a ciphertext that is rotated several times: its second part, decomposed for key switching.
  std::shared_ptr<std::vector<DCRTPoly>> digits;
};

struct Constant {
  fhe::Plaintext plaintext;
  /// OpenFHE would multiply by t - c rather than -c, and the noise with it.
  bool negated = false;
};

/// OpenFHE wants the special prime to be 1 modulo t, which key switching does not need and the planner does not give.
struct BgvParameters : fhe::CryptoParametersBGVRNS {
  using CryptoParametersBGVRNS::CryptoParametersBGVRNS;
  uint64_t FindAuxPrimeStep() const override { return GetElementParams()->GetCyclotomicOrder(); }
};

/// Decoding as real would add noise of its own, and judge it against a scale that is not the ciphertext's.
struct CkksParameters : fhe::CryptoParametersCKKSRNS {
  template <typename... Arguments>
  explicit CkksParameters(const Arguments&... arguments) : CryptoParametersCKKSRNS(arguments...) {
    m_ckksDataType = fhe::COMPLEX;
  }
};

template <typename CryptoParameters, typename Algorithms>
fhe::CryptoContext<DCRTPoly> make_context(const Parameters& given, fhe::SCHEME scheme, uint64_t plaintext_size) {
  const auto order = static_cast<uint32_t>(2 * given.ring_degree);
  const bool refreshes = given.refresh_slots > 0;
  const std::vector<uint64_t> chain = refreshes ? refreshing::whole_chain(given) : given.primes;
  const std::vector<NativeInteger> primes(chain.begin(), chain.end());
  std::vector<NativeInteger> roots;
  roots.reserve(primes.size());
  for (const NativeInteger& prime : primes) roots.push_back(fhe::RootOfUnity(order, prime));

  const bool is_bfv = given.scheme == Scheme::Bfv;
  const auto switching = given.special_prime != 0 ? fhe::HYBRID : fhe::BV;
  const auto scaling = is_bfv ? fhe::NORESCALE : fhe::FIXEDMANUAL;
  // The P-over-Q variants convert one operand approximately, which costs several bits that vary from key to key.
  const auto product = fhe::HPS;
  const auto parameters = std::make_shared<CryptoParameters>(
      std::make_shared<DCRTPoly::Params>(order, primes, roots),
      std::make_shared<fhe::EncodingParamsImpl>(plaintext_size, given.slots), 3.19F, 36.0F, fhe::HEStd_NotSet, 0,
      fhe::UNIFORM_TERNARY, 2, switching, scaling, fhe::STANDARD, product);
  parameters->SetNoiseScale(given.scheme == Scheme::Bgv ? given.plain_modulus : 1);

  const size_t primes_in_digit = refreshes ? refreshing::kPrimesInDigit : 1;
  parameters->PrecomputeCRTTables(switching, scaling, fhe::STANDARD, product,
                                  (primes.size() + primes_in_digit - 1) / primes_in_digit,
                                  std::bit_width(given.special_prime), 0);
  if (given.special_prime != 0 && parameters->GetParamsQP()->GetModulus().GetMSB() > given.log_qp) {
    throw std::runtime_error("OpenFHE chose a larger special modulus than the plan's security allows");
  }

  const auto algorithms = std::make_shared<Algorithms>();
  algorithms->SetKeySwitchingTechnique(switching);
  auto context = fhe::CryptoContextFactory<DCRTPoly>::GetContext(parameters, algorithms, scheme);
  for (const auto feature : {fhe::PKE, fhe::KEYSWITCH, fhe::LEVELEDSHE}) context->Enable(feature);
  return context;
}

/// Everything that both sides know.
struct Public {
  explicit Public(const Parameters& given) : parameters(given), modulus(given.plain_modulus) {
    if (given.scheme == Scheme::Bfv) {
      context = make_context<fhe::CryptoParametersBFVRNS, fhe::SchemeBFVRNS>(given, fhe::BFVRNS_SCHEME, modulus);
    } else if (given.scheme == Scheme::Bgv) {
      context = make_context<BgvParameters, fhe::SchemeBGVRNS>(given, fhe::BGVRNS_SCHEME, modulus);
    } else {
      context = make_context<CkksParameters, fhe::SchemeCKKSRNS>(given, fhe::CKKSRNS_SCHEME, scale_bits());
    }
  }

  bool is_ckks() const { return parameters.scheme == Scheme::Ckks; }
  int scale_bits() const {
    return parameters.refresh_slots > 0 ? refreshing::kScaleBits : std::ilogb(parameters.input_scale);
  }
  uint32_t automorphism(int steps) const { return context->FindAutomorphismIndex(static_cast<uint32_t>(steps)); }

  int64_t scaled(Scalar value, uint64_t scale) const {
    const auto product = static_cast<uint64_t>(static_cast<__uint128_t>(residue(value, modulus)) * scale % modulus);
    return static_cast<int64_t>(product) - static_cast<int64_t>(product > modulus / 2 ? modulus : 0);
  }

  fhe::Plaintext encode(const Pattern& values, Position at) const {
    const auto dropped = static_cast<uint32_t>(context->GetElementParams()->GetParams().size() - 1 - at.level);
    const auto scale = static_cast<uint64_t>(is_ckks() ? 1 : at.scale);
    if (is_ckks()) return encode_reals(values, at.scale, dropped);
    if (values.uniform()) {
      // The encoder takes only moduli of 32 bits, so it encodes 1 under a small one.
      const auto primes = std::make_shared<DCRTPoly::Params>(*context->GetElementParams());
      for (uint32_t i = 0; i < dropped; ++i) primes->PopLastParam();
      fhe::Plaintext one = fhe::PlaintextFactory::MakePlaintext(std::vector<int64_t>{1}, fhe::COEF_PACKED_ENCODING,
                                                                primes, std::make_shared<fhe::EncodingParamsImpl>(3),
                                                                context->getSchemeId(), 1, dropped);
      one->GetElement<DCRTPoly>() *= NativeInteger(residue(scaled(values.first(), scale), modulus));
      return one;
    }
    std::vector<int64_t> slots;
    for (const Scalar value : values.expand<Scalar>(parameters)) slots.push_back(scaled(value, scale));
    return context->MakePackedPlaintext(slots, 1, dropped);
  }

  /// One period is enough, since OpenFHE repeats fewer slots along the row.
  fhe::Plaintext encode_reals(const Pattern& values, Scalar scale, uint32_t dropped) const {
    const Scalar adjustment = std::ldexp(scale, -scale_bits());
    std::vector<double> slots;
    Scalar squares = 0;
    for (const Scalar value : values.rows[0]) {
      slots.push_back(static_cast<double>(value * adjustment));
      squares += std::pow(value * scale, 2);
    }
    // OpenFHE refuses a plaintext whose coefficients all round to zero, unless they are zero.
    if (squares <= std::pow(slots.size(), 2) / 2) std::ranges::fill(slots, 0);
    return context->MakeCKKSPackedPlaintext(slots, 1, dropped, nullptr, static_cast<uint32_t>(slots.size()));
  }

  Parameters parameters;
  uint64_t modulus;
  fhe::CryptoContext<DCRTPoly> context;
  std::vector<fhe::EvalKey<DCRTPoly>> relinearisation_keys;
  std::shared_ptr<std::map<uint32_t, fhe::EvalKey<DCRTPoly>>> rotation_keys;
};

class RingEvaluator final : public Evaluator {
 public:
  explicit RingEvaluator(std::shared_ptr<const Public> known)
      : known_(std::move(known)), fhe_(known_->context->GetScheme()) {}

  Plaintext encode(const Pattern& values, PlainUse use, Position at) const override {
    const bool negated = use == PlainUse::Multiply && !known_->is_ckks() && values.uniform() && values.first() < 0;
    const fhe::Plaintext plaintext = known_->encode(negated ? Pattern{{{-values.first()}}} : values, at);
    // BFV alone adds in coefficient form.
    if (use == PlainUse::Multiply || known_->parameters.scheme != Scheme::Bfv) plaintext->SetFormat(EVALUATION);
    return std::make_shared<Constant>(Constant{plaintext, negated});
  }

  Ciphertext add(Ciphertext a, const Ciphertext& b) const override {
    return change(std::move(a), [&](Native& x) { fhe_->EvalAddInPlace(x, native(b)); });
  }
  Ciphertext subtract(Ciphertext a, const Ciphertext& b) const override {
    return change(std::move(a), [&](Native& x) { fhe_->EvalSubInPlace(x, native(b)); });
  }
  Ciphertext negate(Ciphertext a) const override {
    return change(std::move(a), [&](Native& x) { fhe_->EvalNegateInPlace(x); });
  }
  Ciphertext multiply(Ciphertext a, const Ciphertext& b, Position to) const override {
    return wrap(fhe_->EvalMult(native(a), native(b)), to.scale);
  }
  Ciphertext square(Ciphertext a, Position to) const override { return wrap(fhe_->EvalSquare(native(a)), to.scale); }
  Ciphertext add_plain(Ciphertext a, const Plaintext& b) const override {
    return change(std::move(a), [&](Native& x) { fhe_->EvalAddInPlace(x, view<Constant>(b).plaintext); });
  }
  Ciphertext multiply_plain(Ciphertext a, const Plaintext& b, Position to) const override {
    a = change(std::move(a), [&](Native& x) { fhe_->EvalMultInPlace(x, view<Constant>(b).plaintext); }, to);
    return view<Constant>(b).negated ? negate(std::move(a)) : a;
  }
  Ciphertext rotate(Ciphertext a, int steps) const override {
    const auto& given = view<Scaled>(a);
    if (!given.digits)
      return wrap(fhe_->EvalAutomorphism(given.native, known_->automorphism(steps), *known_->rotation_keys),
                  given.scale);
    const auto order = static_cast<uint32_t>(2 * known_->parameters.ring_degree);
    return wrap(fhe_->EvalFastRotation(given.native, static_cast<uint32_t>(steps), order, given.digits), given.scale);
  }
  Ciphertext hoisted(Ciphertext a) const override {
    const std::shared_ptr<Scaled> result = own<Scaled>(std::move(a));
    result->digits = fhe_->EvalFastRotationPrecompute(result->native);
    return result;
  }
  Ciphertext relinearise(Ciphertext a) const override {
    return change(std::move(a), [&](Native& x) { fhe_->RelinearizeInPlace(x, known_->relinearisation_keys); });
  }
  Ciphertext rescale(Ciphertext a, Position to) const override {
    return change(std::move(a), [&](Native& x) { fhe_->ModReduceInternalInPlace(x, 1); }, to);
  }
  Ciphertext drop_level(Ciphertext a, Position to) const override {
    return change(std::move(a), [&](Native& x) {
      fhe_->LevelReduceInternalInPlace(x, x->GetElements()[0].GetNumOfElements() - 1 - to.level);
    });
  }
  Ciphertext upscale(Ciphertext a, int64_t factor, Position to) const override {
    if (!known_->is_ckks())
      return multiply_plain(std::move(a), encode({{{static_cast<Scalar>(factor)}}}, PlainUse::Multiply, {to.level, 1}),
                            to);
    return change(std::move(a), [&](Native& x) { fhe_->MultByIntegerInPlace(x, static_cast<uint64_t>(factor)); }, to);
  }

  Ciphertext refresh(Ciphertext a) const override {
    return change(std::move(a), [&](Native& x) { x = refreshing::refresh(known_->parameters, x); });
  }

 private:
  static const Native& native(const Ciphertext& handle) { return view<Scaled>(handle).native; }

  /// OpenFHE would rescale operands whose degrees of scale differ; the plan has already matched them.
  static Ciphertext wrap(Native native, Scalar scale) {
    native->SetNoiseScaleDeg(1);
    // A BFV product is left in coefficient form, which a sum before relinearisation would silently misread.
    for (DCRTPoly& part : native->GetElements()) part.SetFormat(EVALUATION);
    return std::make_shared<Scaled>(std::move(native), scale);
  }

  template <typename Apply>
  static Ciphertext change(Ciphertext a, Apply operation, std::optional<Position> to = {}) {
    const std::shared_ptr<Scaled> owned = own<Scaled>(std::move(a));
    operation(owned->native);
    return wrap(owned->native, to ? to->scale : owned->scale);
  }

  std::shared_ptr<const Public> known_;
  std::shared_ptr<fhe::SchemeBase<DCRTPoly>> fhe_;
};

class RingClient final : public Client {
 public:
  explicit RingClient(const Parameters& parameters)
      : known_(std::make_shared<Public>(parameters)), secret_(known_->context->KeyGen().secretKey) {
    const auto algorithms = known_->context->GetScheme();
    if (parameters.refresh_slots > 0) {
      refreshing::generate_keys(parameters, secret_);
      known_->relinearisation_keys = known_->context->GetEvalMultKeyVector(secret_->GetKeyTag());
    } else if (parameters.relinearisation_key) {
      known_->relinearisation_keys = {algorithms->EvalMultKeyGen(secret_)};
    }
    std::vector<uint32_t> automorphisms;
    automorphisms.reserve(parameters.rotation_keys.size());
    for (const int steps : parameters.rotation_keys) automorphisms.push_back(known_->automorphism(steps));
    known_->rotation_keys = algorithms->EvalAutomorphismKeyGen(secret_, automorphisms);
    // A hoisted rotation looks for its key in the context.
    if (!automorphisms.empty()) known_->context->InsertEvalAutomorphismKey(known_->rotation_keys, secret_->GetKeyTag());
  }

  std::string library() const override { return kOpenFhe; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<RingEvaluator>(known_); }

  Ciphertext encrypt(const Pattern& values) override {
    const Position top{known_->parameters.top_level(), known_->parameters.input_scale};
    return std::make_shared<Scaled>(known_->context->Encrypt(secret_, known_->encode(values, top)), top.scale);
  }

  std::vector<Scalar> decrypt(const Ciphertext& ciphertext) override {
    const Scaled copy = view<Scaled>(ciphertext);
    const bool batches = known_->parameters.slots > 1;
    copy.native->SetSlots(static_cast<uint32_t>(known_->parameters.slots));
    if (!known_->is_ckks()) copy.native->SetEncodingType(batches ? fhe::PACKED_ENCODING : fhe::COEF_PACKED_ENCODING);
    fhe::Plaintext plaintext;
    known_->context->Decrypt(secret_, copy.native, &plaintext);

    std::vector<Scalar> slots;
    if (known_->is_ckks()) {
      for (const double value : plaintext->GetRealPackedValue())
        slots.push_back(std::ldexp(value / copy.scale, known_->scale_bits()));
      return slots;
    }
    const uint64_t correction = decryption_correction(copy);
    for (const int64_t value : batches ? plaintext->GetPackedValue() : plaintext->GetCoefPackedValue()) {
      slots.push_back(residue(known_->scaled(value, correction), known_->modulus));
    }
    return slots;
  }

  std::optional<double> noise_budget(const Ciphertext& ciphertext) override {
    if (known_->is_ckks()) return std::nullopt;
    const std::vector<DCRTPoly>& parts = view<Scaled>(ciphertext).native->GetElements();
    DCRTPoly secret = secret_->GetPrivateElement();
    secret.DropLastElements(secret.GetNumOfElements() - parts[0].GetNumOfElements());
    DCRTPoly phase = parts.back();
    for (size_t i = parts.size() - 1; i-- > 0;) phase = phase * secret + parts[i];
    if (known_->parameters.scheme == Scheme::Bfv) phase *= NativeInteger(known_->modulus);
    phase.SetFormat(COEFFICIENT);
    return phase.GetModulus().GetMSB() - 1 - std::log2(std::max(phase.Norm(), 1.0));
  }

  size_t public_key_bytes() const override {
    std::vector<fhe::EvalKey<DCRTPoly>> keys = known_->relinearisation_keys;
    if (known_->parameters.refresh_slots > 0 || !known_->rotation_keys->empty()) {
      for (const auto& [index, key] : known_->context->GetEvalAutomorphismKeyMap(secret_->GetKeyTag()))
        keys.push_back(key);
    }
    size_t total = 0;
    for (const auto& key : keys) total += size_of(key->GetAVector()) + size_of(key->GetBVector());
    return total;
  }
  size_t bytes(const Ciphertext& ciphertext) const override {
    return size_of(view<Scaled>(ciphertext).native->GetElements());
  }

 private:
  /// BGV decrypts by rescaling down to one prime, and takes each of the others to be 1 modulo t.
  uint64_t decryption_correction(const Scaled& ciphertext) const {
    if (known_->parameters.scheme != Scheme::Bgv) return 1;
    const NativeInteger modulus(known_->modulus);
    NativeInteger correction = NativeInteger(static_cast<uint64_t>(ciphertext.scale)).ModInverse(modulus);
    for (size_t i = 1; i < ciphertext.native->GetElements()[0].GetNumOfElements(); ++i)
      correction.ModMulEq(known_->parameters.primes[i], modulus);
    return correction.ConvertToInt();
  }

  static size_t size_of(const std::vector<DCRTPoly>& parts) {
    return parts.size() * parts.at(0).GetNumOfElements() * parts[0].GetRingDimension() * sizeof(uint64_t);
  }

  std::shared_ptr<Public> known_;
  fhe::PrivateKey<DCRTPoly> secret_;
};

}  // namespace

std::unique_ptr<Client> generate_keys(const Parameters& parameters) {
  return parameters.scheme == Scheme::Cggi ? generate_gate_keys(parameters) : std::make_unique<RingClient>(parameters);
}

}  // namespace t2::runner
