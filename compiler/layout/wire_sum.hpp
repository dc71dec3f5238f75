// A sum of wires times public factors, in which wires with the same scalar share one product by it.
#pragma once

#include "compiler/layout/ring_builder.hpp"
#include "compiler/layout/weights.hpp"

namespace t2 {

class WireSum {
 public:
  WireSum(RingBuilder& builder, const Weights& weights) : builder_(builder), weights_(weights) {}

  void add(WireId wire, Weight scalar = 1);
  void add(WireId wire, Pattern<Weight> factors);
  /// Moves the terms of `other` into this sum, and leaves `other` empty.
  void add(WireSum&& other);
  /// Adds the sum so far, rotated, to itself.
  void fold(int64_t steps);
  /// Returns the wire that holds the sum, or kNoWire if nothing was added.
  WireId total();

 private:
  /// A wire with its sign kept apart, so that subtracting it needs no negation.
  struct Signed {
    WireId wire = kNoWire;
    bool negative = false;
  };

  Signed combine(Signed a, Signed b);
  /// Multiplies each part by its scalar and adds them up. Returns the one part that remains.
  Signed& settle();

  RingBuilder& builder_;
  const Weights& weights_;
  /// The partial sums that wait to be multiplied, keyed by the absolute value of their scalar.
  std::map<Weight, Signed> parts_;
};

}  // namespace t2
