#pragma once

#include <memory>

#include "compiler/plan/plan.hpp"
#include "compiler/units/radix/digit_builder.hpp"

namespace t2::radix {

/// Four bits in each slot, under parameters that have a chain for look-ups. Levels and scales are placed as it goes.
std::unique_ptr<DigitBuilder> ckks_digits(const Graph& words, const Parameters& parameters, const DigitChain& chain);

}  // namespace t2::radix
