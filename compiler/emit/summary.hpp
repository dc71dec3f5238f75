#pragma once

#include <nlohmann/json.hpp>

#include "compiler/emit/compiled.hpp"

namespace t2 {

/// The report's `circuit`: counts, layout and cost.
nlohmann::ordered_json summarise_circuit(const Compiled& compiled, const Source& source);

}  // namespace t2
