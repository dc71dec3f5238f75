// Runs a circuit in the clear, slot for slot, so that a wrong answer can be blamed on the compiler or on a library.
#include <algorithm>
#include <cmath>

#include "runner/adapter.hpp"

namespace t2::runner {
namespace {

class PlainEvaluator final : public Evaluator {
 public:
  explicit PlainEvaluator(const Parameters& parameters)
      : modulus_(parameters.plain_modulus), has_slots_(parameters.scheme != Scheme::Cggi) {}

  Plaintext encode(const Pattern& values, PlainUse /*use*/, Position /*at*/) const override {
    return std::make_shared<Pattern>(values);
  }
  Ciphertext add(Ciphertext a, const Ciphertext& b) const override { return add_plain(a, b); }
  Ciphertext subtract(Ciphertext a, const Ciphertext& b) const override { return add_plain(a, negate(b)); }
  Ciphertext negate(Ciphertext a) const override {
    return multiply_plain(a, std::make_shared<Pattern>(Pattern{{{-1}}}), {});
  }
  Ciphertext multiply(Ciphertext a, const Ciphertext& b, Position to) const override {
    return multiply_plain(a, b, to);
  }
  Ciphertext square(Ciphertext a, Position to) const override { return multiply_plain(a, a, to); }

  Ciphertext add_plain(Ciphertext a, const Plaintext& b) const override {
    return slot_by_slot(a, b,
                        [&](Scalar x, Scalar y) { return modulus_ == 0 ? rounded(x + y) : residue(x + y, modulus_); });
  }

  Ciphertext multiply_plain(Ciphertext a, const Plaintext& b, Position /*to*/) const override {
    return slot_by_slot(a, b, [&](Scalar x, Scalar y) {
      if (modulus_ == 0) return rounded(x * y);
      return static_cast<Scalar>(static_cast<__uint128_t>(residue(x, modulus_)) * residue(y, modulus_) % modulus_);
    });
  }

  Ciphertext rotate(Ciphertext a, int steps) const override {
    const std::shared_ptr<Pattern> result = own<Pattern>(std::move(a));
    for (std::vector<Scalar>& row : result->rows) std::ranges::rotate(row, row.begin() + steps % std::ssize(row));
    return result;
  }

  Ciphertext relinearise(Ciphertext a) const override { return a; }
  Ciphertext rescale(Ciphertext a, Position /*to*/) const override { return a; }
  Ciphertext drop_level(Ciphertext a, Position /*to*/) const override { return a; }
  Ciphertext upscale(Ciphertext a, int64_t /*factor*/, Position /*to*/) const override { return a; }

  Ciphertext combine(const std::vector<Ciphertext>& operands, const Combination& combination) const override {
    if (has_slots_) return look_up(operands.at(0), combination.table);
    int sum = combination.offset;
    for (size_t i = 0; i < operands.size(); ++i)
      sum += combination.weights.at(i) * static_cast<int>(view<Pattern>(operands[i]).first());
    if (combination.parity) sum %= 2;
    const int result = combination.table.empty() ? sum : combination.table.at(static_cast<size_t>(sum));
    return std::make_shared<Pattern>(Pattern{{{static_cast<Scalar>(result)}}});
  }

 private:
  /// Discrete CKKS takes the nearest integer, modulo the table's length.
  static Ciphertext look_up(const Ciphertext& a, const std::vector<int>& table) {
    if (table.empty()) return a;
    return slot_by_slot(a, a, [&](Scalar x, Scalar) { return table.at(residue(std::round(x), table.size())); });
  }

  static Scalar rounded(Scalar value) { return static_cast<double>(value); }

  template <typename Apply>
  static Ciphertext slot_by_slot(const Plaintext& left, const Plaintext& right, Apply apply) {
    const auto& a = view<Pattern>(left);
    const auto& b = view<Pattern>(right);
    auto result = std::make_shared<Pattern>();
    result->rows.assign(std::max(a.rows.size(), b.rows.size()),
                        std::vector<Scalar>(std::max(a.rows[0].size(), b.rows[0].size())));
    for (size_t row = 0; row < result->rows.size(); ++row) {
      for (size_t column = 0; column < result->rows[row].size(); ++column)
        result->rows[row][column] = apply(a.at(row, column), b.at(row, column));
    }
    return result;
  }

  uint64_t modulus_;
  bool has_slots_;
};

class PlainClient final : public Client {
 public:
  explicit PlainClient(Parameters parameters) : parameters_(std::move(parameters)) {}

  std::string library() const override { return "none"; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<PlainEvaluator>(parameters_); }
  Ciphertext encrypt(const Pattern& values) override { return std::make_shared<Pattern>(values); }
  std::vector<Scalar> decrypt(const Ciphertext& ciphertext) override {
    return view<Pattern>(ciphertext).expand<Scalar>(parameters_);
  }
  size_t public_key_bytes() const override { return 0; }
  size_t bytes(const Ciphertext& /*ciphertext*/) const override { return 0; }

 private:
  Parameters parameters_;
};

}  // namespace

std::unique_ptr<Client> generate_keys(const Parameters& parameters) {
  return std::make_unique<PlainClient>(parameters);
}

}  // namespace t2::runner
