// From graphs to circuits. Each circuit has one reading for each tap.
#pragma once

#include "compiler/circuit/circuit.hpp"
#include "compiler/graph/graph.hpp"
#include "compiler/target.hpp"

namespace t2 {

/// One operation for each node of a graph of sums, products and rotations; lanes lie in the slots of a row.
/// Empty if the lanes that reach the taps span more than `longest_row` slots.
std::optional<Circuit> lower_node_by_node(const Graph& graph, size_t longest_row);

struct SlotShape {
  size_t rows = 1;
  size_t row_length = 1;
};

/// How the packer prices a term whose operands are also used elsewhere. Neither suits every program.
enum class SharedWork : uint8_t { Repeated, Free };

/// Packs a graph without lanes into slots. Empty if that takes more operations than the graph has nodes.
std::optional<Circuit> pack(const Graph& graph, SlotShape shape, Scheme scheme, SharedWork shared);

}  // namespace t2
