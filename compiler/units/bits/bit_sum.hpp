// A word as a sum of weighted bits, so that sums, differences and products pool their bits before any carry travels.
#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// A sum of weighted bits, modulo 2 to the word's width.
class BitSum {
 public:
  BitSum() = default;
  /// The copies of a sign bit become one term of negative weight, and the constant bits become one constant.
  explicit BitSum(const Word& word);

  size_t size() const { return terms_.size(); }
  void add(BitSum other);
  void scale(const Integer& factor);
  /// Multiplies two sums, with one AND for each pair of terms whose joint weight is not zero at this width.
  BitSum times(GateBuilder& gates, const BitSum& other) const;
  /// Combines like terms, leaving one term for each gate and one constant.
  void collect();
  /// Returns the bits of the lowest `count` columns. Each weight takes its sparsest signed-digit representation.
  std::vector<std::vector<Bit>> columns(uint32_t count) const;

 private:
  struct Term {
    Bit bit;
    Integer weight;
  };

  void collect_equal_bits();

  uint32_t width_ = 0;
  std::vector<Term> terms_;
};

}  // namespace t2
