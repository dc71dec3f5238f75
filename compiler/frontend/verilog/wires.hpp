// What each net of a netlist holds, and the words that its buses make.
#pragma once

#include <unordered_map>

#include "compiler/frontend/verilog/verilog.hpp"

namespace t2::verilog {

/// What one net holds: bit `position` of a node, or, if there is no node, the constant `position`.
struct Level {
  NodeId node = kNoNode;
  uint32_t position = 0;

  bool operator==(const Level&) const = default;
};

/// Holds the nets' values. It adds each computation to the graph only once, so logic whose inputs have not changed
/// costs nothing in a later cycle.
class Wires {
 public:
  Wires(Graph& graph, size_t nets);

  /// What each net holds. A net that nothing drives holds 0.
  std::vector<Level> levels;
  /// The source location that new nodes get.
  Location where;

  /// Reads a bus as a word, which is cut to the type's width or extended by its signedness.
  NodeId read(const Bus& bus, WordType type);
  NodeId read(const Bus& bus) { return read(bus, {static_cast<uint32_t>(bus.size())}); }
  /// Puts a word on a bus. The word is cut to the bus's width, or extended with zeros.
  void write(const Bus& bus, NodeId word);

  NodeId apply(Op op, WordType type, std::initializer_list<NodeId> operands);
  NodeId constant(const Integer& value, uint32_t width);

 private:
  NodeId convert(NodeId word, WordType type);
  /// Joins the bits into an unsigned word.
  NodeId join(std::span<const Level> bits);

  Graph& graph_;
  std::unordered_map<Node, NodeId, SameComputation, SameComputation> known_;
  std::map<std::pair<uint32_t, Integer>, NodeId> constants_;
};

}  // namespace t2::verilog
