#include "compiler/layout/running_sums.hpp"

namespace t2 {
namespace {

/// Shorter chains are cheaper with their terms repeated.
constexpr uint32_t kShortestChain = 8;

}  // namespace

bool may_have_running_sums(const Graph& graph) {
  const std::vector<uint32_t> uses = graph.count_uses();
  std::vector<uint32_t> shared_sums(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op != Op::Add && node.op != Op::Subtract) continue;
    shared_sums[id] = std::max(shared_sums[node.args[0]], shared_sums[node.args[1]]) + (uses[id] > 1 ? 1 : 0);
    if (shared_sums[id] + 2 >= kShortestChain) return true;
  }
  return false;
}

std::unordered_map<NodeId, NodeId> find_running_sums(const Terms& terms) {
  const Graph& graph = terms.graph();
  const std::vector<uint32_t> uses = graph.count_uses();
  std::vector<NodeId> previous(graph.size(), kNoNode);
  std::vector<uint32_t> lengths(graph.size(), 1);
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (terms.role(id) != Role::Sum) continue;
    for (const auto [weight, node] : terms.sum(id).terms) {
      if (weight != 1 || uses[node] < 2 || lengths[node] < lengths[id]) continue;
      previous[id] = node;
      lengths[id] = lengths[node] + 1;
    }
  }

  // Several sums may build on one. The longest chain takes it.
  std::vector<NodeId> ends;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (lengths[id] >= kShortestChain) ends.push_back(id);
  }
  std::ranges::stable_sort(ends, std::greater(), [&](NodeId id) { return lengths[id]; });
  std::vector<bool> is_taken(graph.size());
  std::unordered_map<NodeId, NodeId> links;
  for (const NodeId end : ends) {
    std::vector<NodeId> chain;
    for (NodeId id = end; id != kNoNode && !is_taken[id]; id = previous[id]) {
      is_taken[id] = true;
      chain.push_back(id);
    }
    for (size_t i = 1; i < chain.size() && chain.size() >= kShortestChain; ++i) links[chain[i - 1]] = chain[i];
  }
  return links;
}

}  // namespace t2
