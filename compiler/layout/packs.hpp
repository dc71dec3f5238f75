// What the slots of one ciphertext are to hold, and ways to arrange that.
#pragma once

#include "compiler/layout/terms.hpp"

namespace t2 {

/// Each slot holds a node, or zero for kNoNode.
using Pack = Pattern<NodeId>;

/// Slot for slot, a node times a weight. An empty slot holds zero, so it may have any weight.
struct WeightedPack {
  Pack nodes;
  Pattern<Weight> weights;
};

/// The terms of a pack's sums that can share a ciphertext, slot by slot.
using Group = std::vector<std::vector<Term>>;

inline bool is_empty(const Pack& pack) { return std::ranges::min(pack.slots) == kNoNode; }

template <typename OfNode, typename Slot>
Pattern<Slot> map_slots(const Pack& pack, const Slot& zero, OfNode of_node) {
  Pattern<Slot> result{{}, pack.rows};
  result.slots.reserve(pack.slots.size());
  for (const NodeId id : pack.slots) result.slots.push_back(id == kNoNode ? zero : of_node(id));
  return result;
}

WeightedPack unweighted(const Pack& pack);
bool has_one_weight(const WeightedPack& pack);
/// Both have one period, and the result twice that.
WeightedPack side_by_side(const WeightedPack& left, const WeightedPack& right);

const std::vector<Term>& longest(const Group& group);
/// Terms first..first+fold-1 of every slot, one period apart.
WeightedPack chunk(const Group& group, size_t rows, size_t first, size_t fold);
/// Groups of one weight each, with the same sum. If the weights are many, but small integers, a term goes to the group
/// of each of its signed binary digits. If they are neither, the group stays whole.
std::vector<Group> split_by_weight(Group group);

}  // namespace t2
