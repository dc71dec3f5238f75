#include "compiler/ir/word/text.hpp"

#include "compiler/support/listing.hpp"

namespace t2 {
namespace {

std::string input_text(const Graph& graph, const SecretInput& input) {
  std::string text = input.count > 1 ? fmt::format(" s{}..s{}", input.first, input.first + input.count - 1)
                                     : fmt::format(" s{}", input.first);
  if (OneHot::is_code(input.bit)) return text + OneHot::of_code(input.bit).text();
  if (input.bit >= 0) return fmt::format("{} bit {}", text, input.bit);
  const Interval range = graph.secret_ranges[input.range];
  return fmt::format("{} in {}..{}", text, static_cast<double>(range.low), static_cast<double>(range.high));
}

std::string lanes_text(const Lanes& constant) {
  if (constant.uniform()) return fmt::format(" {}", to_text(constant.fill));
  const auto entry = [&](size_t i) {
    return fmt::format("{}:{}", constant.listed[i].first, to_text(constant.listed[i].second));
  };
  return fmt::format(" {} else {}", list_text(constant.listed.size(), entry), to_text(constant.fill));
}

}  // namespace

std::string text_of(const Graph& graph, const Source& source) {
  Listing listing(source);
  if (graph.modulus != 0) listing.add_line(fmt::format("modulus {}", graph.modulus));
  if (graph.lanes != 0) listing.add_line(fmt::format("lanes {}", graph.lanes));
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    std::string step = std::string(info_of(node.op).name) + operands_text(node.operands());
    if (node.op == Op::Input) step += input_text(graph, graph.input(node));
    if (node.op == Op::Constant) step += lanes_text(*graph.constant(id));
    if (node.op == Op::Function) step += " " + graph.function(node).name();
    if (node.op == Op::Rotate) step += fmt::format(" by {}", node.immediate);
    if (node.type.width != 0) step += fmt::format(" : {}{}", node.type.is_signed ? 'i' : 'u', node.type.width);
    listing.add_step(id, step, node.where);
  }
  for (const auto [node, lane] : graph.outputs)
    listing.add_line(lane == 0 ? fmt::format("output %{}", node) : fmt::format("output %{} lane {}", node, lane));
  return listing.take();
}

}  // namespace t2
