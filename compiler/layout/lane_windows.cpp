#include "compiler/layout/lane_windows.hpp"

#include <bit>

namespace t2 {

SecretSlot secret_at(const SecretInput& input, int64_t lane) {
  if (input.count == 0) return {static_cast<int32_t>(input.first), input.bit};
  return lane >= 0 && lane < input.count ? SecretSlot{static_cast<int32_t>(input.first + lane), input.bit}
                                         : SecretSlot{};
}

LaneWindows::LaneWindows(const Graph& graph) : graph_(graph), windows_(graph.size()) {
  for (const Output& output : graph.outputs) windows_[output.node].cover(output.lane, output.lane);
  for (const NodeId id : graph.timed) windows_[id].cover(0, 0);
  for (NodeId id = graph.size(); id-- > 0;) {
    const int64_t shift = graph[id].op == Op::Rotate ? steps(graph[id]) : 0;
    for (const NodeId operand : graph[id].operands())
      windows_[operand].cover(windows_[id].first + shift, windows_[id].last + shift);
  }
}

int64_t LaneWindows::steps(const Node& rotation) const {
  const int64_t left = wrap_lane(rotation.immediate, graph_.lanes);
  return 2 * left > graph_.lanes ? left - graph_.lanes : left;
}

size_t LaneWindows::period(NodeId leaf) const {
  if (graph_.is_uniform(leaf, {})) return 1;
  const size_t needed = std::bit_ceil(static_cast<size_t>(windows_[leaf].last - windows_[leaf].first + 1));
  const auto lanes = static_cast<size_t>(graph_.lanes);
  return std::has_single_bit(lanes) ? std::min(lanes, needed) : needed;
}

bool LaneWindows::holds_every_lane() const {
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (graph_[id].operands().empty() && !graph_.is_uniform(id, {}) && std::cmp_not_equal(period(id), graph_.lanes))
      return false;
  }
  return true;
}

size_t LaneWindows::longest_period() const {
  size_t longest = 1;
  for (NodeId id = 0; id < graph_.size(); ++id) {
    if (graph_[id].operands().empty()) longest = std::max(longest, period(id));
  }
  return longest;
}

}  // namespace t2
