// Lowers the residues of a bridged graph to arithmetic, in the same graph as the arithmetic of its gates.
#pragma once

#include <functional>
#include <optional>

#include "compiler/units/bridge/conversions.hpp"

namespace t2 {

/// Returns the range of the residue that a node converts to bits, or of the difference of residues that it compares.
/// Returns nothing for any other node.
std::optional<Interval> range_read_as_bits(const Graph& graph, NodeId id, const std::vector<Interval>& ranges);

class ResidueLowering {
 public:
  /// Gives the bits that a residue reads from a word.
  using BitsReadBy = std::function<std::vector<NodeId>(NodeId)>;

  ResidueLowering(const Graph& from, Graph& to, bool optimises, BitsReadBy bits_read_by)
      : from_(from), to_(to), conversions_(to, optimises), bits_read_by_(std::move(bits_read_by)) {}

  /// Lowers the residues before `end`. The gates of the words before `end` must have been lowered.
  void lower_before(NodeId end);
  NodeId operator[](NodeId residue) const { return lowered_[residue]; }
  /// Returns one bit of a word that converts or compares residues.
  NodeId bit(NodeId word, uint32_t position);

 private:
  NodeId lower(NodeId id);
  Operand operand_of(NodeId id);

  const Graph& from_;
  Graph& to_;
  Conversions conversions_;
  BitsReadBy bits_read_by_;
  /// The range of each node of `from_`. The list is empty until some residue's bits are needed.
  std::vector<Interval> ranges_;
  std::vector<NodeId> lowered_;
  std::map<NodeId, std::vector<NodeId>> words_;
};

}  // namespace t2
