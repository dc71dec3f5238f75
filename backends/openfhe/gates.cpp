// CGGI on OpenFHE's BinFHE, which offers gates rather than tables.
#include "openfhe/gates.hpp"

#include <binfhecontext.h>

#include <array>

#include "openfhe/archive.hpp"
#include "openfhe/gate_keys.hpp"
#include "runner/key_checks.hpp"

namespace t2::runner {
namespace {

using lbcrypto::BinFHEContext;
using lbcrypto::LWECiphertext;
using lbcrypto::LWECiphertextImpl;

/// Everything that both the client and the server know.
struct Public final : Serialiser {
  explicit Public(const Parameters& parameters) {
    if (parameters.parameter_set == "LPF_STD128") {
      context.GenerateBinFHEContext(lbcrypto::LPF_STD128, lbcrypto::GINX);
    } else if (parameters.parameter_set == "LPF_STD128_LMKCDEY") {
      // The compiler does not pick this set, but stored circuits and keys name it.
      context.GenerateBinFHEContext(lbcrypto::LPF_STD128_LMKCDEY, lbcrypto::LMKCDEY);
    } else {
      throw std::runtime_error("unknown parameter set " + parameters.parameter_set);
    }
    lwe = context.GetParams()->GetLWEParams();
    // The first transform fills tables that later ones read without a lock, so it must run before any thread starts.
    lbcrypto::NativePoly(context.GetParams()->GetRingGSWParams()->GetPolyParams(), COEFFICIENT, true).SwitchFormat();
  }

  void write(const Ciphertext& ciphertext, std::ostream& stream) const override {
    archive(stream, view<LWECiphertextImpl>(ciphertext));
  }

  Ciphertext read(std::istream& stream) const override {
    auto bit = std::make_shared<LWECiphertextImpl>();
    restore(stream, *bit);
    if (bit->GetLength() != lwe->Getn() || bit->GetModulus() != lwe->Getq())
      throw std::runtime_error("it has other parameters");
    return bit;
  }

  BinFHEContext context;
  std::shared_ptr<const lbcrypto::LWECryptoParams> lwe;
};

class GateEvaluator final : public Evaluator {
 public:
  explicit GateEvaluator(std::shared_ptr<const Public> known) : known_(std::move(known)) {}

  const Serialiser& serialiser() const override { return *known_; }

  Ciphertext combine(const std::vector<Ciphertext>& operands, const Combination& combination) const override {
    const auto literal = [&](size_t i) {
      const LWECiphertext bit = std::static_pointer_cast<LWECiphertextImpl>(operands.at(i));
      return combination.weights.at(i) < 0 ? known_->context.EvalNOT(bit) : bit;
    };
    if (combination.table.empty()) {
      if (!sums_literals(combination, 1)) throw std::runtime_error("OpenFHE's only 'linear' is a bit or its inverse");
      return literal(0);
    }
    if (sums_literals(combination, 1) && combination.table == std::vector{0, 1})
      return known_->context.Bootstrap(literal(0));
    return known_->context.EvalBinGate(gate_of(combination), literal(0), literal(1));
  }

 private:
  /// Whether the sum is of `count` terms, each a bit x or its inverse 1 - x.
  static bool sums_literals(const Combination& sum, ptrdiff_t count) {
    const ptrdiff_t inverses = std::ranges::count(sum.weights, -1);
    return std::ssize(sum.weights) == count && inverses + std::ranges::count(sum.weights, 1) == count &&
           sum.offset == inverses && !sum.parity;
  }

  static lbcrypto::BINGATE gate_of(const Combination& combination) {
    if (sums_literals(combination, 2) && combination.table.size() >= 3) {
      // Two bits sum to at most 2, so later entries do not matter.
      const std::array entries = {combination.table[0], combination.table[1], combination.table[2]};
      if (entries == std::array{0, 0, 1}) return lbcrypto::AND;
      if (entries == std::array{0, 1, 0}) return lbcrypto::XOR;
    }
    throw std::runtime_error("OpenFHE's only 'bootstrap' is of one bit, or an AND or an XOR of two");
  }

