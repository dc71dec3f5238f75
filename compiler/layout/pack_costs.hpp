// What the packer expects each value to cost, in rotations. The guesses shape a layout; the planner prices the result.
#pragma once

#include "compiler/layout/terms.hpp"
#include "compiler/settings/target.hpp"

namespace t2 {

class PackCosts {
 public:
  PackCosts(const Terms& terms, Scheme scheme, bool repeats_shared_work);

  /// Returns what a node adds to its user's cost. A shared node is free, unless shared work is repeated.
  double as_operand(NodeId id) const;
  double of(std::span<const Term> sum) const;
  /// Returns how many terms to lay side by side, at most `room`. Each doubling halves their work, but each doubling
  /// beyond `paid` terms costs a rotation.
  size_t best_fold(std::span<const Term> sum, size_t room, size_t paid) const;

 private:
  double own_cost(NodeId id) const;

  const Terms& terms_;
  bool repeats_shared_work_;
  double product_price_;
  double plain_product_price_;
  /// The cost of each node, including that of its operands.
  std::vector<double> costs_;
};

}  // namespace t2
