// The client of a project from `t2 compile`: reads the inputs, runs the generated code and prints.
#pragma once

#include <chrono>

#include "runner/adapter.hpp"

namespace t2::runner {

struct Program {
  std::vector<Ciphertext> inputs;
  std::vector<Ciphertext> wires;
  std::vector<Pattern> constants;
  std::vector<Combination> combinations;
  /// The time at which evaluation started, then the time of each barrier.
  std::vector<std::chrono::steady_clock::time_point> marks;

  void barrier() { marks.push_back(std::chrono::steady_clock::now()); }
};

inline Pattern scalar(Scalar value) { return {{{value}}}; }

using Part = void (*)(const Evaluator&, Program&);

/// Runs the program from the project's folder. The one argument is the JSON file of inputs.
int run_standalone(int argc, char** argv, const std::vector<Part>& parts);

}  // namespace t2::runner
