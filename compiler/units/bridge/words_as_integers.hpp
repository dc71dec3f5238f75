#pragma once

#include <optional>

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns a graph of exact integers whose outputs are congruent to the words', each modulo 2 to its width. Returns
/// nothing if any word needs its bits.
std::optional<Graph> words_as_integers(const Graph& words);

}  // namespace t2
