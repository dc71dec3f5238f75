// The modulus, or the width, that keeps a program of integers exact.
#pragma once

#include <optional>

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Leaves room to find a prime of the right form above it.
uint64_t largest_derived_modulus(uint32_t most_bits);

/// The least modulus under which no value, and no difference that is compared, wraps. Refuses, at the line that
/// first needs more than `most_bits`, with the bits that the whole program needs.
uint64_t least_exact_modulus(const Graph& graph, uint32_t most_bits);

/// What to do so that words give the results of these exact integers, as a clause of a note. Empty if none do.
std::string way_to_words(const Graph& graph, std::string_view flags);

/// The fewest bits in which unsigned words give the results of these exact integers, if any do.
std::optional<uint32_t> least_exact_width(const Graph& graph);

}  // namespace t2
