// The array graph as text, for --dump.
#pragma once

#include "compiler/ir/array/graph.hpp"

namespace t2 {

std::string text_of(const ArrayGraph& graph, const Source& source);

}  // namespace t2
