// Digits in CKKS slots. A look-up takes its operand modulo 16, so a carry is the rest over 16: a weighted sum, whose
// error shrinks from digit to digit. docs/radix.md has the levels and the error bounds.
#include <cmath>
#include <complex>
#include <numbers>

#include "compiler/layout/lane_windows.hpp"
#include "compiler/ring/ckks_digits.hpp"
#include "compiler/ring/shared_look_ups.hpp"

namespace t2::radix {
namespace {

/// The widest range that a sum of digits may span. It is enough for the columns of a 128-bit product.
constexpr int64_t kWidestSum = 1 << 13;
/// A look-up's result is looked up again if its error exceeds kCleanError, and so is a factor beyond kFactorError.
constexpr double kCleanError = 0x1p-24;
constexpr double kFactorError = 0x1p-22;
/// A look-up no longer lessens an error that is larger than this.
constexpr double kLargestError = 0x1p-10;
/// A rescaling's error is at most 2^kRoundingBits over the scale.
constexpr int kRoundingBits = 18;

/// Returns c such that the table's Hermite polynomial turns an error e in its operand into at most c e^2.
double curvature(const std::vector<int>& table) {
  const double step = 2 * std::numbers::pi / kTableSize;
  double bound = 0;
  for (int k = 1; k < kTableSize; ++k) {
    std::complex<double> coefficient;
    for (int j = 0; j < kTableSize; ++j) coefficient += std::polar(1.0, -step * j * k) * (1.0 * table[j] / kTableSize);
    bound += static_cast<double>(k * (k + kTableSize)) * std::abs(coefficient);
  }
  return bound * step * step / 2;
}

class CkksDigits final : public DigitBuilder {
 public:
  CkksDigits(const Graph& words, const Parameters& parameters, const DigitChain& chain, bool will_share)
      : DigitBuilder(words),
        windows_(words),
        row_length_(parameters.ring_degree / 2),
        primes_(parameters.primes),
        lowest_(static_cast<int>(chain.levels_below) + (will_share ? 1 : 0)),
        top_(static_cast<int>(primes_.size()) - 1),
        rounding_(std::ldexp(1.0, kRoundingBits - static_cast<int>(chain.prime_bits))),
        look_up_error_(std::ldexp(1.0, -chain.precision_bits) + (will_share ? kLog2MostBlocks * rounding_ : 0)),
        mask_error_(will_share ? kSharingError : 0),
        scales_(primes_.size(), std::ldexp(1.0L, static_cast<int>(chain.prime_bits))) {
    for (int level = top_ - 1; level > lowest_; --level)
      scales_[level] = scales_[level + 1] * scales_[level + 1] / primes_[level + 1];
  }

  uint32_t bits() const override { return 4; }
  int64_t widest_span() const override { return kWidestSum; }

  void forget() override {
    DigitBuilder::forget();
    written_.clear();
    raised_.clear();
    products_.clear();
  }

  Digit source(NodeId node, uint32_t first_bit, uint32_t count) override {
    const Lanes* contents = words_.constant(node);
    const auto slot = [&](int64_t lane) {
      SecretSlot secret = secret_at(words_.input(words_[node]), lane);
      if (secret.secret >= 0) secret.bit = static_cast<int32_t>(first_bit);
      return secret;
    };
    // Public lanes are added to an encrypted zero.
    const int64_t index =
        add_input(contents != nullptr ? Pattern<SecretSlot>{{SecretSlot{}}} : windows_.lay_out(node, slot), count);
    WireId wire = place(Primitive::Input, {}, top_, scales_[top_], index);
    if (contents != nullptr) {
      const auto digit = [&](int64_t lane) -> Number {
        return low_bits(integer_of(contents->at(lane)) >> first_bit, count).get_d();
      };
      wire = place(Primitive::AddPlain, {wire}, top_, scales_[top_], constant(windows_.lay_out(node, digit)));
    }
    errors_[wire] = rounding_;
    return Digit::of(wire, 0, (1 << count) - 1);
  }

