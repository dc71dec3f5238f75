// Builds one graph from another, node by node.
#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns a graph with no nodes, and with the domain, modulus, lanes, functions, size limit and secret ranges of
/// `graph`.
inline Graph empty_like(const Graph& graph) {
  Graph result;
  result.domain = graph.domain;
  result.modulus = graph.modulus;
  result.lanes = graph.lanes;
  result.functions = graph.functions;
  result.size_limit = graph.size_limit;
  result.secret_ranges = graph.secret_ranges;
  result.declared_ranges = graph.declared_ranges;
  return result;
}

/// Adds `node` to `to`, with the input or constant that it names in `from`.
inline NodeId copy_node(const Graph& from, const Node& node, Graph& to) {
  if (node.op == Op::Input) return to.add_input(from.input(node), node.type, node.where);
  if (node.op == Op::Constant) {
    return to.add_constant(from.constants[static_cast<size_t>(node.immediate)], node.type, node.where);
  }
  return to.add(node);
}

/// Returns the node with each operand replaced by `rename(operand)`, from first to last.
template <typename Rename>
Node with_operands(Node node, Rename rename) {
  for (NodeId& operand : node.args) {
    if (operand != kNoNode) operand = rename(operand);
  }
  return node;
}

/// Calls `replace(id, node)` in order, with the node's operands already renamed into `to`, and moves the outputs, the
/// narrowings and the timed work to the nodes that it returns.
template <typename Replace>
void rewrite(const Graph& from, Graph& to, Replace replace) {
  std::vector<NodeId> renamed(from.size());
  for (NodeId id = 0; id < from.size(); ++id)
    renamed[id] = replace(id, with_operands(from[id], [&](NodeId operand) { return renamed[operand]; }));
  for (const Output& output : from.outputs) to.outputs.push_back({renamed[output.node], output.lane});
  for (const auto& [id, narrowing] : from.narrowings) {
    if (renamed[id] != kNoNode) to.narrow(renamed[id], narrowing);
  }
  for (const NodeId id : from.timed) to.timed.push_back(renamed[id]);
}

}  // namespace t2
