// A rotation never needs a mask: each input and constant is laid out over the whole window of lanes that its users
// read, repeated if the lanes are cyclic, so whatever wraps round the row of slots is never read.
#pragma once

#include "compiler/ir/circuit/circuit.hpp"
#include "compiler/ir/word/graph.hpp"

namespace t2 {

SecretSlot secret_at(const SecretInput& input, int64_t lane);

class LaneWindows {
 public:
  explicit LaneWindows(const Graph& graph);

  /// Returns a rotation's steps. Cyclic lanes go the shorter way round, which keeps the windows narrow.
  int64_t steps(const Node& rotation) const;
  /// Returns how many slots a row needs.
  size_t longest_period() const;

  /// Whether each leaf's slots repeat all the cyclic lanes, so that every slot holds some lane of its node.
  bool holds_every_lane() const;

  template <typename AtLane>
  auto lay_out(NodeId leaf, AtLane at_lane) const {
    Pattern<decltype(at_lane(0))> pattern;
    pattern.slots.resize(period(leaf));
    const int64_t length = std::ssize(pattern.slots);
    for (int64_t lane = windows_[leaf].first; lane < windows_[leaf].first + length; ++lane) {
      pattern.slots[static_cast<size_t>(wrap_lane(lane, length))] = at_lane(wrap_lane(lane, graph_.lanes));
    }
    return pattern;
  }

 private:
  struct Window {
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;

    void cover(int64_t from, int64_t to) {
      first = std::min(first, from);
      last = std::max(last, to);
    }
  };

  size_t period(NodeId leaf) const;

  const Graph& graph_;
  std::vector<Window> windows_;
};

}  // namespace t2
