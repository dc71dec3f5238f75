// Turns arithmetic graphs into circuits. Each circuit has one reading for each output.
#pragma once

#include "compiler/layout/allowance.hpp"
#include "compiler/layout/terms.hpp"

namespace t2 {

/// Emits one operation for each node of an arithmetic graph, with the lanes in the slots of a row.
/// Returns nothing if the lanes that reach the outputs span more than `longest_row` slots.
std::optional<Circuit> lower_node_by_node(const Graph& graph, size_t longest_row);

struct SlotShape {
  size_t rows = 1;
  size_t row_length = 1;
};

/// One way to pack. None suits every program, so the search tries several.
struct Packing {
  std::string_view name;
  /// Whether a term's shared operands count towards its cost, when the width of a fold is chosen.
  bool repeats_shared_work = false;
  /// Whether inputs with different weights go to different ciphertexts, since a scalar adds less noise than a vector.
  bool splits_inputs = false;
  /// Whether all products of a layer share a ciphertext, whatever their shapes. Weights then go down to the inputs.
  bool merges_shapes = false;
  /// Whether shared values are computed once and rotated into place.
  bool moves = false;
  /// Whether running sums are found by doubling rotations. It needs `moves`, and terms that inline no sums.
  bool scans = false;
};

/// Packs a graph without lanes into slots. Returns nothing if that takes far more operations than the graph has nodes,
/// or costs more than the allowance's ceiling. Throws SearchBudget::Spent if the budget runs out.
std::optional<Circuit> pack(const Terms& terms, SlotShape shape, const Packing& packing, const Allowance& allowance);

}  // namespace t2
