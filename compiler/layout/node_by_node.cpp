#include "compiler/layout/lane_windows.hpp"
#include "compiler/layout/layout.hpp"
#include "compiler/layout/ring_builder.hpp"

namespace t2 {
namespace {

/// Where a rotation wraps round a window, slots mix lanes that the program never mixes. No assumption holds there.
std::vector<Narrowing> ranges_in_slots(const Graph& graph) {
  const bool has_seams = std::ranges::count(graph.nodes, Op::Rotate, &Node::op) > 0;
  const auto is_assumed = [](const auto& entry) { return entry.second.assumed_at.has_value(); };
  if (!has_seams || std::ranges::none_of(graph.narrowings, is_assumed) || LaneWindows(graph).holds_every_lane())
    return ranges_of_reals(graph);
  Graph unassuming = graph;
  unassuming.narrowings.clear();
  return ranges_of_reals(unassuming);
}

class NodeLowering {
 public:
  explicit NodeLowering(const Graph& graph)
      : graph_(graph),
        ranges_(ranges_in_slots(graph)),
        builder_(graph.modulus, graph.size_limit, ranges_, Repeats::Kept),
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
    for (const Output& output : graph_.outputs) {
      const Lanes* constant = graph_.constant(output.node);
      readings.push_back(constant != nullptr ? Reading{.constant = constant->at(output.lane)}
                                             : Reading{wires_[output.node], 0, static_cast<size_t>(output.lane)});
    }
    return builder_.finish(std::move(readings));
  }

 private:
  Pattern<Number> constant(NodeId id, bool negated = false) const {
    const Lanes& row = *graph_.constant(id);
    return windows_.lay_out(id, [&](int64_t lane) { return negated ? -row.at(lane) : row.at(lane); });
  }

  WireId lower(NodeId id) {
    const Node& node = graph_[id];
    const auto wire = [&](size_t operand) { return wires_[node.args.at(operand)]; };
    const auto is_public = [&](size_t operand) { return wire(operand) == kNoWire; };
    switch (node.op) {
      case Op::Barrier: return builder_.barrier();
      case Op::Input:
        return builder_.input(windows_.lay_out(id, [&](int64_t lane) { return secret_at(graph_.input(node), lane); }));
      case Op::Negate: return builder_.negate(wire(0));
      case Op::Rotate: return builder_.rotate(wire(0), windows_.steps(node));
      case Op::Add:
        if (is_public(0)) return builder_.add_plain(wire(1), constant(node.args[0]));
        return is_public(1) ? builder_.add_plain(wire(0), constant(node.args[1])) : builder_.add(wire(0), wire(1));
      case Op::Subtract:
        if (is_public(0)) return builder_.add_plain(builder_.negate(wire(1)), constant(node.args[0]));
        return is_public(1) ? builder_.add_plain(wire(0), constant(node.args[1], true))
                            : builder_.subtract(wire(0), wire(1));
      case Op::Multiply:
        if (is_public(0)) return builder_.multiply_plain(wire(1), constant(node.args[0]));
        return is_public(1) ? builder_.multiply_plain(wire(0), constant(node.args[1]))
                            : builder_.multiply(wire(0), wire(1));
      default: throw std::logic_error("a ring has no primitive for this operation");
    }
  }

  const Graph& graph_;
  std::vector<Narrowing> ranges_;
  RingBuilder builder_;
  LaneWindows windows_;
  /// The wire of each node, or kNoWire for a constant.
  std::vector<WireId> wires_;
};

}  // namespace

std::optional<Circuit> lower_node_by_node(const Graph& graph, size_t longest_row) {
  return NodeLowering(graph).run(longest_row);
}

}  // namespace t2
