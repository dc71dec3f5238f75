// The public factors of a graph's terms: doubles, or the residues nearest to zero, which add the least noise.
#pragma once

#include "compiler/ir/circuit/circuit.hpp"
#include "compiler/support/primes.hpp"

namespace t2 {

/// A weight's type holds every residue and every double exactly.
using Weight = long double;

class Weights {
 public:
  /// `modulus` is 0 if the weights are reals.
  explicit Weights(uint64_t modulus) : modulus_(modulus) {}

  Weight sum(Weight a, Weight b) const { return modulus_ == 0 ? static_cast<double>(a + b) : nearest(residue(a + b)); }
  Weight product(Weight a, Weight b) const {
    return modulus_ == 0 ? static_cast<double>(a * b) : nearest(multiply_mod(residue(a), residue(b), modulus_));
  }
  Weight of(const Number& number) const { return sum(approximate(number), 0); }

  Pattern<Number> constant(Pattern<Weight> weights) const {
    weights = std::move(weights).shortest();
    Pattern<Number> result{{}, weights.rows};
    // Diagonals are mostly zeros, and an integer that is never set takes no memory of its own.
    result.slots.resize(weights.slots.size());
    for (size_t i = 0; i < weights.slots.size(); ++i) {
      if (modulus_ == 0) {
        result.slots[i] = static_cast<double>(weights.slots[i]);
      } else if (weights.slots[i] != 0) {
        result.slots[i] = Integer(static_cast<int64_t>(weights.slots[i]));
      }
    }
    return result;
  }

 private:
  uint64_t residue(Weight weight) const { return to_residue(static_cast<int64_t>(weight), modulus_); }
  Weight nearest(uint64_t value) const { return static_cast<Weight>(value) - (value > modulus_ / 2 ? modulus_ : 0); }

  uint64_t modulus_;
};

}  // namespace t2
