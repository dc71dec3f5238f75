#include "compiler/units/bits/bit_sum.hpp"

namespace t2 {
namespace {

constexpr Bit kOne = {1};

size_t ones_in(const Integer& value) { return mpz_popcount(value.get_mpz_t()); }
size_t trailing_zeros(const Integer& value) { return mpz_scan1(value.get_mpz_t(), 0); }

template <typename Visit>
void for_each_one(const Integer& value, size_t limit, Visit visit) {
  for (size_t i = trailing_zeros(value); i < limit; i = mpz_scan1(value.get_mpz_t(), i + 1)) visit(i);
}

/// Splits a value into a part to add and a part to subtract. It uses the non-adjacent signed-digit representation if
/// that has fewer ones than plain binary.
std::pair<Integer, Integer> signed_digits(const Integer& value, uint32_t width) {
  const Integer plain = low_bits(value, width);
  if (ones_in(plain) <= 1) return {plain, 0};
  const Integer tripled = 3 * plain;
  const Integer added = low_bits((tripled & ~plain) >> 1, width);
  const Integer taken = low_bits((~tripled & plain) >> 1, width);
  if (ones_in(added) + ones_in(taken) >= ones_in(plain)) return {plain, 0};
  return {added, taken};
}

}  // namespace

BitSum::BitSum(const Word& word) : width_(static_cast<uint32_t>(word.size())) {
  for (uint32_t i = 0; i < width_; ++i) {
    if (word[i] != Bit{}) terms_.push_back({word[i], power_of_two(i)});
  }
  collect_equal_bits();
}

void BitSum::add(BitSum other) {
  if (other.size() > size()) std::swap(terms_, other.terms_);
  std::ranges::move(other.terms_, std::back_inserter(terms_));
}

void BitSum::scale(const Integer& factor) {
  for (Term& term : terms_) term.weight = low_bits(term.weight * factor, width_);
}

BitSum BitSum::times(GateBuilder& gates, const BitSum& other) const {
  BitSum product;
  product.width_ = width_;
  const auto multiply = [&](size_t i, size_t j) {
    if (i >= size() || j >= other.size()) return;
    const Term& a = terms_[i];
    const Term& b = other.terms_[j];
    if (trailing_zeros(a.weight) + trailing_zeros(b.weight) < width_)
      product.terms_.push_back({gates.both(a.bit, b.bit), a.weight * b.weight});
  };
  // The products are made in squares of two by two, since such a square has four operands and so fits one table.
  for (size_t i = 0; i < size(); i += 2) {
    for (size_t j = 0; j < other.size(); j += 2) {
      for (size_t corner = 0; corner < 4; ++corner) multiply(i + corner / 2, j + corner % 2);
    }
  }
  return product;
}

void BitSum::collect() {
  Integer constant;
  for (Term& term : terms_) {
    if (!term.bit.inverted() || term.bit == kOne) continue;
    constant += term.weight;
    term = {~term.bit, -term.weight};
  }
  terms_.push_back({kOne, constant});
  collect_equal_bits();
}

void BitSum::collect_equal_bits() {
  std::ranges::sort(terms_, {}, &Term::bit);
  std::vector<Term> collected;
  for (Term& term : terms_) {
    if (!collected.empty() && collected.back().bit == term.bit) {
      collected.back().weight += term.weight;
    } else {
      collected.push_back(std::move(term));
    }
  }
  for (Term& term : collected) term.weight = low_bits(term.weight, width_);
  std::erase_if(collected, [](const Term& term) { return term.weight == 0 || term.bit == Bit{}; });
  std::ranges::stable_sort(collected, {}, [](const Term& term) { return trailing_zeros(term.weight); });
  terms_ = std::move(collected);
}

std::vector<std::vector<Bit>> BitSum::columns(uint32_t count) const {
  std::vector<std::vector<Bit>> result(count);
  Integer constant;
  for (const Term& term : terms_) {
    if (term.bit == kOne) {
      constant += term.weight;
      continue;
    }
    const auto [added, taken] = signed_digits(term.weight, count);
    for_each_one(added, count, [&](size_t i) { result[i].push_back(term.bit); });
    // -x is (not x) - 1.
    for_each_one(taken, count, [&](size_t i) { result[i].push_back(~term.bit); });
    constant -= taken;
  }
  for_each_one(low_bits(constant, count), count, [&](size_t i) { result[i].push_back(kOne); });
  return result;
}

}  // namespace t2
