#include "compiler/units/bits/pooled_sums.hpp"

#include <bit>
#include <cmath>

#include "compiler/ir/word/ranges.hpp"
#include "compiler/units/bits/adders.hpp"

namespace t2 {
namespace {

/// A sum of more terms is added up at once, which keeps the work on a long sum in proportion to its length.
constexpr size_t kMostTerms = 4096;
constexpr long double kExact = 0x1p62L;

/// Returns how many bits hold the extent, in two's complement if it has negative values.
uint32_t bits_for(Interval extent) {
  if (!extent.within(-kExact, kExact)) return UINT32_MAX;
  const auto largest = static_cast<uint64_t>(std::max(extent.high, -extent.low - 1));
  return static_cast<uint32_t>(std::bit_width(largest)) + (extent.low < 0 ? 1 : 0);
}

Interval narrower(Interval a, Interval b) {
  return std::pair(bits_for(b), b.span()) < std::pair(bits_for(a), a.span()) ? b : a;
}

/// Returns the integers that a word can be, reading the run of equal bits at its top as a sign.
Interval extent_of(const Word& word) {
  size_t sign = word.size() - 1;
  while (sign > 0 && word[sign - 1] == word.back()) --sign;
  Interval extent;
  for (size_t i = 0; i <= sign; ++i) {
    const long double weight = std::ldexp(i == sign ? -1.0L : 1.0L, static_cast<int>(i));
    if (word[i] != Bit{}) extent = extent + point(weight) * Interval{word[i].is_constant() ? 1.0L : 0.0L, 1};
  }
  return sign < 62 ? extent : Interval{-HUGE_VALL, HUGE_VALL};
}

void extend(Word& word, size_t width, Interval extent) { word.resize(width, extent.low < 0 ? word.back() : Bit{}); }

}  // namespace

PooledSums::PooledSums(const Graph& graph, GateBuilder& gates, std::vector<Word>& words, SharedSums shared)
    : graph_(graph),
      gates_(gates),
      words_(words),
      shared_(shared),
      uses_(graph.count_uses()),
      needs_bits_(graph.size()),
      extents_(analyse_ranges(graph)) {
  for (const Output& output : graph.outputs) needs_bits_[output.node] = true;
  for (const Node& node : graph.nodes) {
    if (handles(node) && (node.op != Op::Multiply || graph.uniform_constant(node.args[1]) != nullptr)) continue;
    for (const NodeId operand : node.operands()) needs_bits_[operand] = true;
  }
}

bool PooledSums::handles(const Node& node) {
  return node.type.width > 0 &&
         (node.op == Op::Add || node.op == Op::Subtract || node.op == Op::Negate || node.op == Op::Multiply);
}

uint32_t PooledSums::needed_width(NodeId id) const { return std::min(bits_for(extents_[id]), graph_[id].type.width); }

void PooledSums::narrow(NodeId id) {
  const Node& node = graph_[id];
  Word& word = words_[id];
  if (node.op == Op::Input) extents_[id] = narrower(extents_[id], graph_.secret_ranges[graph_.input(node).range]);
  word.resize(needed_width(id));
  extend(word, node.type.width, extents_[id]);
  extents_[id] = narrower(extents_[id], extent_of(word));
}

void PooledSums::lower(NodeId id) {
  const Node& node = graph_[id];
  const Interval a = extents_[node.args[0]];
  const Interval b = extents_[node.operands().back()];
  BitSum sum;
  Interval extent;
  if (node.op == Op::Multiply) {
    sum = product(node);
    extent = node.args[0] == node.args[1] ? squared(a) : a * b;
  } else {
    sum = sum_of(node.operands().back());
    if (node.op != Op::Add) sum.scale(-1);
    if (node.op != Op::Negate) sum.add(sum_of(node.args[0]));
    extent = node.op == Op::Add ? a + b : (node.op == Op::Subtract ? a - b : -a);
  }
  // Past `kExact`, rounding could make the extent too narrow.
  if (a.within(-kExact, kExact) && b.within(-kExact, kExact)) extents_[id] = narrower(extents_[id], extent);

  bool waits = !needs_bits_[id] && sum.size() <= kMostTerms;
  if (waits && uses_[id] > 1) {
    sum.collect();
    const bool is_short = sum.size() <= size_t{2} * node.type.width + 1;
    had_a_choice_ = had_a_choice_ || is_short;
    waits = is_short && shared_ == SharedSums::Repeated;
  }
  if (waits) {
    pending_[id] = std::move(sum);
  } else {
    add_up(id, std::move(sum));
  }
}

BitSum PooledSums::sum_of(NodeId id) {
  const auto found = pending_.find(id);
  if (found == pending_.end()) return BitSum(words_[id]);
  return --uses_[id] > 0 ? found->second : std::move(pending_.extract(found).mapped());
}

BitSum PooledSums::product(const Node& node) {
  const auto [a, b, unused] = node.args;
  const Number* constant = graph_.uniform_constant(b);
  if (constant == nullptr) return BitSum(words_[a]).times(gates_, BitSum(words_[b]));
  const Integer& factor = integer_of(*constant);
  // Each term is repeated for each set bit of the factor, so a long sum is better added up first.
  const auto found = pending_.find(a);
  if (found != pending_.end() && mpz_popcount(factor.get_mpz_t()) > 1 && found->second.size() > needed_width(a))
    add_up(a, std::move(pending_.extract(found).mapped()));
  BitSum sum = sum_of(a);
  sum.scale(factor);
  return sum;
}

void PooledSums::add_up(NodeId id, BitSum sum) {
  sum.collect();
  words_[id] = units::add_columns(gates_, sum.columns(needed_width(id)));
  extend(words_[id], graph_[id].type.width, extents_[id]);
  extents_[id] = narrower(extents_[id], extent_of(words_[id]));
}

}  // namespace t2
