// BGV and CKKS on HElib, which picks its own primes and switches moduli by itself.
#include <helib/helib.h>
#include <helib/log.h>
#include <helib/norms.h>
#include <helib/powerful.h>
#include <helib/version.h>

#include <array>
#include <functional>
#include <map>
#include <random>
#include <sstream>

#include "helib_keys.hpp"
#include "runner/adapter.hpp"
#include "runner/key_checks.hpp"

#ifndef HELIB_THREADS
#error "T2 calls HElib from several threads. Install an HElib that has ENABLE_THREADS on, which is its default."
#endif

namespace t2::runner {
namespace {

using helib::Ctxt;

/// Powers of 5 move slots along a row, as in the other libraries.
constexpr long kRowGenerator = 5;

/// A ring in which HElib can bootstrap modulo 2: its order's coprime factors, and the generators of its slots.
struct BootstrappingRing {
  std::vector<long> factors, generators, orders;
};

helib::Context* make_bootstrapping_context(const Parameters& given) {
  static const std::map<size_t, BootstrappingRing> rings = {
      {1023, {{11, 93}, {838, 584}, {10, 6}}},
      {32767, {{31, 7, 151}, {11628, 28087, 25824}, {30, 6, -10}}},
  };
  const BootstrappingRing& ring = rings.at(given.chain.cyclotomic_order);
  return helib::ContextBuilder<helib::BGV>()
      .m(static_cast<long>(given.chain.cyclotomic_order))
      .p(2)
      .gens(ring.generators)
      .ords(ring.orders)
      .mvec(ring.factors)
      .bits(static_cast<long>(given.chain.bits))
      .c(static_cast<long>(given.chain.digits))
      .skHwt(static_cast<long>(given.chain.secret_weight))
      .bootstrappable(given.refresh_slots > 0)
      .thinboot()
      .buildPtr();
}

helib::Context* make_context(const Parameters& given) {
  // HElib's warnings would otherwise leave a helib.log in the user's folder.
  helib::helog.setLogToStderr();
  if (given.scheme != Scheme::Bgv && given.scheme != Scheme::Ckks)
    throw std::runtime_error(std::string("HElib has no scheme ") + (given.scheme == Scheme::Bfv ? "'bfv'" : "'cggi'"));
  if (given.chain.secret_weight != 0) return make_bootstrapping_context(given);
  const auto order = static_cast<long>(given.chain.cyclotomic_order);
  const auto digits = static_cast<long>(given.chain.digits);
  // HElib rounds each prime's size up to a whole number of bits, and each prime falls a little short of that size.
  const auto finish = [&](auto& builder) {
    return builder.m(order)
        .bits(static_cast<long>(given.chain.bits) - std::max(digits / 2, 1L))
        .c(digits)
        .bitsInSpecialPrimes(static_cast<long>(given.chain.special_bits) - 1)
        .buildPtr();
  };
  if (given.scheme == Scheme::Ckks) {
    helib::ContextBuilder<helib::CKKS> builder;
    return finish(builder.precision(58));
  }
  helib::ContextBuilder<helib::BGV> builder;
  if (given.slots == given.ring_degree) builder.gens({order - 1, kRowGenerator}).ords({2, order / 4});
  return finish(builder.p(static_cast<long>(given.plain_modulus)));
}

/// Everything that both the client and the server know.
struct Public final : Serialiser {
  explicit Public(const Parameters& given) : parameters(given), context(make_context(given)) {
    const double bits = context->logOfProduct(context->fullPrimes()) / std::log(2.0);
    if (given.security_bits > 0 &&
        (context->securityLevel() < given.security_bits || bits > static_cast<double>(given.log_qp))) {
      throw std::runtime_error("HElib built a longer chain of primes than the plan's security allows");
    }
  }

  bool is_ckks() const { return parameters.scheme == Scheme::Ckks; }

  long automorphism(int steps) const {
    const helib::PAlgebra& group = context->getZMStar();
    return group.genToPow(group.numOfGens() - 1, -steps);
  }

