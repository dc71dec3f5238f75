// The modulus, or the width, that keeps a program of integers exact.
#pragma once

#include <optional>

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns a bound just under 2^most_bits, which leaves room to find a suitable prime above it.
uint64_t largest_derived_modulus(uint32_t most_bits);
/// Says that exact results need this modulus, which has too many bits.
std::string outgrown_modulus(long double modulus, uint32_t most_bits);

/// Returns the least modulus under which no value, and no compared difference, wraps. If that needs more than
/// `most_bits`, it throws at the first line that does, and reports the bits that the whole program needs.
uint64_t least_exact_modulus(const Graph& graph, uint32_t most_bits);

/// Returns a clause for an error's note, which says how to get the same exact results from words. The clause is empty
/// if no words give them.
std::string way_to_words(const Graph& graph, std::string_view flags);

/// Returns the least width at which unsigned words give the same results as the graph's exact integers, if any does.
std::optional<uint32_t> least_exact_width(const Graph& graph);

}  // namespace t2
