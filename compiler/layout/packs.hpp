// What the slots of one ciphertext are to hold, and ways to arrange that.
#pragma once

#include "compiler/layout/terms.hpp"

namespace t2 {

/// Each slot holds a node, or zero for kNoNode.
using Pack = Pattern<NodeId>;

/// Each slot holds a node times a weight. An empty slot holds zero, so it may have any weight.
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
/// Joins two packs of the same period into one pack of twice that period.
WeightedPack side_by_side(const WeightedPack& left, const WeightedPack& right);

const std::vector<Term>& longest(const Group& group);
/// Packs `fold` terms of every slot, starting at term `first`, and lays them one period apart.
WeightedPack chunk(const Group& group, size_t rows, size_t first, size_t fold);
/// Splits a group into groups of one weight each. If the weights are many, but small integers, each is split by its
/// signed-digit representation. If they are many and not all small integers, the group stays whole.
std::vector<Group> split_by_weight(Group group);

}  // namespace t2