  Digit rotate(const Digit& x, const Node& rotation) override {
    const Digit kept = level_of(x) > lowest_ ? x : bootstrapped(x);
    const WireId wire = write(kept, level_of(kept));
    const int64_t steps = wrap_lane(windows_.steps(rotation), row_length_);
    if (steps == 0) return x;
    const WireId moved = place(Primitive::Rotate, {wire}, at(wire).level, at(wire).scale, steps);
    errors_[moved] = errors_.at(wire) + rounding_;
    return Digit::of(moved, x.low, x.high);
  }

  /// Bootstraps a factor that has too much error, or too few levels for a product and for the division in its carries.
  Digit as_factor(const Digit& x) override {
    return level_of(x) < lowest_ + 2 || error_of(x) > kFactorError ? bootstrapped(x) : x;
  }

 private:
  const Operation& at(WireId wire) const { return circuit_.operations[wire]; }
  /// Says whether a wire is a raw product, which is relinearised and rescaled only with the sum that it joins.
  bool is_product(WireId wire) const { return at(wire).multiplies(); }
  static bool is_whole(double weight) { return weight == std::round(weight); }

  WireId place(Primitive primitive, std::initializer_list<WireId> operands, int level, long double scale,
               int64_t immediate = 0) {
    return emit({.primitive = primitive, .level = static_cast<uint16_t>(level), .immediate = immediate, .scale = scale},
                operands);
  }

  /// Returns the highest level at which `x` can be one ciphertext. A fractional weight costs a level.
  int level_of(const Digit& x) const {
    int level = top_;
    for (const auto& [wire, weight] : x.weights)
      level = std::min(level, at(wire).level - (is_product(wire) ? 1 : 0) - (is_whole(weight) ? 0 : 1));
    return level;
  }

  double error_of(const Digit& x) const {
    double error = 0;
    for (const auto& [wire, weight] : x.weights) error += std::abs(weight) * errors_.at(wire);
    return error;
  }

  /// Adds `weight` times `wire`, brought to the given level and scale, to `sum`. An empty sum is kNoWire.
  WireId accumulate(WireId sum, WireId wire, double weight, int level, long double scale) {
    if (at(wire).level > level) wire = place(Primitive::DropLevel, {wire}, level, at(wire).scale);
    if (weight != 1 || at(wire).scale != scale)
      wire = place(Primitive::MultiplyPlain, {wire}, level, scale, constant({{weight}}));
    return sum == kNoWire ? wire : place(Primitive::Add, {sum, wire}, level, scale);
  }

  /// Emits `x` as one ciphertext at `level`, which must not exceed level_of(x).
  WireId write(const Digit& x, int level) {
    if (const auto known = written_.find({x, level}); known != written_.end()) return known->second;
    WireId here = kNoWire;
    WireId above = kNoWire;
    bool has_products = false;
    for (const auto& [term, weight] : x.weights) {
      const bool is_rescaled_alone = is_product(term) && at(term).level > level + 1;
      const WireId wire = is_rescaled_alone ? write(Digit::of(term, 0, 0), at(term).level - 1) : term;
      if (at(wire).level == level) {
        here = accumulate(here, wire, weight, level, scales_[level]);
      } else {
        has_products = has_products || is_product(wire);
        above = accumulate(above, wire, weight, level + 1, raw_scale(level + 1));
      }
    }
    if (has_products) above = place(Primitive::Relinearise, {above}, level + 1, at(above).scale);
    if (above != kNoWire)
      here = accumulate(here, place(Primitive::Rescale, {above}, level, scales_[level]), 1, level, scales_[level]);
    if (x.offset != 0) here = place(Primitive::AddPlain, {here}, level, scales_[level], constant({{x.offset}}));
    errors_.try_emplace(here, error_of(x) + rounding_);
    return written_[{x, level}] = here;
  }

  /// Returns the scale that a wire needs before it is rescaled from `level`. Products are made at this scale.
  long double raw_scale(int level) const { return scales_[level - 1] * primes_[level]; }

  /// Merges the products in `x` that have whole weights into one term, so that a long sum is rescaled once.
  Digit settled(const Digit& x) {
    Digit products;
    Digit rest = x;
    for (const auto& [wire, weight] : x.weights) {
      if (is_product(wire) && is_whole(weight)) products.weights.insert(rest.weights.extract(wire));
    }
    if (!products.weights.empty()) rest.add(Digit::of(write(products, level_of(products)), 0, 0), 1);
    return rest;
  }

