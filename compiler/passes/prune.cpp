#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {

std::vector<bool> find_live(const Graph& graph) {
  std::vector<bool> live(graph.size());
  for (const Output& output : graph.outputs) live[output.node] = true;
  for (const NodeId id : graph.timed) live[id] = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!live[id]) continue;
    for (const NodeId operand : graph[id].operands()) live[operand] = true;
  }
  return live;
}

Graph prune(const Graph& graph) {
  const std::vector<bool> live = find_live(graph);
  Graph result = empty_like(graph);
  rewrite(graph, result,
          [&](NodeId id, const Node& node) { return live[id] ? copy_node(graph, node, result) : kNoNode; });
  return result;
}

}  // namespace t2
