// BFV, BGV and CKKS on Microsoft SEAL 4.
#include <seal/seal.h>

#include "runner/adapter.hpp"
#include "runner/key_checks.hpp"

namespace t2::runner {
namespace {

/// Files are not compressed, so that a SEAL built without any compression can read them.
constexpr seal::compr_mode_type kUncompressed = seal::compr_mode_type::none;

/// Everything that both the client and the server know.
struct Public final : Serialiser {
  explicit Public(const Parameters& given) : parameters(given), context(make_context(given)) {
    if (!context.parameters_set())
      throw std::runtime_error(std::string("SEAL refused the parameters: ") + context.parameter_error_message());
    for (auto data = context.first_context_data(); data; data = data->next_context_data())
      levels.insert(levels.begin(), data->parms_id());
    if (is_ckks()) {
      reals.emplace(context);
    } else if (parameters.slots > 1) {
      integers.emplace(context);
    }
  }

  static seal::scheme_type native_scheme(Scheme scheme) {
    switch (scheme) {
      case Scheme::Bfv: return seal::scheme_type::bfv;
      case Scheme::Bgv: return seal::scheme_type::bgv;
      case Scheme::Ckks: return seal::scheme_type::ckks;
      case Scheme::Cggi: break;
    }
    throw std::runtime_error("SEAL has no scheme 'cggi'");
  }

  static seal::SEALContext make_context(const Parameters& parameters) {
    seal::EncryptionParameters native(native_scheme(parameters.scheme));
    std::vector<seal::Modulus> primes(parameters.primes.begin(), parameters.primes.end());
    if (parameters.special_prime != 0) primes.emplace_back(parameters.special_prime);
    native.set_poly_modulus_degree(parameters.ring_degree);
    native.set_coeff_modulus(primes);
    if (parameters.plain_modulus != 0) native.set_plain_modulus(parameters.plain_modulus);
    return {native, true, parameters.security_bits == 0 ? seal::sec_level_type::none : seal::sec_level_type::tc128};
  }

  bool is_ckks() const { return parameters.scheme == Scheme::Ckks; }
  uint32_t automorphism(int steps) const { return context.key_context_data()->galois_tool()->get_elt_from_step(steps); }

  /// A value that fills every slot is encoded as a constant polynomial, which needs no batching.
  seal::Plaintext encode(const Pattern& values, Position at) const {
    seal::Plaintext plaintext;
    if (is_ckks() && values.uniform()) {
      reals->encode(static_cast<double>(values.first()), levels.at(at.level), static_cast<double>(at.scale), plaintext);
    } else if (is_ckks()) {
      reals->encode(values.expand<double>(parameters), levels.at(at.level), static_cast<double>(at.scale), plaintext);
    } else if (values.uniform()) {
      plaintext = residue(values.first(), parameters.plain_modulus);
    } else {
      std::vector<uint64_t> slots;
      for (const Scalar value : values.expand<Scalar>(parameters))
        slots.push_back(residue(value, parameters.plain_modulus));
      integers->encode(slots, plaintext);
    }
    return plaintext;
  }

  void write(const Ciphertext& ciphertext, std::ostream& stream) const override {
    view<seal::Ciphertext>(ciphertext).save(stream, kUncompressed);
  }

  Ciphertext read(std::istream& stream) const override {
    auto ciphertext = std::make_shared<seal::Ciphertext>();
    ciphertext->load(context, stream);
    return ciphertext;
  }

  Parameters parameters;
  seal::SEALContext context;
  std::vector<seal::parms_id_type> levels;
  std::optional<seal::BatchEncoder> integers;
  std::optional<seal::CKKSEncoder> reals;
  seal::RelinKeys relinearisation_keys;
  seal::GaloisKeys rotation_keys;
};

struct Factor {
  seal::Plaintext plaintext;
  /// Whether the plaintext holds c for a factor of -c. Given -c, SEAL would multiply the noise by t - c.
  bool negated = false;
};

class SealEvaluator final : public Evaluator {
 public:
  explicit SealEvaluator(std::shared_ptr<const Public> known) : known_(std::move(known)), seal_(known_->context) {}

  const Serialiser& serialiser() const override { return *known_; }

  Plaintext encode(const Pattern& values, PlainUse use, Position at) const override {
    if (use == PlainUse::Add) return std::make_shared<seal::Plaintext>(known_->encode(values, at));
    const bool negated = !known_->is_ckks() && values.uniform() && values.first() < 0;
    auto factor =
        std::make_shared<Factor>(Factor{known_->encode(negated ? Pattern{{{-values.first()}}} : values, at), negated});
    if (known_->parameters.scheme == Scheme::Bgv || (known_->parameters.scheme == Scheme::Bfv && !values.uniform())) {
      seal_.transform_to_ntt_inplace(factor->plaintext, known_->levels.at(at.level));
    }
    return factor;
  }

