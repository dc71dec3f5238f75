// The makers of candidates. Each builds one family of circuits, and offers each of them to the pricer in ever larger
// rings until it fits or cannot win. search.cpp says when each maker runs.
#pragma once

#include "compiler/ring/pricer.hpp"

namespace t2 {

/// Each value gets a ciphertext of its own. The graph must have no lanes.
void offer_one_value_each(RingTask& task, Pricer& pricer);

/// Each value gets a ciphertext of its own, with its lanes in the slots.
void offer_lanes_in_slots(RingTask& task, Pricer& pricer);

/// Lanes go in the slots modulo 2, in a ring whose order gives it slots. Those form no rows, so nothing may rotate.
void offer_lanes_in_bit_slots(RingTask& task, Pricer& pricer);

/// Several values share each ciphertext. The graph must have no lanes.
void offer_packed_values(RingTask& task, Pricer& pricer);

/// Few lanes leave most slots empty, so the packer takes each lane as a value of its own.
void offer_repacked_lanes(RingTask& task, Pricer& pricer);

/// The last resort: the circuit is planned with bootstraps. Returns the obstacle if no candidate fits.
std::optional<Obstacle> offer_bootstrapped(RingTask& task, Pricer& pricer);

}  // namespace t2
