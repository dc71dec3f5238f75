// Adds constants, conversions, conditions and selections to a word graph, for every front end.
#pragma once

#include <set>
#include <unordered_map>

#include "compiler/frontend/common/public_value.hpp"
#include "compiler/frontend/common/types.hpp"
#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// The ranges that constants had as they were written, for those with a negative value. A word keeps only its bits.
using NegativeConstants = std::unordered_map<NodeId, Interval>;

inline WordType word_type(Type type) { return {type.width, type.base == Base::EncSint}; }

class WordBuilder {
 public:
  WordBuilder(Graph& graph, std::vector<Diagnostic>& warnings, std::span<const WideLiteral> wide_literals = {})
      : graph_(graph), warnings_(warnings), wide_literals_(wide_literals) {}

  /// Only the first warning at each place is kept.
  void warn(const Diagnostic& warning);
  const NegativeConstants& negative_constants() const { return negative_constants_; }

  /// The integer that a public value stands for beside an encrypted one.
  Integer exact(PublicValue value) const;
  /// A public value as an encrypted `type` would hold it. Warns, once for each place, if it does not fit.
  Number number(PublicValue value, Type type, Location where);
  NodeId constant(PublicValue value, Type type, Location where);
  NodeId constant(Lanes contents, Type type, Location where);
  NodeId convert(NodeId value, WordType type, Location where);
  /// `b` is kNoNode for an operation with one operand.
  NodeId apply(Op op, WordType type, NodeId a, NodeId b, Location where) { return graph_.add(op, type, {a, b}, where); }

  /// Conditions are 0 or 1; on words, one bit wide.
  NodeId compare(Op op, NodeId a, NodeId b, Location where);
  NodeId not_zero(NodeId value, Location where);
  NodeId invert(NodeId condition, Location where);
  NodeId both(NodeId a, NodeId b, Location where);
  NodeId either(NodeId a, NodeId b, Location where);
  /// Whether `index` is `position`; kNoNode if its type cannot hold that.
  NodeId is_position(NodeId index, uint64_t position, Location where);

  /// The value whose condition holds, or zero. At most one may hold.
  NodeId pick(std::span<const std::pair<NodeId, NodeId>> conditions_and_values, WordType type, Location where);
  NodeId select(NodeId condition, NodeId yes, NodeId no, Location where);

 private:
  bool words() const { return graph_.domain == Domain::Word; }
  NodeId condition(NodeId node);

  Graph& graph_;
  std::vector<Diagnostic>& warnings_;
  std::span<const WideLiteral> wide_literals_;
  std::set<uint32_t> warned_;
  NegativeConstants negative_constants_;
  /// Nodes known to hold 0 or 1, which need no test against zero.
  std::vector<bool> is_condition_;
};

}  // namespace t2