  Ciphertext add(Ciphertext a, const Ciphertext& b) const override {
    return change(std::move(a), [&](seal::Ciphertext& x) { seal_.add_inplace(x, view<seal::Ciphertext>(b)); });
  }
  Ciphertext subtract(Ciphertext a, const Ciphertext& b) const override {
    return change(std::move(a), [&](seal::Ciphertext& x) { seal_.sub_inplace(x, view<seal::Ciphertext>(b)); });
  }
  Ciphertext negate(Ciphertext a) const override {
    return change(std::move(a), [&](seal::Ciphertext& x) { seal_.negate_inplace(x); });
  }
  Ciphertext multiply(Ciphertext a, const Ciphertext& b, Position to) const override {
    return change(std::move(a), [&](seal::Ciphertext& x) { seal_.multiply_inplace(x, view<seal::Ciphertext>(b)); }, to);
  }
  Ciphertext square(Ciphertext a, Position to) const override {
    return change(std::move(a), [&](seal::Ciphertext& x) { seal_.square_inplace(x); }, to);
  }
  Ciphertext add_plain(Ciphertext a, const Plaintext& b) const override {
    return change(std::move(a), [&](seal::Ciphertext& x) { seal_.add_plain_inplace(x, view<seal::Plaintext>(b)); });
  }

  Ciphertext multiply_plain(Ciphertext a, const Plaintext& b, Position to) const override {
    const auto& factor = view<Factor>(b);
    const bool changes_form = factor.plaintext.is_ntt_form() && !view<seal::Ciphertext>(a).is_ntt_form();
    if (changes_form) a = change(std::move(a), [&](seal::Ciphertext& x) { seal_.transform_to_ntt_inplace(x); });
    a = change(std::move(a), [&](seal::Ciphertext& x) { seal_.multiply_plain_inplace(x, factor.plaintext); }, to);
    if (changes_form) a = change(std::move(a), [&](seal::Ciphertext& x) { seal_.transform_from_ntt_inplace(x); });
    return factor.negated ? negate(std::move(a)) : a;
  }

  Ciphertext rotate(Ciphertext a, int steps) const override {
    const uint32_t element = known_->automorphism(steps);
    return change(std::move(a),
                  [&](seal::Ciphertext& x) { seal_.apply_galois_inplace(x, element, known_->rotation_keys); });
  }
  Ciphertext relinearise(Ciphertext a) const override {
    return change(std::move(a),
                  [&](seal::Ciphertext& x) { seal_.relinearize_inplace(x, known_->relinearisation_keys); });
  }
  Ciphertext rescale(Ciphertext a, Position to) const override {
    if (!known_->is_ckks()) return drop_level(std::move(a), to);
    return change(std::move(a), [&](seal::Ciphertext& x) { seal_.rescale_to_next_inplace(x); }, to);
  }
  Ciphertext drop_level(Ciphertext a, Position to) const override {
    while (view<seal::Ciphertext>(a).parms_id() != known_->levels.at(to.level)) {
      a = change(std::move(a), [&](seal::Ciphertext& x) { seal_.mod_switch_to_next_inplace(x); });
    }
    return a;
  }
  Ciphertext upscale(Ciphertext a, int64_t factor, Position to) const override {
    return multiply_plain(std::move(a), encode({{{static_cast<Scalar>(factor)}}}, PlainUse::Multiply, {to.level, 1}),
                          to);
  }

 private:
  /// Applies `operation` in place, then records the planned scale, from which SEAL's own may differ by a rounding.
  template <typename Apply>
  Ciphertext change(Ciphertext a, Apply operation, std::optional<Position> to = {}) const {
    const std::shared_ptr<seal::Ciphertext> result = own<seal::Ciphertext>(std::move(a));
    try {
      operation(*result);
    } catch (const std::invalid_argument&) {
      throw;
    } catch (const std::logic_error&) {
      // SEAL finishes x - x or x * 0, and then objects that the result hides nothing. That is harmless, since the
      // public circuit already determines the result.
      if (!result->is_transparent()) throw;
    }
    if (to && known_->is_ckks()) result->scale() = static_cast<double>(to->scale);
    if (to && known_->parameters.scheme == Scheme::Bgv) result->correction_factor() = static_cast<uint64_t>(to->scale);
    return result;
  }

  std::shared_ptr<const Public> known_;
  seal::Evaluator seal_;
};

class SealClient final : public Client {
 public:
  SealClient(std::shared_ptr<const Public> known, seal::SecretKey secret)
      : known_(std::move(known)),
        secret_(std::move(secret)),
        encryptor_(known_->context, secret_),
        decryptor_(known_->context, secret_) {}

