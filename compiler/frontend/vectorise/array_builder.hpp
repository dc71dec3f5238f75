// Arithmetic on secret values, which stay formulas for as long as they can, and become nodes when they must.
#pragma once

#include "compiler/frontend/vectorise/public_values.hpp"
#include "compiler/ir/array/graph.hpp"

namespace t2::vectorising {

/// One secret value on each turn of the open loops, as a sum of terms. A term lists only the loops that it is summed
/// over, and has no result yet.
using Formula = std::vector<ArrayTerm>;

/// Returns the open loops on which a formula depends.
Loops loops_of(const Formula& formula);
/// Appends terms, and refuses a list that has grown as long as unrolling would make it.
void append(Formula& formula, Formula more, Location where);
/// Keeps the formula on the turns on which `condition` holds, and makes it zero on the others.
Formula guarded(Formula formula, const Varying& condition);
Formula on_turn(Formula formula, Loop loop, size_t turn);

/// A node times a public number. The number waits for the next weights, in which it costs no level.
struct ScaledNode {
  ArrayId node = kNoArray;
  double scale = 1;
};

class ArrayBuilder {
 public:
  explicit ArrayBuilder(ArrayGraph& graph) : graph_(graph) {}

  Loop new_loop(size_t length) { return {next_loop_++, length}; }
  ArrayId add(ArrayNode node);

  Formula times(Formula formula, const Varying& factor, Location where);
  Formula times(Formula a, Formula b, Location where);

  /// Makes an array of `size` elements from terms that have their results.
  ScaledNode close(std::vector<ArrayTerm> terms, size_t size, Location where);
  /// Makes an array with an element for each turn of `loops`.
  ScaledNode close(Formula formula, const Loops& loops, Location where);
  /// Returns a read that equals the formula, with no factor or guard left over.
  Read settle(Formula formula, Location where);
  /// Returns the formula as a read of a node of its own, whose elements are assumed to lie in a range.
  Formula assumed(Formula formula, Bounds range, Location where);
  /// Does the same for a range that is proven.
  Formula bounded(Formula formula, Bounds range, Location where, bool is_extreme = false);
  /// Applies a function on the turns on which `condition` holds. The argument is proven to keep to `known`.
  Formula applied(const RealFunction& function, Formula argument, const Varying& condition, Bounds known,
                  Location where);
  /// If the formula is a square root, returns its reciprocal as one function, which is half as deep as the two.
  std::optional<Formula> inverse_of_root(Formula formula);
  /// Returns a range that holds all the formulas. Their nodes go when the graph is pruned.
  Bounds range_of(const std::vector<Formula>& formulas, Location where);

 private:
  /// Returns a node that is not added yet, with an element for each turn of `loops`.
  ArrayNode node_of(Formula formula, const Loops& loops, Bounds known, Location where);
  /// Returns the formula as one term that sums nothing, and reads at most one secret.
  ArrayTerm as_factor(Formula formula, Location where);
  /// Makes a node of a term's two secrets, and leaves the term to read that node.
  void split_product(ArrayTerm& term, Location where);

  ArrayGraph& graph_;
  uint32_t next_loop_ = 0;
  size_t elements_ = 0;
};

}  // namespace t2::vectorising
