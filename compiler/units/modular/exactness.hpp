// The modulus, or the width, that keeps a program of integers exact.
#pragma once

#include <optional>

#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Returns a bound just under 2^most_bits, which leaves room to find a suitable prime above it.
uint64_t largest_derived_modulus(uint32_t most_bits);
/// Says that exact results need this modulus, which has too many bits.
std::string outgrown_modulus(long double modulus, uint32_t most_bits);

/// Returns the least modulus under which no value, and no compared difference, wraps. It is rounded past 2^64.
long double least_exact_modulus(const Graph& graph);

/// Whether the graph has exact integers, and `-w exact` can hold them all.
bool fits_exact_words(const Graph& graph);

/// Returns a clause for an error's note, which says how to get the same exact results from words. The clause is empty
/// if no words give them.
std::string way_to_words(const Graph& graph, std::string_view flags);

/// Returns the least width at which unsigned words give the same results as the graph's exact integers, if any does.
std::optional<uint32_t> least_exact_width(const Graph& graph);

}  // namespace t2
