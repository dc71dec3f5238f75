#include "compiler/idioms/picks.hpp"

namespace t2 {
namespace {

/// A digit of this many bits fits one table.
constexpr int kDigitBits = 4;
constexpr size_t kDigitValues = size_t{1} << kDigitBits;
constexpr size_t kShortestSplitArray = 4 * kDigitValues;

bool joins_choices(const Node& node) {
  return (node.op == Op::Add || node.op == Op::Xor) && node.immediate == kOneOperandIsZero;
}

}  // namespace

Picks::Picks(const Graph& from, Algebra& to, bool splits_indices)
    : from_(from), to_(to), splits_indices_(splits_indices), is_root_(from.size()) {
  for (NodeId id = 0; id < from.size(); ++id) {
    if (!joins_choices(from[id])) continue;
    is_root_[id] = true;
    for (const NodeId operand : from[id].operands()) is_root_[operand] = false;
  }
}

NodeId Picks::collect(NodeId old, Choices& choices) const {
  const Node& node = from_[old];
  if (joins_choices(node)) {
    const NodeId index = collect(node.args[0], choices);
    return collect(node.args[1], choices) == index ? index : kNoNode;
  }
  if (node.op != Op::Select) return kNoNode;
  const Node& test = from_[node.args[0]];
  const auto position = static_cast<int>(choices.size());
  choices.emplace_back(to_.renamed(node.args[0]), to_.renamed(node.args[1]));
  const bool tests_position = test.op == Op::Equal && test.immediate == kTestsAnIndex &&
                              equals(*from_.uniform_constant(test.args[1]), position);
  return tests_position ? test.args[0] : kNoNode;
}

NodeId Picks::through_selection(NodeId index, const std::vector<NodeId>& table, const Select& select) {
  if (to_.is_truth(index)) return select(to_.narrowed(index), table[1], table[0]);
  const std::map<NodeId, NodeId>& known = looked_up_[table];
  const auto at = [&](NodeId arm) {
    if (const Number* position = to_.graph().uniform_constant(arm)) {
      const Integer& number = integer_of(*position);
      return number >= 0 && number < table.size() ? table[number.get_ui()] : to_.constant(0, to_[table[0]].type);
    }
    const auto found = known.find(arm);
    return found != known.end() ? found->second : kNoNode;
  };
  const Node node = to_[index];
  if (node.op != Op::Select || !to_.is_narrow_truth(node.args[0])) return kNoNode;
  const NodeId yes = at(node.args[1]);
  const NodeId no = at(node.args[2]);
  return yes != kNoNode && no != kNoNode ? select(node.args[0], yes, no) : kNoNode;
}

NodeId Picks::pick(NodeId index, std::span<const NodeId> values, int64_t first) {
  if (values.size() == 1) {
    const NodeId is_chosen = to_.equal(index, to_.constant(first, to_[index].type));
    return to_.selection(is_chosen, values[0], to_.constant(0, to_[values[0]].type));
  }
  const size_t half = values.size() / 2;
  const NodeId left = pick(index, values.first(half), first);
  return to_.one_of(left, pick(index, values.subspan(half), first + static_cast<int64_t>(half)));
}

NodeId Picks::digit_by_digit(NodeId index, std::vector<NodeId> table) {
  // Positions are a word's bits read unsigned. An exact word has no top bit, so it keeps its sign.
  const Op shift = to_[index].type == kExactWord ? Op::ShiftRightArithmetic : Op::ShiftRight;
  while (table.size() > kDigitValues) {
    const NodeId digit = to_.converted(index, {kDigitBits});
    std::vector<NodeId> chosen;
    for (size_t first = 0; first < table.size(); first += kDigitValues)
      chosen.push_back(pick(digit, std::span(table).subspan(first, std::min(kDigitValues, table.size() - first)), 0));
    table = std::move(chosen);
    index = to_.apply(shift, index, to_.constant(kDigitBits, {64}));
  }
  return pick(index, table, 0);
}

NodeId Picks::read(NodeId old, NodeId copy, const Select& select) {
  Choices choices;
  if (const NodeId index = collect(old, choices); index != kNoNode) {
    std::vector<NodeId> table(choices.size());
    std::ranges::transform(choices, table.begin(), &Choices::value_type::second);
    const bool is_computed = from_[index].op != Op::Input;
    const NodeId selected = is_computed ? through_selection(to_.renamed(index), table, select) : kNoNode;
    if (selected != kNoNode) {
      copy = selected;
    } else if (splits_indices_ && table.size() >= kShortestSplitArray && !to_.is_constant(copy)) {
      copy = digit_by_digit(to_.renamed(index), table);
    }
    if (is_computed) looked_up_[table][to_.renamed(index)] = copy;
  }
  std::ranges::sort(choices);
  choices_[copy] = std::move(choices);
  return copy;
}

NodeId Picks::resolved(NodeId formula, NodeId condition, NodeId element, int steps) {
  if (const auto pick = choices_.find(formula); pick != choices_.end())
    return std::ranges::binary_search(pick->second, std::pair(condition, element)) ? element : formula;
  Node node = to_[formula];
  if (steps == 0 || choices_.empty() || node.op == Op::Rotate || node.op == Op::SumLanes) return formula;
  for (size_t i = 0; i < node.operands().size(); ++i) {
    const NodeId operand = resolved(node.args.at(i), condition, element, steps - 1);
    if (operand == node.args.at(i)) continue;
    node.args.at(i) = operand;
    return to_.copy(node);
  }
  return formula;
}

}  // namespace t2
