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
  /// Leaves `other` empty.
  void add(WireSum&& other);
  /// Adds the sum so far, rotated, to itself.
  void fold(int64_t steps);
  /// kNoWire if nothing was added.
  WireId total();

 private:
  /// So that subtracting needs no negation.
  struct Signed {
    WireId wire = kNoWire;
    bool negative = false;
  };

  Signed combine(Signed a, Signed b);
  /// Multiplies out the scalars, and returns what is left.
  Signed& settle();

  RingBuilder& builder_;
  const Weights& weights_;
  /// By the scalar's size.
  std::map<Weight, Signed> parts_;
};

}  // namespace t2
