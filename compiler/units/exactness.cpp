#include "compiler/units/exactness.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "compiler/graph/ranges.hpp"
#include "compiler/units/comparisons.hpp"

namespace t2 {

uint64_t largest_derived_modulus(uint32_t most_bits) {
  return static_cast<uint64_t>(std::ldexp(0.999L, static_cast<int>(most_bits)));
}

uint64_t least_exact_modulus(const Graph& graph, uint32_t most_bits) {
  const std::vector<Interval> ranges = analyse_ranges(graph);
  const long double most = largest_derived_modulus(most_bits);
  long double modulus = 2;
  const Node* culprit = nullptr;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const long double compared = is_comparison(graph[id].op) ? compared_difference(graph[id], ranges).magnitude() : 0;
    modulus = std::max(modulus, 2 * std::max(ranges[id].magnitude(), compared) + 1);
    if (modulus > most && culprit == nullptr) culprit = &graph[id];
  }
  if (culprit == nullptr) return static_cast<uint64_t>(modulus);
  const std::string needed =
      std::isfinite(modulus)
          ? fmt::format("{:.0f}", std::max<long double>(std::ceil(std::log2(modulus)), most_bits + 1))
          : "over 16,000";
  throw CompileError(
      culprit->where,
      fmt::format(
          "values from here on can outgrow the plaintext modulus: exact results need {} bits, and {} are available",
          needed, most_bits),
      "narrow the inputs' ranges, let values wrap with --plain-modulus T or -w WIDTH, or approximate with --encoding "
      "fp",
      Failure::Infeasible);
}

std::optional<uint32_t> least_exact_width(const Graph& graph) {
  const std::vector<Interval> ranges = analyse_ranges(graph);
  // Sums and products may wrap on the way. What is printed, compared or given must not.
  Interval held{0, 1};
  const auto hold = [&](NodeId id) { held = hull(held, ranges[id]); };
  for (const Tap& tap : graph.taps) hold(tap.node);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::Select && !ranges[node.args[0]].within(0, 1)) return std::nullopt;
    if (is_comparison(node.op)) std::ranges::for_each(node.operands(), hold);
  }
  for (const Interval range : graph.secret_ranges) held = hull(held, range);
  if (graph.modulus != 0 || !held.within(0, 0x1p63L)) return std::nullopt;
  return std::bit_width(static_cast<uint64_t>(held.high));
}

}  // namespace t2
