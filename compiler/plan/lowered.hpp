// What a search for the cheapest circuit hands back to the pipeline.
#pragma once

#include <functional>

#include "compiler/ir/circuit/text.hpp"
#include "compiler/plan/plan.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

/// Gives a graph as text, once the source is at hand to name its lines.
using Dump = std::function<std::string(const Source&)>;

struct ArrayPicture {
  /// The name is empty for the result of an expression.
  std::string name;
  Location where;
  std::string picture;
};

struct Lowered {
  /// The hash of the circuit before it was planned.
  std::string hash;
  Plan plan;
  /// Says in a few words how values lie in ciphertexts.
  std::string_view layout;
  /// The dump is empty unless --dump asks for a stage that only the search has seen.
  Dump dump;
  /// What a ring search ranked the plan by.
  double cost = 0;
  /// Where the program's arrays were kept whole, how each one lies in slots.
  std::vector<ArrayPicture> arrays;
};

/// One plan for each prime of a program whose integers are split into residues.
struct ResiduePlans {
  std::vector<Lowered> parts;
  /// For each output, the least integer that it can be. The primes' product exceeds the span of every output.
  std::vector<Integer> least;

  double cost() const {
    double total = 0;
    for (const Lowered& part : parts) total += part.cost;
    return total;
  }
};

/// Keeps a copy of whichever --dump asks for: the graph that the functional units made, or the circuit before planning.
template <typename UnitsGraph>
Dump dump_of(const UnitsGraph& units, const Circuit& circuit, const Options& options) {
  if (options.dump == Stage::Units) return [units](const Source& source) { return text_of(units, source); };
  if (options.dump == Stage::Circuit) return [circuit](const Source& source) { return text_of(circuit, source); };
  return {};
}

/// The radix units write a planned circuit at once, so it stands for all three stages.
inline Lowered lowered_directly(Plan plan, std::string_view layout, const Options& options) {
  std::string hash = plan.circuit.hash();
  Dump dump = dump_of(plan.circuit, plan.circuit, options);
  return {std::move(hash), std::move(plan), layout, std::move(dump)};
}

}  // namespace t2
