// Runs a checked program's public parts, and records its encrypted parts as a word graph.
#pragma once

#include <optional>

#include "compiler/frontend/inputs.hpp"
#include "compiler/graph/graph.hpp"
#include "t2dsl/syntax.hpp"

namespace t2 {

/// One `print` or `print_batched` that was executed.
struct Print {
  std::string text;
  Type type;
  bool batched = false;
  /// The values of a public operand. An encrypted one takes the next `taps` taps of the graph.
  std::vector<Number> values;
  size_t taps = 0;
};

/// One `tstop`: the time between two barriers, counted from 1. Barrier 0 is the start of evaluation.
struct Timing {
  size_t from = 0;
  size_t to = 0;
};

using Event = std::variant<Print, Timing>;

struct Unrolled {
  Graph graph;
  std::vector<Event> events;
  /// Only the reference interpreter and the client may read these. Empty if one was not supplied.
  std::optional<std::vector<Number>> secrets;
  std::vector<InputDeclaration> declarations;
};

/// `blank` says what values mean: the domain, the modulus and the lanes.
Unrolled unroll(const Program& program, const Source& source, Graph blank, Inputs& inputs, const Limits& limits,
                std::vector<Diagnostic>& warnings);

}  // namespace t2
