// Runs a checked program's public parts, and records its encrypted parts as a word graph.
#pragma once

#include "compiler/frontend/common/unrolled.hpp"
#include "compiler/frontend/t2dsl/syntax.hpp"

namespace t2 {

/// `blank` says what values mean: the domain, the modulus and the lanes.
Unrolled unroll(const Program& program, const Source& source, Graph blank, Inputs& inputs, const Limits& limits,
                std::vector<Diagnostic>& warnings);

/// Gives each function that the program approximates its values. The program and the source must outlive those.
void bind_own_functions(const Program& program, const Source& source, Inputs& inputs, const Limits& limits);

}  // namespace t2
