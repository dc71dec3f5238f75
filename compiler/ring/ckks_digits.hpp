#pragma once

#include <memory>

#include "compiler/plan/plan.hpp"
#include "compiler/units/radix/digit_builder.hpp"

namespace t2::radix {

/// Returns a builder that keeps a digit of four bits in each slot, and sets levels and scales as it goes.
/// The parameters must have a chain for look-ups. With `will_share`, it leaves a level and some error for
/// `share_look_ups`.
std::unique_ptr<DigitBuilder> ckks_digits(const Graph& words, const Parameters& parameters, const DigitChain& chain,
                                          bool will_share);

}  // namespace t2::radix
