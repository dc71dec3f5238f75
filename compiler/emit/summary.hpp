#pragma once

#include <nlohmann/json.hpp>

#include "compiler/emit/compiled.hpp"

namespace t2 {

/// Returns the report's `circuit` object, with the circuit's counts, layout and cost.
nlohmann::ordered_json summarise_circuit(const Compiled& compiled, const Source& source);

}  // namespace t2
