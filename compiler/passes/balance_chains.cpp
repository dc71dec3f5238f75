// A step that uses the previous result once is a map x -> a x + b. Such maps compose, in any grouping.
#include <bit>

#include "compiler/ir/word/interpreter.hpp"
#include "compiler/ir/word/rewriter.hpp"
#include "compiler/passes/passes.hpp"

namespace t2 {
namespace {

class ChainBalancer {
 public:
  explicit ChainBalancer(const Graph& from) : from_(from), to_(empty_like(from)), links_(from.size(), kNoLink) {
    const std::vector<uint32_t> uses = from.count_uses();
    std::vector<uint32_t> depths;
    is_inner_.resize(from.size());
    for (NodeId id = 0; id < from.size(); ++id) {
      const Node& node = from[id];
      depths.push_back(from.depth(id, depths));
      const bool is_step = node.op == Op::Add || node.op == Op::Subtract || node.op == Op::Negate ||
                           node.op == Op::Multiply || node.op == Op::Select;
      if (!is_step || (node.op == Op::Multiply && node.args[0] == node.args[1])) continue;
      const auto rank = [&](NodeId operand) { return std::pair(from.constant(operand) == nullptr, depths[operand]); };
      const auto deepest = std::ranges::max_element(node.operands(), {}, rank);
      links_[id] = static_cast<uint8_t>(deepest - node.operands().begin());
      is_inner_[*deepest] = uses[*deepest] == 1 && links_[*deepest] != kNoLink && !from.is_assumed(*deepest);
    }
  }

  Graph run() {
    rewrite(from_, to_, [&](NodeId id, const Node& node) {
      where_ = node.where;
      const NodeId copy = measured(copy_node(from_, node, to_));
      copies_.push_back(copy);
      if (links_[id] == kNoLink || is_inner_[id]) return copy;
      const NodeId tree = as_tree(id);
      return tree != kNoNode && depths_[tree] < depths_[copy] ? tree : copy;
    });
    return prune(to_);
  }

 private:
  static constexpr uint8_t kNoLink = 3;

  /// The map x -> factor * x + offset, where kNoNode stands for zero. The start of a chain has only an offset.
  struct Step {
    NodeId factor = kNoNode;
    NodeId offset = kNoNode;
  };

  NodeId measured(NodeId id) {
    depths_.push_back(to_.depth(id, depths_));
    return id;
  }
  NodeId constant(int64_t value) { return measured(to_.add_constant(value, {}, where_)); }
  NodeId apply(Op op, NodeId a, NodeId b) {
    if (a == kNoNode || b == kNoNode) return op == Op::Add ? std::min(a, b) : kNoNode;
    const Node node{.op = op, .args = {a, b, kNoNode}, .where = where_};
    const std::vector constants = {to_.constant(a), to_.constant(b)};
    const bool is_public = constants[0] != nullptr && constants[1] != nullptr;
    return measured(is_public ? to_.add_constant(evaluate(to_, node, constants), {}, where_) : to_.add(node));
  }

  Step step_of(const Node& node, size_t link) {
    const auto [a, b, c] = node.args;
    const NodeId other = link == 0 ? b : a;
    switch (node.op) {
      case Op::Add: return {constant(1), other};
      case Op::Subtract:
        return link == 0 ? Step{constant(1), apply(Op::Multiply, b, constant(-1))} : Step{constant(-1), a};
      case Op::Negate: return {constant(-1)};
      case Op::Multiply: return {other};
      case Op::Select: {
        if (link == 0) return {apply(Op::Subtract, b, c), c};
        const NodeId unless = apply(Op::Subtract, constant(1), a);
        return link == 1 ? Step{a, apply(Op::Multiply, unless, c)} : Step{unless, apply(Op::Multiply, a, b)};
      }
      default: throw std::logic_error("this operation is no step of a chain");
    }
  }

  Step compose(Step first, Step second) {
    return {apply(Op::Multiply, second.factor, first.factor),
            apply(Op::Add, apply(Op::Multiply, second.factor, first.offset), second.offset)};
  }

  /// Rebuilds the chain that ends at `last` as a tree. Returns kNoNode if the chain is too shallow to gain from that.
  NodeId as_tree(NodeId last) {
    std::vector<NodeId> chain = {last};
    while (is_inner_[from_[chain.back()].args.at(links_[chain.back()])])
      chain.push_back(from_[chain.back()].args.at(links_[chain.back()]));
    std::ranges::reverse(chain);
    const NodeId start = to_[copies_[chain[0]]].args.at(links_[chain[0]]);
    if (depths_[copies_[last]] < depths_[start] + 2) return kNoNode;

    std::vector<Step> steps = {{kNoNode, start}};
    for (const NodeId id : chain) {
      const Step step = step_of(Node(to_[copies_[id]]), links_[id]);
      if (to_.constant(step.factor) != nullptr) {
        steps.back() = compose(steps.back(), step);
      } else {
        steps.push_back(step);
      }
    }
    return composed(steps).offset;
  }

  /// Composes the steps in two parts. The later part's length is a power of two, so that equal factors become squares.
  Step composed(std::span<const Step> steps) {
    if (steps.size() == 1) return steps[0];
    const size_t later = std::bit_floor(steps.size() - 1);
    const Step first = composed(steps.first(steps.size() - later));
    return compose(first, composed(steps.last(later)));
  }

  const Graph& from_;
  Graph to_;
  /// For each step, the position of the operand that is the previous result.
  std::vector<uint8_t> links_;
  /// For each node, whether it is a step that only the next step uses.
  std::vector<bool> is_inner_;
  std::vector<NodeId> copies_;
  /// The depth of each node of `to_`.
  std::vector<uint32_t> depths_;
  Location where_;
};

}  // namespace

Graph balance_chains(const Graph& graph) { return ChainBalancer(graph).run(); }

}  // namespace t2
