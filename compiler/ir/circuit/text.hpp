#pragma once

#include <functional>

#include "compiler/ir/circuit/circuit.hpp"

namespace t2 {

/// Lists a circuit for --dump. If `remark` is given, its text follows each operation.
std::string text_of(const Circuit& circuit, const Source& source,
                    const std::function<std::string(WireId)>& remark = {});

}  // namespace t2