  std::string library() const override { return "SEAL " SEAL_VERSION; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<SealEvaluator>(known_); }

  const Serialiser& serialiser() const override { return *known_; }

  void save(std::ostream& secret_key, std::ostream& public_keys) const override {
    secret_.save(secret_key, kUncompressed);
    if (known_->parameters.relinearisation_key) known_->relinearisation_keys.save(public_keys, kUncompressed);
    if (!known_->parameters.rotation_keys.empty()) known_->rotation_keys.save(public_keys, kUncompressed);
  }

  Ciphertext encrypt(const Pattern& values) override {
    auto ciphertext = std::make_shared<seal::Ciphertext>();
    encryptor_.encrypt_symmetric(
        known_->encode(values, {known_->parameters.top_level(), known_->parameters.input_scale}), *ciphertext);
    return ciphertext;
  }

  std::vector<Scalar> decrypt(const Ciphertext& ciphertext) override {
    seal::Plaintext plaintext;
    decryptor_.decrypt(view<seal::Ciphertext>(ciphertext), plaintext);
    if (known_->reals) return decode<double>(*known_->reals, plaintext);
    if (known_->integers) return decode<uint64_t>(*known_->integers, plaintext);
    return {static_cast<Scalar>(plaintext[0])};
  }

  std::optional<double> noise_budget(const Ciphertext& ciphertext) override {
    if (known_->is_ckks()) return std::nullopt;
    return decryptor_.invariant_noise_budget(view<seal::Ciphertext>(ciphertext));
  }

  /// SEAL computes the budget from whole numbers of bits, so it can report 1 bit when noise fills a modulus just above
  /// a power of two.
  bool is_spent(const Ciphertext& ciphertext) override {
    const std::optional<double> budget = noise_budget(ciphertext);
    if (!budget) return false;
    const auto level = known_->context.get_context_data(view<seal::Ciphertext>(ciphertext).parms_id());
    double rounding = level->total_coeff_modulus_bit_count();
    for (const seal::Modulus& prime : level->parms().coeff_modulus()) rounding -= std::log2(prime.value());
    return *budget - rounding < kLeastNoiseBudget / 2;
  }

  size_t public_key_bytes() const override {
    return size_of(known_->relinearisation_keys) + size_of(known_->rotation_keys);
  }
  size_t bytes(const Ciphertext& ciphertext) const override { return size_of(view<seal::Ciphertext>(ciphertext)); }

 private:
  template <typename Number, typename Encoder>
  static std::vector<Scalar> decode(const Encoder& encoder, const seal::Plaintext& plaintext) {
    std::vector<Number> slots;
    encoder.decode(plaintext, slots);
    return {slots.begin(), slots.end()};
  }

  template <typename Object>
  static size_t size_of(const Object& object) {
    return static_cast<size_t>(object.save_size(kUncompressed));
  }

  std::shared_ptr<const Public> known_;
  seal::SecretKey secret_;
  seal::Encryptor encryptor_;
  seal::Decryptor decryptor_;
};

}  // namespace

std::unique_ptr<Client> generate_keys(const Parameters& parameters) {
  const auto known = std::make_shared<Public>(parameters);
  seal::KeyGenerator generator(known->context);
  if (parameters.relinearisation_key) generator.create_relin_keys(known->relinearisation_keys);
  if (!parameters.rotation_keys.empty()) generator.create_galois_keys(parameters.rotation_keys, known->rotation_keys);
  return std::make_unique<SealClient>(known, generator.secret_key());
}

std::unique_ptr<Client> load_client(const Parameters& parameters, std::istream& secret_key) {
  const auto known = std::make_shared<Public>(parameters);
  seal::SecretKey secret;
  read_key(kSecretKey, secret_key, [&] { secret.load(known->context, secret_key); });
  return std::make_unique<SealClient>(known, std::move(secret));
}

std::unique_ptr<Evaluator> load_evaluator(const Parameters& parameters, std::istream& public_keys) {
  const auto known = std::make_shared<Public>(parameters);
  // SEAL checks the shape of each key that it loads, but not which keys there are.
  if (parameters.relinearisation_key) {
    read_key(kRelinearisationKey, public_keys, [&] { known->relinearisation_keys.load(known->context, public_keys); });
    require_present(kRelinearisationKey, known->relinearisation_keys.has_key(2));
  }
  if (!parameters.rotation_keys.empty())
    read_key(rotation_key_name(parameters.rotation_keys[0]), public_keys,
             [&] { known->rotation_keys.load(known->context, public_keys); });
  for (const int steps : parameters.rotation_keys)
    require_present(rotation_key_name(steps), known->rotation_keys.has_key(known->automorphism(steps)));
  return std::make_unique<SealEvaluator>(known);
}

}  // namespace t2::runner