  long centred(Scalar value) const {
    const uint64_t modulus = parameters.plain_modulus;
    const uint64_t rest = residue(value, modulus);
    return static_cast<long>(rest) - static_cast<long>(rest > modulus / 2 ? modulus : 0);
  }

  NTL::ZZX encode_integers(const Pattern& values) const {
    if (values.uniform()) return NTL::ZZX(centred(values.first()));
    std::vector<long> slots;
    for (const Scalar value : values.expand<Scalar>(parameters)) slots.push_back(centred(value));
    NTL::ZZX polynomial;
    context->getEA().encode(polynomial, slots);
    return polynomial;
  }

  /// The bound `size` becomes public, so for secret values it must not be their true magnitude.
  helib::EncodedPtxt encode_reals(const Pattern& values, double scale, double size, double error) const {
    helib::zzX polynomial;
    if (values.uniform()) {
      polynomial.SetLength(1, std::llround(values.first() * scale));
    } else {
      const std::vector<double> slots = values.expand<double>(parameters);
      helib::CKKS_embedInSlots(polynomial, {slots.begin(), slots.end()}, context->getZMStar(), scale);
    }
    helib::EncodedPtxt encoded;
    encoded.resetCKKS(polynomial, size, scale, error, *context);
    return encoded;
  }

  void write(const Ciphertext& ciphertext, std::ostream& stream) const override {
    view<Ctxt>(ciphertext).writeTo(stream);
  }
  Ciphertext read(std::istream& stream) const override { return std::make_shared<Ctxt>(Ctxt::readFrom(stream, *keys)); }

  Parameters parameters;
  std::unique_ptr<const helib::Context> context;
  std::unique_ptr<const helib::PubKey> keys;
};

/// Changes a ciphertext by a public constant.
using Constant = std::function<void(Ctxt&)>;

class HelibEvaluator final : public Evaluator {
 public:
  explicit HelibEvaluator(std::shared_ptr<const Public> known) : known_(std::move(known)) {}

  const Serialiser& serialiser() const override { return *known_; }

  Plaintext encode(const Pattern& values, PlainUse use, Position /*at*/) const override {
    return std::make_shared<Constant>(known_->is_ckks() ? real_constant(values, use) : integer_constant(values, use));
  }

  Ciphertext add(Ciphertext a, const Ciphertext& b) const override {
    return change(std::move(a), [&](Ctxt& x) { x += view<Ctxt>(b); });
  }
  Ciphertext subtract(Ciphertext a, const Ciphertext& b) const override {
    return change(std::move(a), [&](Ctxt& x) { x -= view<Ctxt>(b); });
  }
  Ciphertext negate(Ciphertext a) const override {
    return change(std::move(a), [](Ctxt& x) { x.negate(); });
  }
  Ciphertext multiply(Ciphertext a, const Ciphertext& b, Position /*to*/) const override {
    return change(std::move(a), [&](Ctxt& x) { x.multLowLvl(view<Ctxt>(b)); });
  }
  Ciphertext square(Ciphertext a, Position /*to*/) const override {
    return change(std::move(a), [](Ctxt& x) { x.multLowLvl(x); });
  }
  Ciphertext add_plain(Ciphertext a, const Plaintext& b) const override {
    return change(std::move(a), view<Constant>(b));
  }
  Ciphertext multiply_plain(Ciphertext a, const Plaintext& b, Position /*to*/) const override {
    return change(std::move(a), view<Constant>(b));
  }
  Ciphertext rotate(Ciphertext a, int steps) const override {
    return change(std::move(a), [&](Ctxt& x) { x.smartAutomorph(known_->automorphism(steps)); });
  }
  Ciphertext relinearise(Ciphertext a) const override {
    return change(std::move(a), [](Ctxt& x) { x.reLinearize(); });
  }
  Ciphertext refresh(Ciphertext a) const override {
    return change(std::move(a), [](Ctxt& x) { x.getPubKey().thinReCrypt(x); });
  }
  Ciphertext bounded(Ciphertext a, double bound) const override {
    return change(std::move(a), [&](Ctxt& x) { x.setPtxtMag(NTL::xdouble(bound)); });
  }

