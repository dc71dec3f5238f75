#include "compiler/units/bridge/words_as_integers.hpp"

#include "compiler/ir/word/exact_ranges.hpp"
#include "compiler/ir/word/rewriter.hpp"

namespace t2 {
namespace {

bool needs_bits(const Graph& words, const Node& node) {
  switch (node.op) {
    case Op::Input:
    case Op::Constant:
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::Negate:
    case Op::Not:
    case Op::Convert:
    case Op::Rotate:
    case Op::SumLanes: return false;
    case Op::ShiftLeft: {
      const Number* count = words.uniform_constant(node.args[1]);
      return count == nullptr || integer_of(*count) >= node.type.width;
    }
    default: return true;
  }
}

/// Either reading of a constant is congruent to it. The signed one is never the larger.
Lanes signed_lanes(Lanes contents, uint32_t width) {
  contents.fill = signed_view(integer_of(contents.fill), {width, true});
  for (auto& [lane, value] : contents.listed) value = signed_view(integer_of(value), {width, true});
  return contents;
}

}  // namespace

std::optional<Graph> words_as_integers(const Graph& words) {
  if (std::ranges::any_of(words.nodes, [&](const Node& node) { return needs_bits(words, node); })) return std::nullopt;
  Graph result = empty_like(words);
  result.domain = Domain::Integer;
  std::vector<std::pair<NodeId, WordType>> widened;
  rewrite(words, result, [&](NodeId id, Node node) {
    const WordType type = std::exchange(node.type, {});
    const auto literal = [&](Integer value) { return result.add_constant(Lanes{std::move(value)}, {}, node.where); };
    const NodeId first = node.args[0];
    switch (node.op) {
      case Op::Constant: return result.add_constant(signed_lanes(*words.constant(id), type.width), {}, node.where);
      case Op::Not: return result.add(Op::Subtract, {}, {literal(-1), first}, node.where);
      case Op::ShiftLeft: {
        const auto count = static_cast<uint32_t>(integer_of(*words.uniform_constant(words[id].args[1])).get_ui());
        return result.add(Op::Multiply, {}, {first, literal(power_of_two(count))}, node.where);
      }
      case Op::Convert:
        if (const WordType from = words[words[id].args[0]].type; from.width < type.width)
          widened.emplace_back(first, from);
        return first;
      default: return copy_node(words, node, result);
    }
  });
  // A word that may have wrapped is congruent to its integer only within its own width.
  const std::vector<ExactRange> ranges = exact_ranges(result);
  const auto may_wrap = [&](const auto& word) { return !ranges[word.first].within(values_of(word.second)); };
  return std::ranges::any_of(widened, may_wrap) ? std::nullopt : std::optional(std::move(result));
}

}  // namespace t2
