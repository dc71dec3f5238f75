#include "compiler/ir/word/ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {

Graph spell_comparisons(const Graph& graph) {
  using Kind = RealFunction::Kind;
  const std::vector<Interval> ranges = analyse_ranges(graph);
  Graph to = empty_like(graph);
  rewrite(graph, to, [&](NodeId id, const Node& node) {
    const auto [a, b, c] = node.args;
    const auto apply = [&](Op op, NodeId left, NodeId right) { return to.add(op, {}, {left, right}, node.where); };
    const auto of_difference = [&](Kind kind, NodeId left, NodeId right) {
      return to.add_function({kind}, apply(Op::Subtract, left, right), node.where);
    };
    // Intervals would not see that the result is one of the operands.
    const auto in_range = [&](NodeId result) {
      to.narrow(result, {ranges[id]});
      return result;
    };
    switch (node.op) {
      case Op::Abs: return to.add_function({Kind::Abs}, a, node.where);
      case Op::Less: return of_difference(Kind::Step, b, a);
      case Op::Equal: return of_difference(Kind::IsZero, a, b);
      case Op::Max: return in_range(apply(Op::Add, b, of_difference(Kind::Relu, a, b)));
      case Op::Min: return in_range(apply(Op::Subtract, a, of_difference(Kind::Relu, a, b)));
      case Op::Select: return in_range(apply(Op::Add, c, apply(Op::Multiply, a, apply(Op::Subtract, b, c))));
      default: return copy_node(graph, node, to);
    }
  });
  return to;
}

}  // namespace t2