  WireId bootstrap(const Digit& x, const std::vector<int>& table) override {
    const WireId operand = write(settled({x.weights, x.offset}), lowest_);
    const double error = errors_.at(operand) + mask_error_ + look_up_error_;
    if (error > kLargestError) {
      throw CompileError(where_, "a sum of digits has too much error for a look-up",
                         "use --scheme cggi, on a backend that has it", Failure::Infeasible);
    }
    if (!raised_.contains(operand))
      raised_[operand] = place(Primitive::BlindRotate, {operand}, top_, scales_[top_], intern({.weights = {1}}));
    std::vector<int> cyclic(kTableSize, table.back());
    for (size_t i = 0; i < table.size(); ++i) cyclic[wrap_lane(x.low + static_cast<int64_t>(i), kTableSize)] = table[i];
    const WireId wire = place(Primitive::Extract, {raised_[operand]}, top_, scales_[top_], intern({{1}, 0, cyclic}));
    errors_[wire] = look_up_error_ + curvature(cyclic) * error * error;
    if (errors_[wire] <= kCleanError) return wire;
    return tabulate(Digit::of(wire, 0, kTableSize - 1), std::identity()).weights.begin()->first;
  }

  WireId as_output(const Digit& x) override { return write(x, level_of(x)); }

  Split divide(const Digit& x, uint32_t bits) override {
    const int64_t size = int64_t{1} << bits;
    const Digit low = tabulate(x, [&](int64_t value) { return value & (size - 1); });
    Digit carry;
    carry.add(settled(x), 1.0 / static_cast<double>(size));
    carry.add(low, -1.0 / static_cast<double>(size));
    return {low, carry};
  }

  Digit factor(Sum terms) {
    for (Term& term : terms) term.digit = as_factor(term.digit);
    return total(terms);
  }

  Digit multiply(const Sum& first, const Sum& second) override {
    const Digit a = factor(first);
    const Digit b = factor(second);
    const int level = std::min(level_of(a), level_of(b));
    const WireId left = write(a, level);
    const WireId right = write(b, level);
    const auto [known, is_new] = products_.try_emplace({left, right});
    if (is_new) {
      known->second = left == right ? place(Primitive::Square, {left}, level, raw_scale(level))
                                    : place(Primitive::Multiply, {left, right}, level, raw_scale(level));
      const auto size = [](const Digit& x) { return static_cast<double>(std::max(-x.low, x.high)) + kFactorError; };
      errors_[known->second] = size(a) * errors_.at(right) + size(b) * errors_.at(left);
    }
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return Digit::of(known->second, low, high);
  }

  /// Any function of two bits is linear in them and their product.
  Digit combine_bits(const Digit& a, const Digit& b, const PairFunction& f) override {
    Sum terms;
    for (uint32_t i = 0; i < bits(); ++i) {
      const auto bit = [i](int64_t value) { return (value >> i) & 1; };
      const Digit x = as_factor(look_up(a, bit));
      const Digit y = as_factor(look_up(b, bit));
      const Sum own = {{x, f(1, 0)}, {y, f(0, 1)}, {product({{x}}, {{y}}), f(1, 1) - f(1, 0) - f(0, 1)}};
      terms.push_back({total(own).within(0, 1), int64_t{1} << i});
    }
    return total(terms);
  }

  LaneWindows windows_;
  int64_t row_length_;
  std::vector<uint64_t> primes_;
  /// The levels at which a look-up starts and ends.
  int lowest_;
  int top_;
  double rounding_;
  double look_up_error_;
  double mask_error_;
  /// The scale at each level.
  std::vector<long double> scales_;
  /// A bound on the error of each wire that a digit may name.
  std::map<WireId, double> errors_;

  std::map<std::pair<Digit, int>, WireId> written_;
  std::map<WireId, WireId> raised_;
  std::map<std::pair<WireId, WireId>, WireId> products_;
};

}  // namespace

std::unique_ptr<DigitBuilder> ckks_digits(const Graph& words, const Parameters& parameters, const DigitChain& chain,
                                          bool will_share) {
  return std::make_unique<CkksDigits>(words, parameters, chain, will_share);
}

}  // namespace t2::radix
