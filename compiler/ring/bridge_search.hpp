// Chooses how much of a program moves from bits to residues.
#pragma once

#include "compiler/ring/search.hpp"
#include "compiler/units/bridge/bridged.hpp"

namespace t2 {

/// Lowers a program that mixes bits and residues. With `by_hand`, the program's own types place the bridges. Otherwise
/// the cheapest of several placements wins, one of which keeps everything in bits. Throws CompileError if none fits.
/// Returns nothing if the state has a rival that no plan beats.
std::optional<std::pair<Lowered, Bridged>> lower_bridged(const Graph& graph, bool by_hand, Scheme scheme,
                                                         const RingCapabilities& capabilities, const Options& options,
                                                         SearchState& state);

}  // namespace t2
