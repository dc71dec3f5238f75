#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// Lists the gates that reach an output, for --dump.
std::string text_of(const GateCircuit& circuit, const Graph& words, const Source& source);

}  // namespace t2
