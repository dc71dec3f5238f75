#include "compiler/units/modular/integer_units.hpp"

#include <map>

#include "compiler/ir/word/ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"
#include "compiler/support/primes.hpp"
#include "compiler/units/modular/comparisons.hpp"
#include "compiler/units/modular/polynomial.hpp"

namespace t2 {
namespace {

class IntegerUnits {
 public:
  IntegerUnits(const Graph& from, uint64_t modulus, bool optimises)
      : from_(from), to_(empty_like(from)), optimises_(optimises) {
    to_.modulus = modulus;
    if (has_comparisons(from)) ranges_ = analyse_ranges(from);
  }

  Graph run() {
    rewrite(from_, to_, [&](NodeId id, const Node& node) {
      where_ = node.where;
      if (is_comparison(node.op)) return comparison(node, {compared_difference(from_[id], ranges_), to_.modulus});
      return node.op == Op::Select ? select(node.args[0], node.args[1], node.args[2]) : copy_node(from_, node, to_);
    });
    return std::move(to_);
  }

 private:
  NodeId apply(Op op, NodeId a, NodeId b) { return to_.add(op, {}, {a, b}, where_); }
  NodeId constant(int64_t value) { return to_.add_constant(value, {}, where_); }
  NodeId select(NodeId condition, NodeId yes, NodeId no) {
    // The two halves of an exchange share their product.
    if (const auto opposite = changes_.find({condition, no, yes}); opposite != changes_.end())
      return apply(Op::Subtract, no, opposite->second);
    const NodeId change = apply(Op::Multiply, condition, apply(Op::Subtract, yes, no));
    if (optimises_) changes_.try_emplace({condition, yes, no}, change);
    return apply(Op::Add, no, change);
  }

  NodeId comparison(const Node& node, Residues differences) {
    check_comparable(from_, node, differences, to_.modulus);
    const auto [a, b, unused] = node.args;
    const NodeId difference = node.op == Op::Abs ? a : apply(Op::Subtract, a, b);
    if (node.op == Op::Equal) return fermat_is_zero(to_, difference, where_);

    NodeId negative = constant(0);
    for (int64_t point = differences.first; point < differences.first + static_cast<int64_t>(differences.count);
         ++point) {
      if (is_negative(to_residue(point, to_.modulus), to_.modulus))
        negative =
            apply(Op::Add, negative, fermat_is_zero(to_, apply(Op::Subtract, difference, constant(point)), where_));
    }
    if (node.op == Op::Less) return negative;
    const NodeId part = apply(Op::Multiply, negative, difference);
    if (node.op == Op::Min) return apply(Op::Add, b, part);
    return apply(Op::Subtract, a, node.op == Op::Max ? part : apply(Op::Add, part, part));
  }

  const Graph& from_;
  Graph to_;
  bool optimises_;
  std::vector<Interval> ranges_;
  /// The product `condition * (yes - no)` of each selection, keyed by the selection's operands.
  std::map<std::array<NodeId, 3>, NodeId> changes_;
  Location where_;
};

}  // namespace

Graph apply_integer_units(const Graph& graph, uint64_t modulus, bool optimises) {
  return IntegerUnits(graph, modulus, optimises).run();
}

}  // namespace t2