  std::shared_ptr<const Public> known_;
};

class GateClient final : public Client {
 public:
  GateClient(std::shared_ptr<const Public> known, lbcrypto::LWEPrivateKey secret)
      : known_(std::move(known)), secret_(std::move(secret)) {}

  std::string library() const override { return kOpenFhe; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<GateEvaluator>(known_); }
  const Serialiser& serialiser() const override { return *known_; }

  void save(std::ostream& secret_key, std::ostream& public_keys) const override {
    archive(secret_key, secret_);
    archive(public_keys, known_->context.GetRefreshKey(), known_->context.GetSwitchKey());
  }

  Ciphertext encrypt(const Pattern& values) override {
    return known_->context.Encrypt(secret_, static_cast<lbcrypto::LWEPlaintext>(values.first()));
  }

  std::vector<Scalar> decrypt(const Ciphertext& ciphertext) override {
    lbcrypto::LWEPlaintext bit = 0;
    known_->context.Decrypt(secret_, std::static_pointer_cast<const LWECiphertextImpl>(ciphertext), &bit);
    return {static_cast<Scalar>(bit)};
  }

  /// A bit lies at 0 or 4 sixteenths of the modulus. A gate's noise stays within 1.5 sixteenths of that, which is more
  /// than ten standard deviations.
  bool is_spent(const Ciphertext& ciphertext) override {
    lbcrypto::LWEPlaintext sixteenths = 0;
    known_->context.Decrypt(secret_, std::static_pointer_cast<const LWECiphertextImpl>(ciphertext), &sixteenths, 16);
    return sixteenths == 2 || (sixteenths > 5 && sixteenths < 15);
  }

  size_t public_key_bytes() const override {
    size_t words = 0;
    for (const auto& by_digit : known_->context.GetSwitchKey()->GetElementsA()) {
      for (const auto& samples : by_digit) words += samples.size() * (samples.at(0).GetLength() + 1);
    }
    for (const auto& group : known_->context.GetRefreshKey()->GetElements().at(0)) {
      for (const auto& key : group) {
        if (key) words += key->GetElements().size() * 2 * key->GetElements()[0][0].GetLength();
      }
    }
    return words * sizeof(uint64_t);
  }

  size_t bytes(const Ciphertext& ciphertext) const override {
    return (view<LWECiphertextImpl>(ciphertext).GetLength() + 1) * sizeof(uint64_t);
  }

 private:
  std::shared_ptr<const Public> known_;
  lbcrypto::LWEPrivateKey secret_;
};

}  // namespace

std::unique_ptr<Client> generate_gate_keys(const Parameters& parameters) {
  const auto known = std::make_shared<Public>(parameters);
  const lbcrypto::LWEPrivateKey secret = known->context.KeyGen();
  known->context.BTKeyGen(secret);
  return std::make_unique<GateClient>(known, secret);
}

std::unique_ptr<Client> load_gate_client(const Parameters& parameters, std::istream& secret_key) {
  lbcrypto::LWEPrivateKey secret;
  const auto known = std::make_shared<Public>(parameters);
  read_key(kSecretKey, secret_key, [&] { restore(secret_key, secret); });
  require_shape(kSecretKey, secret && secret->GetLength() == known->lwe->Getn());
  return std::make_unique<GateClient>(known, secret);
}

std::unique_ptr<Evaluator> load_gate_evaluator(const Parameters& parameters, std::istream& public_keys) {
  const auto known = std::make_shared<Public>(parameters);
  lbcrypto::RingGSWBTKey keys;
  read_key("the bootstrapping key or the key-switching key", public_keys,
           [&] { restore(public_keys, keys.BSkey, keys.KSkey); });
  check_gate_keys(keys, *known->context.GetParams());
  known->context.BTKeyLoad(keys);
  return std::make_unique<GateEvaluator>(known);
}

}  // namespace t2::runner
