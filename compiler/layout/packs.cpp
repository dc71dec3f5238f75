#include "compiler/layout/packs.hpp"

#include <cmath>
#include <ranges>
#include <set>

namespace t2 {
namespace {

constexpr size_t kMostWeights = 16;
constexpr Weight kLargestSplitWeight = 4096;

template <typename Slot>
Pattern<Slot> joined(const Pattern<Slot>& left, const Pattern<Slot>& right) {
  Pattern<Slot> result{{}, left.rows};
  for (size_t start = 0; start < left.slots.size(); start += left.period()) {
    for (const Pattern<Slot>* half : {&left, &right})
      std::ranges::copy(std::span(half->slots).subspan(start, left.period()), std::back_inserter(result.slots));
  }
  return result;
}

/// Splits a weight into signed powers of two by its non-adjacent signed-digit representation, which has the fewest.
std::vector<Weight> signed_digits(Weight weight) {
  std::vector<Weight> digits;
  for (int64_t rest = static_cast<int64_t>(weight), place = 1; rest != 0; rest /= 2, place *= 2) {
    if (rest % 2 == 0) continue;
    const int64_t digit = 2 - wrap_lane(rest, 4);
    digits.push_back(static_cast<Weight>(digit * place));
    rest -= digit;
  }
  return digits;
}

}  // namespace

WeightedPack unweighted(const Pack& pack) { return {pack, {std::vector<Weight>(pack.slots.size(), 1), pack.rows}}; }

bool has_one_weight(const WeightedPack& pack) {
  return std::ranges::adjacent_find(pack.weights.slots, std::not_equal_to()) == pack.weights.slots.end();
}

WeightedPack side_by_side(const WeightedPack& left, const WeightedPack& right) {
  return {joined(left.nodes, right.nodes), joined(left.weights, right.weights)};
}

const std::vector<Term>& longest(const Group& group) {
  return *std::ranges::max_element(group, {}, &std::vector<Term>::size);
}

WeightedPack chunk(const Group& group, size_t rows, size_t first, size_t fold) {
  const size_t period = group.size() / rows;
  WeightedPack result{{std::vector(group.size() * fold, kNoNode), rows},
                      {std::vector(group.size() * fold, longest(group)[first].weight), rows}};
  for (size_t slot = 0; slot < group.size(); ++slot) {
    for (size_t i = 0; i < fold && first + i < group[slot].size(); ++i) {
      const size_t position = (slot / period * fold + i) * period + slot % period;
      result.nodes.slots[position] = group[slot][first + i].node;
      result.weights.slots[position] = group[slot][first + i].weight;
    }
  }
  return result;
}

std::vector<Group> split_by_weight(Group group) {
  std::set<Weight> weights;
  bool has_digits = true;
  for (const Term& term : group | std::views::join) {
    if (weights.size() <= kMostWeights) weights.insert(term.weight);
    has_digits = has_digits && term.weight == std::floor(term.weight) && std::abs(term.weight) <= kLargestSplitWeight;
  }
  const bool are_few = weights.size() <= kMostWeights;
  if (!are_few && !has_digits) return {std::move(group)};

  std::map<Weight, Group> by_weight;
  for (size_t slot = 0; slot < group.size(); ++slot) {
    for (const Term& term : group[slot]) {
      for (const Weight part : are_few ? std::vector{term.weight} : signed_digits(term.weight))
        by_weight.try_emplace(part, group.size()).first->second[slot].push_back({part, term.node});
    }
  }
  std::vector<Group> parts;
  parts.reserve(by_weight.size());
  for (auto& [weight, part] : by_weight) parts.push_back(std::move(part));
  return parts;
}

}  // namespace t2
