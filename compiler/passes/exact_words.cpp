#include "compiler/passes/exact_words.hpp"

#include <fmt/core.h>

#include "compiler/ir/word/exact_ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"

namespace t2 {
namespace {

/// A negative count of this many bits reads as more than any width, and so still shifts everything out.
constexpr uint32_t kBitsOfANegativeCount = 15;

bool is_addition(Op op) { return op == Op::Add || op == Op::Subtract || op == Op::Negate; }

class WordSizer {
 public:
  WordSizer(const Graph& from, const Limit& limit) : from_(from), to_(empty_like(from)), ranges_(exact_ranges(from)) {
    for (NodeId id = 0; id < from.size(); ++id) {
      types_.push_back(is_exact(id) ? ranges_[id].least_word() : from[id].type);
      if (is_exact(id) && types_[id].width > std::min<uint64_t>(limit.most, kExactWidth - 1)) refuse(id, limit);
    }
    // The inner sums of a long sum take its type, so that the units add all its terms at once.
    const std::vector<uint32_t> uses = from.count_uses();
    for (NodeId id = from.size(); id-- > 0;) {
      for (const NodeId operand : from[id].operands()) {
        const bool is_inner = is_addition(from[id].op) && is_addition(from[operand].op) && uses[operand] == 1;
        if (is_inner && is_exact(id)) types_[operand] = types_[id];
      }
    }
  }

  Graph run(std::span<const size_t> groups) {
    rewrite(from_, to_, [&](NodeId id, const Node& node) { return sized(id, node); });
    size_t first = 0;
    for (const size_t count : groups) {
      ExactRange range{0, 0};
      for (size_t i = first; i < first + count; ++i) range = hull(range, ranges_[from_.outputs[i].node]);
      for (size_t i = first; i < first + count; ++i) {
        NodeId& node = to_.outputs[i].node;
        if (is_exact(from_.outputs[i].node)) node = converted(node, range.least_word(), to_[node].where);
      }
      first += count;
    }
    return std::move(to_);
  }

 private:
  bool is_exact(NodeId id) const { return from_[id].type == kExactWord; }

  [[noreturn]] void refuse(NodeId id, const Limit& limit) const {
    const Node& node = from_[id];
    if (node.op == Op::CircularShiftLeft || node.op == Op::CircularShiftRight || node.op == Op::ShiftRight) {
      throw CompileError(node.where,
                         fmt::format("{} depends on a word's width, and under -w exact an EncInt has none",
                                     node.op == Op::ShiftRight ? "'>>>' of a negative value" : "a rotation of bits"),
                         "cast it first, as in (EncUint<32>) x", Failure::Unsupported);
    }
    const uint32_t width = types_[id].width;
    throw CompileError(
        node.where,
        fmt::format("by the inputs' ranges this value needs {} bits, and -w exact allows {}",
                    width < kExactWidth ? std::to_string(width) : fmt::format("over {}", kExactWidth - 1),
                    std::min<uint64_t>(limit.most, kExactWidth - 1)),
        fmt::format("narrow the inputs' ranges{}, or let it wrap in an EncUint<W>",
                    width < kExactWidth ? fmt::format(", pass --limit width={}", width) : ""),
        Failure::Infeasible);
  }

  NodeId converted(NodeId id, WordType type, Location where) {
    if (to_[id].type == type) return id;
    const auto [known, is_new] = conversions_.try_emplace({id, type.width, type.is_signed});
    if (is_new) known->second = to_.add(Op::Convert, type, {id}, where);
    return known->second;
  }

  /// Returns the type in which an operation that reads its operands' order or sign gives the exact result.
  WordType holding_all(NodeId id, size_t operands) const {
    ExactRange range = is_exact(id) ? ranges_[id] : ranges_[from_[id].args[0]];
    for (const NodeId operand : from_[id].operands().first(operands)) range = hull(range, ranges_[operand]);
    return range.least_word();
  }

  NodeId sized(NodeId id, Node node) {
    const Node& old = from_[id];
    const bool reads_exact = !old.operands().empty() && is_exact(old.args[0]);
    const bool compares = node.op == Op::Equal || node.op == Op::Less;
    if (!is_exact(id) && !(compares && reads_exact)) {
      if (node.op == Op::ShiftLeft || node.op == Op::ShiftRight || node.op == Op::ShiftRightArithmetic)
        keep_count(old, node);
      return copy_node(from_, node, to_);
    }
    node.type = types_[id];
    if (node.operands().empty() || node.op == Op::Convert) return copy_node(from_, node, to_);

    // The low bits of a sum, a product or a bitwise result depend only on the low bits of its operands.
    WordType working = types_[id];
    std::span<NodeId> operands = std::span(node.args).first(node.operands().size());
    switch (node.op) {
      case Op::Select: operands = operands.subspan(1); break;
      case Op::ShiftLeft:
      case Op::ShiftRight:
      case Op::ShiftRightArithmetic:
        keep_count(old, node);
        operands = operands.first(1);
        if (node.op == Op::ShiftLeft) break;
        working = holding_all(id, 1);
        if (!working.is_signed) node.op = Op::ShiftRight;
        break;
      case Op::Divide:
      case Op::Remainder:
      case Op::Equal:
      case Op::Less:
      case Op::Min:
      case Op::Max:
      case Op::Abs: working = holding_all(id, operands.size()); break;
      default: break;
    }
    for (NodeId& operand : operands) operand = converted(operand, working, node.where);
    if (!compares) node.type = working;
    return converted(to_.add(node), types_[id], node.where);
  }

  void keep_count(const Node& old, Node& shift) {
    const WordType type = to_[shift.args[1]].type;
    if (is_exact(old.args[1]) && type.is_signed)
      shift.args[1] = converted(shift.args[1], {std::max(type.width, kBitsOfANegativeCount), true}, shift.where);
  }

  const Graph& from_;
  Graph to_;
  std::vector<ExactRange> ranges_;
  std::vector<WordType> types_;
  std::map<std::tuple<NodeId, uint32_t, bool>, NodeId> conversions_;
};

}  // namespace

Graph weigh_wide_conditions(const Graph& graph) {
  const std::vector<ExactRange> ranges = exact_ranges(graph);
  Graph result = empty_like(graph);
  rewrite(graph, result, [&](NodeId id, const Node& node) {
    const auto [condition, yes, no] = node.args;
    if (node.op != Op::Select || result[condition].type != kExactWord || ranges[graph[id].args[0]].within({0, 1}))
      return copy_node(graph, node, result);
    const NodeId weight =
        node.type == kExactWord ? condition : result.add(Op::Convert, node.type, {condition}, node.where);
    const NodeId gap = result.add(Op::Subtract, node.type, {yes, no}, node.where);
    return result.add(Op::Add, node.type, {no, result.add(Op::Multiply, node.type, {weight, gap}, node.where)},
                      node.where);
  });
  return result;
}

Graph size_exact_words(const Graph& graph, std::span<const size_t> groups, const Limit& limit) {
  return WordSizer(graph, limit).run(groups);
}

}  // namespace t2
