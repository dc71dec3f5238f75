#include <bit>

#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {

Graph expand_lane_sums(const Graph& graph) {
  Graph result = empty_like(graph);
  rewrite(graph, result, [&](NodeId, const Node& node) {
    if (node.op != Op::SumLanes) return copy_node(graph, node, result);
    const auto plus_rotated = [&](NodeId kept, NodeId moved, int64_t steps) {
      return result.add(Op::Add, node.type, {kept, result.add(Op::Rotate, node.type, {moved}, node.where, steps)},
                        node.where);
    };
    // `sum` adds up `count` consecutive lanes. Each bit of `lanes` doubles the count, and a set bit adds one more.
    const auto lanes = static_cast<uint64_t>(graph.lanes);
    NodeId sum = node.args[0];
    int64_t count = 1;
    for (uint64_t bit = std::bit_floor(lanes) / 2; bit > 0; bit /= 2) {
      sum = plus_rotated(sum, sum, count);
      count *= 2;
      if ((lanes & bit) != 0) {
        sum = plus_rotated(node.args[0], sum, 1);
        ++count;
      }
    }
    return sum;
  });
  return result;
}

}  // namespace t2