 private:
  static Ciphertext change(Ciphertext a, const std::function<void(Ctxt&)>& operation) {
    const std::shared_ptr<Ctxt> result = own<Ctxt>(std::move(a));
    operation(*result);
    return result;
  }

  /// Encodes even a scalar as a polynomial. HElib would fold a scalar factor into its bookkeeping, and pay for it
  /// unpredictably at the next sum.
  Constant integer_constant(const Pattern& values, PlainUse use) const {
    const helib::Context& context = *known_->context;
    const helib::DoubleCRT polynomial(known_->encode_integers(values), context, context.allPrimes());
    const double size = values.uniform() ? std::max(std::abs(static_cast<double>(values.first())), 1.0) : -1;
    if (use == PlainUse::Add) return [=](Ctxt& x) { x.addConstant(polynomial, size); };
    return [=](Ctxt& x) { x.multByConstant(polynomial, size); };
  }

  Constant real_constant(const Pattern& values, PlainUse use) const {
    const auto first = static_cast<double>(values.first());
    if (use == PlainUse::Add && values.uniform()) return [=](Ctxt& x) { x.addConstant(first); };

    double size = 0;
    for (const Scalar value : values.rows[0]) size = std::max(size, std::abs(static_cast<double>(value)));
    const bool is_integer = values.uniform() && size >= 1 && size == std::floor(size);
    const double rounding = values.uniform() ? 0.5 : known_->context->getEA().getCx().defaultErr();
    const helib::FatEncodedPtxt encoded(
        known_->encode_reals(values, is_integer ? 1 : static_cast<double>(known_->parameters.input_scale), size,
                             is_integer ? 0 : rounding),
        known_->context->allPrimes());
    if (use == PlainUse::Add) return [=](Ctxt& x) { x.addConstant(encoded); };
    return [=](Ctxt& x) { x.multByConstant(encoded); };
  }

  std::shared_ptr<const Public> known_;
};

/// HElib draws from NTL's generator, which otherwise seeds itself from the time and the process number.
void seed_from_the_system() {
  std::array<unsigned char, 32> seed{};
  std::random_device system("/dev/urandom");
  std::ranges::generate(seed, std::ref(system));
  NTL::SetSeed(seed.data(), seed.size());
}

class HelibClient final : public Client {
 public:
  explicit HelibClient(const Parameters& parameters)
      : known_(std::make_shared<Public>(parameters)), secret_(*known_->context) {
    seed_from_the_system();
    const bool refreshes = parameters.refresh_slots > 0;
    // A bootstrap multiplies three ciphertexts at once.
    secret_.GenSecKey(0, refreshes ? 3 : (parameters.relinearisation_key ? 2 : 1));
    if (refreshes) {
      helib::addSome1DMatrices(secret_);
      helib::addFrbMatrices(secret_);
      secret_.genRecryptData();
    }
    for (const int steps : parameters.rotation_keys) secret_.GenKeySWmatrix(1, known_->automorphism(steps), 0, 0);
    secret_.setKeySwitchMap();
    known_->keys = std::make_unique<helib::PubKey>(secret_);
  }

  HelibClient(const Parameters& parameters, std::istream& secret_key)
      : known_(std::make_shared<Public>(parameters)),
        secret_(
            read_key(kSecretKey, secret_key, [&] { return helib::SecKey::readFrom(secret_key, *known_->context); })) {
    seed_from_the_system();
    known_->keys = std::make_unique<helib::PubKey>(secret_);
  }

  std::string library() const override { return std::string("HElib ") + helib::version::asString; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<HelibEvaluator>(known_); }

  const Serialiser& serialiser() const override { return *known_; }

  void save(std::ostream& secret_key, std::ostream& public_keys) const override {
    // The secret key is saved with its public part, without which HElib cannot encrypt.
    secret_.writeTo(secret_key);
    known_->keys->writeTo(public_keys);
  }

  Ciphertext encrypt(const Pattern& values) override {
    Ctxt ciphertext(secret_);
    if (known_->is_ckks()) {
      secret_.Encrypt(ciphertext, known_->encode_reals(values, static_cast<double>(known_->parameters.input_scale), 1,
                                                       known_->context->getEA().getCx().defaultErr()));
    } else {
      secret_.Encrypt(ciphertext, known_->encode_integers(values));
    }
    // A ciphertext points at its key, and the evaluator's must point at the public one.
    std::stringstream bytes;
    ciphertext.writeTo(bytes);
    return known_->read(bytes);
  }

