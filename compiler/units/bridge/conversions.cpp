#include "compiler/units/bridge/conversions.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "compiler/support/primes.hpp"

namespace t2 {
namespace {

/// With this many products, one conversion takes about an hour in the smallest secure ring that is deep enough.
constexpr long double kMostProductsToSearch = 50'000;

}  // namespace

NodeId Conversions::blend(NodeId condition, NodeId yes, NodeId no) {
  const NodeId chosen = apply(Op::Multiply, condition, yes);
  return apply(Op::Add, chosen, apply(Op::Multiply, apply(Op::Subtract, constant(1), condition), no));
}

NodeId Conversions::to_residue(std::vector<NodeId> bits, bool is_signed, Location where) {
  where_ = where;
  // Bits that only extend a narrower word add nothing.
  const auto is_clear = [&](NodeId bit) {
    const Number* value = graph_.uniform_constant(bit);
    return value != nullptr && equals(*value, 0);
  };
  is_signed = is_signed && !is_clear(bits.back());
  while (bits.size() > 1 && (is_signed ? bits.back() == bits[bits.size() - 2] : is_clear(bits.back()))) bits.pop_back();

  const NodeId top = bits.back();
  NodeId sum = is_signed && optimises_ ? graph_.add(Op::Negate, {}, {top}, where) : top;
  for (size_t i = bits.size() - 1; i-- > 0;) sum = apply(Op::Add, sum, apply(Op::Add, sum, bits[i]));
  if (!is_signed || optimises_) return sum;
  return blend(top, apply(Op::Subtract, sum, constant(power_of_two(static_cast<uint32_t>(bits.size())))), sum);
}

int64_t Conversions::value_of(const Operand& x, int64_t residue) const {
  return x.least + static_cast<int64_t>(t2::to_residue(residue - x.least, graph_.modulus));
}

void Conversions::require_prime() const {
  if (is_prime(graph_.modulus)) return;
  throw CompileError(
      where_,
      fmt::format("bits come from an EncMod only under a prime plaintext modulus, and {} is not one", graph_.modulus),
      "", Failure::Unsupported);
}

void Conversions::require_practical(const Operand& x, uint32_t width, int searches) const {
  const uint64_t modulus = graph_.modulus;
  const auto refuse = [&](const std::string& method, long double products, uint64_t degree, const std::string& note) {
    throw CompileError(where_,
                       fmt::format("turning this EncMod into bits is impractical: {} takes about {:.0f} products, at "
                                   "depth {}",
                                   method, products, std::bit_width(degree - 1)),
                       note, Failure::Infeasible);
  };
  const uint64_t count = x.possible.count;
  if (optimises_ && count > kMostDifferences) {
    refuse(fmt::format("interpolating over its {} possible values", count),
           2 * std::sqrt(static_cast<long double>(count) * width), count - 1,
           fmt::format(
               "they also need up to {:.0f} plaintext products; narrow its range to {} values, or keep it in a word",
               static_cast<long double>(count) * width, kMostDifferences));
  }
  const long double products =
      static_cast<long double>(modulus - 1) * (std::bit_width(modulus - 1) + std::popcount(modulus - 1) - 2) * searches;
  if (!optimises_ && products > kMostProductsToSearch) {
    refuse(fmt::format("trying all {} residues", modulus), products, modulus - 1,
           "-O1 tries only the values in its range; or use a smaller --plain-modulus, or keep it in a word");
  }
}

template <typename WordOf>
std::vector<NodeId> Conversions::bits_of(const Operand& x, uint32_t width, WordOf word_of, int searches) {
  require_prime();
  require_practical(x, width, searches);
  std::vector<NodeId> bits(width, constant(0));
  if (optimises_) {
    Table table(x.possible.count);
    for (uint32_t position = 0; position < width; ++position) {
      for (size_t i = 0; i < table.size(); ++i)
        table[i] = bit_of(word_of(value_of(x, x.possible.first + static_cast<int64_t>(i))), position) ? 1 : 0;
      bits[position] = tables_.look_up(x.node, x.possible.first, table, where_);
    }
    return bits;
  }
  for (int64_t residue = 0; std::cmp_less(residue, graph_.modulus); ++residue) {
    const Integer word = low_bits(word_of(value_of(x, residue)), width);
    if (residue == 0 && word == 0) continue;
    const NodeId is_it = fermat_is_zero(graph_, apply(Op::Subtract, x.node, constant(residue)), where_);
    for (uint32_t position = 0; position < width; ++position) {
      if (bit_of(word, position)) bits[position] = apply(Op::Add, bits[position], is_it);
    }
  }
  return bits;
}

std::vector<NodeId> Conversions::to_bits(const Operand& x, WordType type, Location where) {
  where_ = where;
  const uint32_t width = type.width;
  if (optimises_ || !type.is_signed) return bits_of(x, width, [](int64_t value) { return Integer(value); });

  // Listing 9 takes the sign from the top bit, which is right only for a modulus near 2^W. Here the sign has a bit of
  // its own.
  const auto with_sign = [&](int64_t value) -> Integer {
    return value < 0 ? low_bits(value + Integer(graph_.modulus), width) + power_of_two(width) : low_bits(value, width);
  };
  const auto as_negative = [&](int64_t value) -> Integer { return value - Integer(value < 0 ? 0 : graph_.modulus); };
  const std::vector<NodeId> positive = bits_of(x, width + 1, with_sign, 2);
  std::vector<NodeId> bits = bits_of(x, width, as_negative, 2);
  for (uint32_t i = 0; i < width; ++i) bits[i] = blend(positive.back(), bits[i], positive[i]);
  return bits;
}

NodeId Conversions::is_negative(const Operand& x, Location where) {
  where_ = where;
  return bits_of(x, 1, [](int64_t value) { return Integer(value < 0 ? 1 : 0); })[0];
}

NodeId Conversions::is_zero(const Operand& x, Location where) {
  where_ = where;
  if (optimises_ && x.possible.count <= kMostDifferences)
    return bits_of(x, 1, [](int64_t value) { return Integer(value == 0 ? 1 : 0); })[0];
  require_prime();
  return fermat_is_zero(graph_, x.node, where);
}

}  // namespace t2
