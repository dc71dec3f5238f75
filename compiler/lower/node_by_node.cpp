#include "compiler/circuit/ring_builder.hpp"
#include "compiler/lower/lane_windows.hpp"
#include "compiler/lower/lower.hpp"

namespace t2 {
namespace {

class NodeLowering {
 public:
  explicit NodeLowering(const Graph& graph)
      : graph_(graph),
        ranges_(ranges_of_reals(graph)),
        builder_(graph, ranges_, Repeats::Kept),
        windows_(graph),
        wires_(graph.size(), kNoWire) {}

  std::optional<Circuit> run(size_t longest_row) {
    if (windows_.longest_period() > longest_row) return std::nullopt;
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
  Pattern<Number> constant(NodeId id, bool negated = false) const {
    const Row& row = *graph_.constant(id);
    return windows_.lay_out(id, [&](int64_t lane) { return negated ? -row.at(lane) : row.at(lane); });
  }

  WireId lower(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::Barrier) return builder_.barrier();
    if (node.op == Op::Input) {
      const SecretInput& input = graph_.input(node);
      return builder_.input(windows_.lay_out(id, [&](int64_t lane) { return secret_at(input, lane); }));
    }
    if (node.op == Op::Negate) return builder_.negate(wires_[node.args[0]]);
    if (node.op == Op::Rotate) return builder_.rotate(wires_[node.args[0]], windows_.steps(node));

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
  LaneWindows windows_;
  /// kNoWire for a constant.
  std::vector<WireId> wires_;
};

}  // namespace

std::optional<Circuit> lower_node_by_node(const Graph& graph, size_t longest_row) {
  return NodeLowering(graph).run(longest_row);
}

}  // namespace t2