  std::vector<Scalar> decrypt(const Ciphertext& ciphertext) override {
    const helib::EncryptedArray& slots = known_->context->getEA();
    if (known_->is_ckks()) {
      std::vector<double> reals;
      slots.rawDecrypt(view<Ctxt>(ciphertext), secret_, reals);
      return {reals.begin(), reals.end()};
    }
    NTL::ZZX polynomial;
    secret_.Decrypt(polynomial, view<Ctxt>(ciphertext));
    std::vector<long> integers = {NTL::to_long(NTL::ConstTerm(polynomial))};
    if (known_->parameters.slots > 1) slots.decode(integers, polynomial);
    return {integers.begin(), integers.end()};
  }

  /// Returns HElib's own estimate of the budget, since HElib refuses to decrypt when that runs out.
  std::optional<double> noise_budget(const Ciphertext& ciphertext) override {
    return known_->is_ckks() ? std::nullopt : std::optional(view<Ctxt>(ciphertext).capacity() - 1);
  }

  /// The estimate travels with the ciphertext and need not be true, so in BGV the noise is also measured.
  bool is_spent(const Ciphertext& ciphertext) override {
    const auto& native = view<Ctxt>(ciphertext);
    if (!native.isCorrect()) return true;
    if (known_->is_ckks()) return false;
    NTL::ZZX message;
    NTL::ZZX phase;
    secret_.Decrypt(message, native, phase);
    // Unless the order is a power of two, HElib reduces in the powerful basis, so that is where noise overflows.
    NTL::Vec<NTL::ZZ> coefficients = phase.rep;
    if (known_->context->getZMStar().getPow2() == 0) {
      const helib::DoubleCRT residues(phase, *known_->context, native.getPrimeSet());
      known_->context->getPowerfulConverter().dcrtToPowerful(coefficients, residues);
    }
    const double largest = NTL::log(std::max(helib::largestCoeff(coefficients), NTL::ZZ(1)));
    return (known_->context->logOfProduct(native.getPrimeSet()) - largest) / std::log(2.0) - 1 < kLeastNoiseBudget;
  }

  size_t public_key_bytes() const override { return size_of(*known_->keys); }
  size_t bytes(const Ciphertext& ciphertext) const override { return size_of(view<Ctxt>(ciphertext)); }

 private:
  template <typename Object>
  static size_t size_of(const Object& object) {
    std::ostringstream bytes;
    object.writeTo(bytes);
    return bytes.view().size();
  }

  std::shared_ptr<Public> known_;
  helib::SecKey secret_;
};

}  // namespace

std::unique_ptr<Client> generate_keys(const Parameters& parameters) {
  return std::make_unique<HelibClient>(parameters);
}

std::unique_ptr<Client> load_client(const Parameters& parameters, std::istream& secret_key) {
  return std::make_unique<HelibClient>(parameters, secret_key);
}

std::unique_ptr<Evaluator> load_evaluator(const Parameters& parameters, std::istream& public_keys) {
  const auto known = std::make_shared<Public>(parameters);
  // HElib compares the context of the keys with this one.
  known->keys = read_key("the set of evaluation keys", public_keys, [&] {
    return std::make_unique<helib::PubKey>(helib::PubKey::readFrom(public_keys, *known->context));
  });
  if (parameters.refresh_slots > 0) check_bootstrapping_keys(*known->keys);
  if (parameters.relinearisation_key) check_matrix(kRelinearisationKey, *known->keys, helib::SKHandle(2, 1));
  // If a rotation had no key of its own, HElib would compose it from several others, and exceed the planned noise.
  for (const int steps : parameters.rotation_keys)
    check_matrix(rotation_key_name(steps), *known->keys, helib::SKHandle(1, known->automorphism(steps)));
  return std::make_unique<HelibEvaluator>(known);
}

}  // namespace t2::runner
