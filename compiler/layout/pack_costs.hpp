// What the packer expects each value to cost, in rotations. The guesses shape a layout; the planner prices the result.
#pragma once

#include "compiler/layout/terms.hpp"
#include "compiler/settings/target.hpp"

namespace t2 {

class PackCosts {
 public:
  PackCosts(const Terms& terms, Scheme scheme, bool repeats_shared_work);

  /// A shared node is free, unless shared work is repeated.
  double as_operand(NodeId id) const;
  double of(std::span<const Term> sum) const;
  /// How many terms to lay side by side: each doubling halves their work, and beyond `paid` costs a rotation.
  size_t best_fold(std::span<const Term> sum, size_t room, size_t paid) const;

 private:
  double own_cost(NodeId id) const;

  const Terms& terms_;
  bool repeats_shared_work_;
  double product_price_;
  double plain_product_price_;
  /// By node, with its operands.
  std::vector<double> costs_;
};

}  // namespace t2
