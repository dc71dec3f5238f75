// CGGI on OpenFHE's BinFHE, which offers gates rather than tables.
#include "openfhe/gates.hpp"

#include <binfhecontext.h>

namespace t2::runner {
namespace {

using lbcrypto::BinFHEContext;
using lbcrypto::LWECiphertext;
using lbcrypto::LWECiphertextImpl;

class GateEvaluator final : public Evaluator {
 public:
  explicit GateEvaluator(std::shared_ptr<const BinFHEContext> context) : context_(std::move(context)) {}

  Ciphertext combine(const std::vector<Ciphertext>& operands, const Combination& combination) const override {
    const auto literal = [&](size_t i) {
      const LWECiphertext bit = std::static_pointer_cast<LWECiphertextImpl>(operands.at(i));
      return combination.weights.at(i) < 0 ? context_->EvalNOT(bit) : bit;
    };
    if (combination.table.empty()) return literal(0);
    if (operands.size() != 2) throw std::runtime_error("BinFHE takes gates of two inputs");
    return context_->EvalBinGate(combination.table.at(1) == 1 ? lbcrypto::XOR : lbcrypto::AND, literal(0), literal(1));
  }

 private:
  std::shared_ptr<const BinFHEContext> context_;
};

class GateClient final : public Client {
 public:
  GateClient() {
    context_->GenerateBinFHEContext(lbcrypto::LPF_STD128_LMKCDEY, lbcrypto::LMKCDEY);
    secret_ = context_->KeyGen();
    context_->BTKeyGen(secret_);
  }

  std::string library() const override { return kOpenFhe; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<GateEvaluator>(context_); }
  Ciphertext encrypt(const Pattern& values) override {
    return context_->Encrypt(secret_, static_cast<lbcrypto::LWEPlaintext>(values.first()));
  }

  std::vector<Scalar> decrypt(const Ciphertext& ciphertext) override {
    lbcrypto::LWEPlaintext bit = 0;
    context_->Decrypt(secret_, std::static_pointer_cast<const LWECiphertextImpl>(ciphertext), &bit);
    return {static_cast<Scalar>(bit)};
  }

  size_t public_key_bytes() const override {
    size_t words = 0;
    for (const auto& by_digit : context_->GetSwitchKey()->GetElementsA()) {
      for (const auto& samples : by_digit) words += samples.size() * (samples.at(0).GetLength() + 1);
    }
    for (const auto& group : context_->GetRefreshKey()->GetElements().at(0)) {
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
  std::shared_ptr<BinFHEContext> context_ = std::make_shared<BinFHEContext>();
  lbcrypto::LWEPrivateKey secret_;
};

}  // namespace

std::unique_ptr<Client> generate_gate_keys(const Parameters& parameters) {
  if (parameters.parameter_set != "LPF_STD128_LMKCDEY")
    throw std::runtime_error("unknown parameter set " + parameters.parameter_set);
  return std::make_unique<GateClient>();
}

}  // namespace t2::runner
