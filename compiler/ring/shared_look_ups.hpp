// Lets independent look-ups of discrete CKKS share one bootstrap, each in a block of slots of its own.
//
//   operands   a a a a      b b b b      c c c c         a letter is a block, which holds all of a digit's lanes
//   masked     a 0 0 0      b 0 0 0      c 0 0 0
//   joined     a 0 c b      and after the bootstrap:   A . C B
//   results    A . C B      B A . C      C B A .         only the first block of each is read from then on
#pragma once

#include "compiler/plan/plan.hpp"

namespace t2::radix {

/// What the masks add to the error of a look-up's operand.
constexpr double kSharingError = 0x1p-20;
/// More blocks than this would need more rotation keys and live ciphertexts than their bootstraps are worth.
constexpr int kLog2MostBlocks = 6;

/// Each look-up's operand must have a level to spare, and no lane may be rotated. Returns nothing if no two look-ups
/// can share, or if the unread blocks could grow so large that they leak through the masks.
std::optional<Circuit> share_look_ups(const Circuit& circuit, const Parameters& parameters);

}  // namespace t2::radix
