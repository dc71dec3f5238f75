// Finds where a word of type EncInt gives a different result than an exact integer would.
#pragma once

#include <optional>

#include "compiler/frontend/common/unrolled.hpp"
#include "compiler/frontend/common/word_builder.hpp"
#include "compiler/frontend/t2dsl/syntax.hpp"

namespace t2 {

/// Returns a warning for the first EncInt that is printed, compared or divided, and that the inputs' declared ranges do
/// not keep within its word. Whatever depends on an input with no range is taken to wrap on purpose.
std::optional<Diagnostic> find_wrapping(const Program& program, const Unrolled& unrolled,
                                        const NegativeConstants& negatives, const Limits& limits);

}  // namespace t2
