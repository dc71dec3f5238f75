#include "compiler/ir/array/attained_sizes.hpp"

#include <cmath>

#include "compiler/ir/array/interpreter.hpp"
#include "compiler/support/probes.hpp"

namespace t2 {
namespace {

using Elements = std::vector<std::vector<double>>;

constexpr size_t kMostClimbs = 16;
constexpr int kStepsInAClimb = 6;
/// A large graph gets only as many climbs as take this many multiply-adds.
constexpr double kMostTurnsToClimb = 1e9;

void note_sizes(const ArrayGraph& graph, const Elements& values, std::vector<long double>& sizes) {
  for (size_t i = 0; i < sizes.size(); ++i)
    sizes[i] = std::max<long double>(sizes[i], std::abs(values[graph.outputs[i].node][graph.outputs[i].position]));
}

void pass_back(const ArrayTerm& term, const Elements& values, const std::vector<double>& own, Elements& slopes) {
  TermWalk walk(term);
  walk.for_each_product([&](size_t tap) {
    if (walk.result() >= own.size()) return;
    for (size_t read = 0; read < term.reads.size(); ++read) {
      const double factor =
          term.reads.size() == 1 ? walk.weight(tap) : values[term.reads[1 - read].node][walk.position(1 - read, tap)];
      slopes[term.reads[read].node][walk.position(read, tap)] += own[walk.result()] * factor;
    }
  });
}

/// Returns, for each input, the derivatives of an output's size.
Elements gradient(const ArrayGraph& graph, const Elements& values, ArrayOutput output) {
  Elements slopes;
  for (const ArrayNode& node : graph.nodes) slopes.emplace_back(node.size);
  slopes[output.node][output.position] = std::copysign(1.0, values[output.node][output.position]);
  for (ArrayId id = output.node + 1; id-- > 0;) {
    for (const ArrayTerm& term : graph[id].terms) pass_back(term, values, slopes[id], slopes);
  }
  Elements of_inputs;
  for (ArrayId id = 0; id < graph.size(); ++id) {
    if (graph[id].kind == ArrayNode::Kind::Input) of_inputs.push_back(std::move(slopes[id]));
  }
  return of_inputs;
}

}  // namespace

std::vector<long double> attained_sizes(const ArrayGraph& graph) {
  std::vector<long double> sizes(graph.outputs.size());
  for_each_probe(graph.has_functions(), [&](auto fraction) {
    note_sizes(graph, probe(graph, [&](size_t input, size_t) { return fraction(input); }), sizes);
  });
  return sizes;
}

std::vector<long double> climbed_sizes(const ArrayGraph& graph) {
  std::vector<long double> sizes = attained_sizes(graph);
  const auto affordable = static_cast<size_t>(kMostTurnsToClimb / (graph.turns() + 1) / (2 * kStepsInAClimb));
  const size_t climbs = std::min({sizes.size(), kMostClimbs, affordable + 1});
  for (size_t climb = 0; climb < climbs; ++climb) {
    Elements values = probe(graph, [](size_t, size_t) { return 0.75; });
    for (int step = 0; step < kStepsInAClimb; ++step) {
      const Elements slopes = gradient(graph, values, graph.outputs[climb * sizes.size() / climbs]);
      values = probe(graph, [&](size_t input, size_t element) { return slopes[input][element] > 0 ? 1.0 : 0.0; });
      note_sizes(graph, values, sizes);
    }
  }
  return sizes;
}

}  // namespace t2
