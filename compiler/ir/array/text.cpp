#include "compiler/ir/array/text.hpp"

#include "compiler/support/listing.hpp"

namespace t2 {
namespace {

std::string text_of(const Varying& value) {
  if (value.is_constant()) return fmt::format("{}", value.number(value.at.constant));
  std::vector<std::string> parts;
  parts.reserve(value.at.strides.size() + 1);
  for (const auto& [loop, stride] : value.at.strides)
    parts.push_back(stride == 1 ? fmt::format("i{}", loop.id) : fmt::format("{} i{}", stride, loop.id));
  if (value.at.constant != 0) parts.push_back(std::to_string(value.at.constant));
  const std::string sum = fmt::format("{}", fmt::join(parts, " + "));
  return value.table ? fmt::format("table[{}]", sum) : sum;
}

std::string text_of(const ArrayTerm& term) {
  std::vector<std::string> factors;
  if (term.scale != 1 || term.weights.size() + term.reads.size() == 0) factors.push_back(fmt::format("{}", term.scale));
  for (const Varying& weight : term.weights) factors.push_back(text_of(weight));
  for (const Read& read : term.reads) factors.push_back(fmt::format("%{}[{}]", read.node, text_of(read.position)));
  std::string text = fmt::format("  [{}] += {}", text_of(term.result), fmt::join(factors, " * "));
  for (const Loop& loop : term.loops)
    text += fmt::format("{} i{} < {}", &loop == term.loops.data() ? " for" : ",", loop.id, loop.length);
  for (const Varying& guard : term.guards) text += " if " + text_of(guard);
  return text;
}

}  // namespace

std::string text_of(const ArrayGraph& graph, const Source& source) {
  Listing listing(source);
  for (ArrayId id = 0; id < graph.size(); ++id) {
    const ArrayNode& node = graph[id];
    static constexpr std::array kKinds = {"input", "linear", "product"};
    std::string step = fmt::format("{} of {}", kKinds.at(static_cast<size_t>(node.kind)), node.size);
    if (node.kind == ArrayNode::Kind::Input) step += fmt::format(" in {}..{}", node.low, node.high);
    if (node.function) step += ", then " + node.function->name();
    listing.add_step(id, node.name.empty() ? step : fmt::format("{}: {}", step, node.name), node.where);
    for (const ArrayTerm& term : node.terms) listing.add_line(text_of(term));
  }
  listing.add_line("output " + list_text(graph.outputs.size(), [&](size_t i) {
                     return fmt::format("%{}[{}]", graph.outputs[i].node, graph.outputs[i].position);
                   }));
  return listing.take();
}

}  // namespace t2
