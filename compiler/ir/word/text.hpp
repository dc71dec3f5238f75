#pragma once

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Lists a graph for --dump. It names secrets by their numbers, and never shows their values.
std::string text_of(const Graph& graph, const Source& source);

}  // namespace t2
