// CGGI on OpenFHE's BinFHE, which offers gates rather than tables.
#include "openfhe/gates.hpp"

#include <binfhecontext.h>

#include "openfhe/archive.hpp"

namespace t2::runner {
namespace {

using lbcrypto::BinFHEContext;
using lbcrypto::LWECiphertext;
using lbcrypto::LWECiphertextImpl;

/// Everything that both sides know.
struct Public final : Serialiser {
  explicit Public(const Parameters& parameters) {
    if (parameters.parameter_set != "LPF_STD128_LMKCDEY")
      throw std::runtime_error("unknown parameter set " + parameters.parameter_set);
    context.GenerateBinFHEContext(lbcrypto::LPF_STD128_LMKCDEY, lbcrypto::LMKCDEY);
    lwe = context.GetParams()->GetLWEParams();
    // The first transform fills tables that the others read without a lock, so it must come before any thread.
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
    if (combination.table.empty()) return literal(0);
    if (operands.size() != 2) throw std::runtime_error("BinFHE takes gates of two inputs");
    return known_->context.EvalBinGate(combination.table.at(1) == 1 ? lbcrypto::XOR : lbcrypto::AND, literal(0),
                                       literal(1));
  }

 private:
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
  restore(secret_key, secret);
  return std::make_unique<GateClient>(std::make_shared<Public>(parameters), secret);
}

std::unique_ptr<Evaluator> load_gate_evaluator(const Parameters& parameters, std::istream& public_keys) {
  const auto known = std::make_shared<Public>(parameters);
  lbcrypto::RingGSWBTKey keys;
  restore(public_keys, keys.BSkey, keys.KSkey);
  known->context.BTKeyLoad(keys);
  return std::make_unique<GateEvaluator>(known);
}

}  // namespace t2::runner
