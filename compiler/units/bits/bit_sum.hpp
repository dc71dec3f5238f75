// A word as a sum of weighted bits, so that sums, differences and products pool their bits before any carry travels.
#pragma once

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// Modulo 2 to the width.
class BitSum {
 public:
  BitSum() = default;
  /// The copies of a sign bit become one term of negative weight, and the known ones a constant.
  explicit BitSum(const Word& word);

  size_t size() const { return terms_.size(); }
  void add(BitSum other);
  void scale(const Integer& factor);
  /// One AND for each pair of terms whose weight is left in the word.
  BitSum times(GateBuilder& gates, const BitSum& other) const;
  /// Leaves one term for each gate, and one constant.
  void collect();
  /// The lowest columns, with each weight in the fewest signed digits.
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
