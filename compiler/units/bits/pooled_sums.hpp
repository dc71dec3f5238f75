// Lowers sums, differences and products above -O0. Each stays a `BitSum` until the bits of its word are needed.
#pragma once

#include <unordered_map>

#include "compiler/units/bits/bit_sum.hpp"

namespace t2 {

/// What becomes of a sum that several other sums use. Repeating it pays where their terms then combine.
enum class SharedSums : uint8_t { Added, Repeated };

class PooledSums {
 public:
  PooledSums(const Graph& graph, GateBuilder& gates, std::vector<Word>& words, SharedSums shared);

  static bool handles(const Node& node);
  /// Sets the node's word, unless only other sums use it.
  void lower(NodeId id);
  /// Makes constants of the bits that a node's range fixes. Call it after setting the word of a node not handled here.
  void narrow(NodeId id);
  /// Whether the other policy for shared sums would have treated some sum differently.
  bool had_a_choice() const { return had_a_choice_; }

 private:
  /// Returns the node as a sum of bits. Each use of the node calls this once.
  BitSum sum_of(NodeId id);
  BitSum product(const Node& node);
  void add_up(NodeId id, BitSum sum);
  /// Returns how many bits hold the node's extent, up to the width of its word.
  uint32_t needed_width(NodeId id) const;

  const Graph& graph_;
  GateBuilder& gates_;
  std::vector<Word>& words_;
  SharedSums shared_;
  bool had_a_choice_ = false;
  std::vector<uint32_t> uses_;
  std::vector<bool> needs_bits_;
  /// Each word is congruent to an integer in its extent, which may be negative.
  std::vector<Interval> extents_;
  std::unordered_map<NodeId, BitSum> pending_;
};

}  // namespace t2
