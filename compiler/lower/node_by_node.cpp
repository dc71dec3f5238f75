// A rotation never needs a mask here: each input and constant is laid out over the whole window of lanes that its
// users read, repeated if the row is cyclic, so whatever wraps round the ring's row is never read.
#include <bit>

#include "compiler/circuit/ring_builder.hpp"
#include "compiler/lower/lower.hpp"

namespace t2 {
namespace {

struct Window {
  int64_t first = INT64_MAX;
  int64_t last = INT64_MIN;

  void cover(int64_t from, int64_t to) {
    first = std::min(first, from);
    last = std::max(last, to);
  }
};

class NodeLowering {
 public:
  explicit NodeLowering(const Graph& graph)
      : graph_(graph),
        ranges_(ranges_of_reals(graph)),
        builder_(graph, ranges_, Repeats::Kept),
        windows_(graph.size()),
        wires_(graph.size(), kNoWire) {
    for (const Tap& tap : graph.taps) windows_[tap.node].cover(tap.lane, tap.lane);
    for (const NodeId id : graph.timed) windows_[id].cover(0, 0);
    for (NodeId id = graph.size(); id-- > 0;) {
      const int64_t shift = graph[id].op == Op::Rotate ? steps(graph[id]) : 0;
      for (const NodeId operand : graph[id].operands())
        windows_[operand].cover(windows_[id].first + shift, windows_[id].last + shift);
    }
  }

  std::optional<Circuit> run(size_t longest_row) {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].operands().empty() && period(id) > longest_row) return std::nullopt;
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_.constant(id) != nullptr) continue;
      builder_.locate(graph_[id].where);
      wires_[id] = lower(id);
      builder_.holds(wires_[id], std::array{id});
    }
    std::vector<Reading> readings;
    for (const Tap& tap : graph_.taps) {
      const Row* constant = graph_.constant(tap.node);
      readings.push_back(constant != nullptr ? Reading{.constant = constant->at(tap.lane)}
                                             : Reading{wires_[tap.node], 0, static_cast<size_t>(tap.lane)});
    }
    return builder_.finish(std::move(readings));
  }

 private:
  /// On a cyclic row, the shorter way round, which keeps the windows narrow.
  int64_t steps(const Node& rotation) const {
    const int64_t left = wrap_lane(rotation.immediate, graph_.lanes);
    return 2 * left > graph_.lanes ? left - graph_.lanes : left;
  }

  size_t period(NodeId leaf) const {
    if (graph_.is_uniform(leaf, {})) return 1;
    const size_t needed = std::bit_ceil(static_cast<size_t>(windows_[leaf].last - windows_[leaf].first + 1));
    const auto lanes = static_cast<size_t>(graph_.lanes);
    return std::has_single_bit(lanes) ? std::min(lanes, needed) : needed;
  }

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

  Pattern<Number> constant(NodeId id, bool negated = false) const {
    const Row& row = *graph_.constant(id);
    return lay_out(id, [&](int64_t lane) { return negated ? -row.at(lane) : row.at(lane); });
  }

  WireId lower(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::Barrier) return builder_.barrier();
    if (node.op == Op::Input) {
      const SecretInput& input = graph_.input(node);
      return builder_.input(lay_out(id, [&](int64_t lane) {
        if (input.count == 0) return SecretSlot{input.first, input.bit};
        return lane >= 0 && lane < input.count ? SecretSlot{input.first + lane, input.bit} : SecretSlot{};
      }));
    }
    if (node.op == Op::Negate) return builder_.negate(wires_[node.args[0]]);
    if (node.op == Op::Rotate) return builder_.rotate(wires_[node.args[0]], steps(node));

    const WireId a = wires_[node.args[0]];
    const WireId b = wires_[node.args[1]];
    if (a != kNoWire && b != kNoWire) {
      if (node.op == Op::Multiply) return builder_.multiply(a, b);
      return node.op == Op::Add ? builder_.add(a, b) : builder_.subtract(a, b);
    }
    const WireId secret = a != kNoWire ? a : b;
    const NodeId plain = node.args.at(a != kNoWire ? 1 : 0);
    if (node.op == Op::Multiply) return builder_.multiply_plain(secret, constant(plain));
    if (node.op == Op::Add) return builder_.add_plain(secret, constant(plain));
    return a != kNoWire ? builder_.add_plain(a, constant(plain, true))
                        : builder_.add_plain(builder_.negate(b), constant(plain));
  }

  const Graph& graph_;
  std::vector<Interval> ranges_;
  RingBuilder builder_;
  std::vector<Window> windows_;
  /// kNoWire for a constant.
  std::vector<WireId> wires_;
};

}  // namespace

std::optional<Circuit> lower_node_by_node(const Graph& graph, size_t longest_row) {
  return NodeLowering(graph).run(longest_row);
}

}  // namespace t2
