#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {
namespace {

class LaneSeparator {
 public:
  explicit LaneSeparator(const Graph& from)
      : from_(from), to_(empty_like(from)), uniform_(from.size()), lanes_(from.size()) {
    to_.lanes = 0;
  }

  Graph run() {
    for (NodeId id = 0; id < from_.size(); ++id) uniform_[id] = from_.is_uniform(id, uniform_);
    for (const Output& output : from_.outputs) entry(output.node, output.lane);
    for (const NodeId id : from_.timed) entry(id, 0);
    for (NodeId id = from_.size(); id-- > 0;) demand_operands(id);

    for (NodeId id = 0; id < from_.size(); ++id) {
      for (auto& [lane, node] : lanes_[id]) node = build(id, lane);
    }
    for (const auto& [id, narrowing] : from_.narrowings) {
      for (const auto& [lane, node] : lanes_[id]) to_.narrow(node, narrowing);
    }
    for (const Output& output : from_.outputs) to_.outputs.push_back({entry(output.node, output.lane), 0});
    for (const NodeId id : from_.timed) to_.timed.push_back(entry(id, 0));
    return std::move(to_);
  }

 private:
  /// Returns the entry for one lane's new node, and thereby marks the lane as needed.
  NodeId& entry(NodeId id, int64_t lane) { return lanes_[id][uniform_[id] ? 0 : wrap_lane(lane, from_.lanes)]; }

  void demand_operands(NodeId id) {
    const Node& node = from_[id];
    from_.size_limit.enforce(demanded_ += lanes_[id].size(), node.where,
                             "the program, with each lane computed separately,");
    for (const auto& [lane, unused] : lanes_[id]) {
      for (const NodeId operand : node.operands()) entry(operand, lane + (node.op == Op::Rotate ? node.immediate : 0));
      for (int64_t i = 0; node.op == Op::SumLanes && i < from_.lanes; ++i) entry(node.args[0], i);
    }
  }

  NodeId build(NodeId id, int64_t lane) {
    const Node& node = from_[id];
    switch (node.op) {
      case Op::Constant: return to_.add_constant(Lanes{from_.constant(id)->at(lane)}, node.type, node.where);
      case Op::Input: {
        SecretInput input = from_.input(node);
        if (input.count > 0 && (lane < 0 || lane >= input.count)) return to_.add_constant(0, node.type, node.where);
        input.first += static_cast<uint32_t>(lane);
        input.count = 0;
        return to_.add_input(input, node.type, node.where);
      }
      case Op::Rotate: return entry(node.args[0], lane + node.immediate);
      case Op::SumLanes: return sum(node, 0, from_.lanes);
      default: return to_.add(with_operands(node, [&](NodeId operand) { return entry(operand, lane); }));
    }
  }

  NodeId sum(const Node& node, int64_t first, int64_t count) {
    if (count == 1) return entry(node.args[0], first);
    return to_.add(Op::Add, node.type, {sum(node, first, count / 2), sum(node, first + count / 2, count - count / 2)},
                   node.where);
  }

  const Graph& from_;
  Graph to_;
  std::vector<bool> uniform_;
  std::vector<std::map<int64_t, NodeId>> lanes_;
  uint64_t demanded_ = 0;
};

}  // namespace

Graph separate_lanes(const Graph& graph) { return LaneSeparator(graph).run(); }

}  // namespace t2
