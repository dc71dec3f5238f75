#pragma once

#include "compiler/units/radix/digit_builder.hpp"

namespace t2::radix {

struct RadixOptions {
  bool optimises = false;
  /// Whether long division is worth its bootstraps. Otherwise it is refused.
  bool divides = true;
  /// Whether carries are found in a few wide rounds, which pays where independent look-ups share a bootstrap.
  bool looks_ahead = false;
};

/// Applies a radix unit to each node of a word graph that has no `sum_lanes`. The circuit has one reading for each
/// digit of each output. To optimise, the graph must be simplified, and hold nothing timed.
Circuit words_to_digits(const Graph& words, DigitBuilder& builder, const RadixOptions& options);

}  // namespace t2::radix
