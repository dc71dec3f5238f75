// Adds constants, conversions, conditions and selections to a word graph, for every front end.
#pragma once

#include <set>
#include <unordered_map>

#include "compiler/frontend/common/public_value.hpp"
#include "compiler/frontend/common/types.hpp"
#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// The range, as written, of each constant word that has a negative value. The graph keeps only the word's bits.
using NegativeConstants = std::unordered_map<NodeId, Interval>;

inline WordType word_type(Type type) { return {type.width, type.base == Base::EncSint || type.is_exact_word()}; }

class WordBuilder {
 public:
  WordBuilder(Graph& graph, std::vector<Diagnostic>& warnings, std::span<const WideLiteral> wide_literals = {})
      : graph_(graph), warnings_(warnings), wide_literals_(wide_literals) {}

  /// Only the first warning at each place is kept.
  void warn(const Diagnostic& warning);
  const NegativeConstants& negative_constants() const { return negative_constants_; }

  /// Returns the integer that a public value stands for beside an encrypted one.
  Integer exact(PublicValue value) const;
  /// Converts a public value for use as an encrypted `type`. Warns, once for each place, if it does not fit.
  Number number(PublicValue value, Type type, Location where);
  NodeId constant(PublicValue value, Type type, Location where);
  NodeId constant(Lanes contents, Type type, Location where);
  NodeId convert(NodeId value, WordType type, Location where);
  /// `b` is kNoNode for an operation with one operand.
  NodeId apply(Op op, WordType type, NodeId a, NodeId b, Location where) { return graph_.add(op, type, {a, b}, where); }
  NodeId function(const RealFunction& function, NodeId a, Location where) {
    return graph_.add_function(function, a, where);
  }
  /// That of a square root is one function, which is half as deep as the two.
  NodeId reciprocal(NodeId a, Location where);
  double real_constant(NodeId id) const { return std::get<double>(*graph_.uniform_constant(id)); }

  /// These five return a condition, which is 0 or 1. In a graph of words it is one bit wide.
  NodeId compare(Op op, NodeId a, NodeId b, Location where);
  NodeId not_zero(NodeId value, Location where);
  NodeId invert(NodeId condition, Location where);
  NodeId both(NodeId a, NodeId b, Location where);
  NodeId either(NodeId a, NodeId b, Location where);
  /// Returns the condition that `index` equals `position`, or kNoNode if the index's type cannot hold `position`.
  NodeId is_position(NodeId index, uint64_t position, Location where);

  /// Returns the value whose condition holds, or zero if none does. At most one condition may hold.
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
  /// For each node, whether it is known to hold 0 or 1, and so needs no test against zero.
  std::vector<bool> is_condition_;
};

}  // namespace t2
