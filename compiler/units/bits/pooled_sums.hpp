// Above -O0, the sums, differences and products of a word graph: each stays a sum of bits until its digits are needed.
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
  /// For any other node, once its word is set: makes constants of the bits that its range fixes.
  void narrow(NodeId id);
  /// Whether the other policy for shared sums would have done otherwise.
  bool had_a_choice() const { return had_a_choice_; }

 private:
  /// For one of the node's users.
  BitSum sum_of(NodeId id);
  BitSum product(const Node& node);
  void add_up(NodeId id, BitSum sum);
  /// The bits that hold the node's extent.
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
