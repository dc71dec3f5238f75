#include "compiler/ir/word/attained_sizes.hpp"

#include <cmath>

#include "compiler/ir/word/interpreter.hpp"
#include "compiler/support/probes.hpp"

namespace t2 {
namespace {

/// Returns secrets that lie the fraction `position(range)` of the way through their ranges.
template <typename Position>
std::vector<Number> probe(const Graph& graph, Position position) {
  std::vector<Number> secrets;
  for (const SecretInput& input : graph.inputs) {
    const Interval range = graph.secret_ranges[input.range];
    const uint32_t end = input.first + std::max(input.count, 1U);
    secrets.resize(std::max<size_t>(secrets.size(), end));
    for (uint32_t i = input.first; i < end; ++i) {
      secrets[i] =
          static_cast<double>(std::lerp(range.low, range.high, static_cast<long double>(position(input.range))));
    }
  }
  return secrets;
}

}  // namespace

std::vector<long double> attained_sizes(const Graph& graph) {
  std::vector<long double> sizes(graph.outputs.size());
  // A probe may break an assumption, and would then allow an error that no real input justifies.
  const auto keep_assumption = [&](NodeId id, Lanes& lanes) {
    if (!graph.is_assumed(id)) return;
    const Interval range = graph.narrowings.at(id).range;
    const auto clamp = [&](Number& value) {
      value = static_cast<double>(std::clamp(approximate(value), range.low, range.high));
    };
    clamp(lanes.fill);
    for (auto& [lane, value] : lanes.listed) clamp(value);
  };
  for_each_probe(!graph.functions.empty(), [&](auto position) {
    const std::vector<Number> values = interpret(graph, probe(graph, position), keep_assumption);
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = std::max(sizes[i], std::abs(approximate(values[i])));
  });
  return sizes;
}

}  // namespace t2
