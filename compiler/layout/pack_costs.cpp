#include "compiler/layout/pack_costs.hpp"

#include <cmath>

namespace t2 {
namespace {

constexpr double kInputPrice = 0.15;
constexpr double kSumPrice = 0.03;
/// Costs are capped at this, since repeated work can grow exponentially.
constexpr double kHighestCost = 1e12;

}  // namespace

PackCosts::PackCosts(const Terms& terms, Scheme scheme, bool repeats_shared_work)
    : terms_(terms),
      repeats_shared_work_(repeats_shared_work),
      product_price_(scheme == Scheme::Bfv ? 3.5 : 0.4),
      plain_product_price_(scheme == Scheme::Bfv ? 0.5 : 0.15) {
  for (NodeId id = 0; id < terms.graph().size(); ++id) costs_.push_back(std::min(own_cost(id), kHighestCost));
}

double PackCosts::as_operand(NodeId id) const { return !repeats_shared_work_ && terms_.is_shared(id) ? 0 : costs_[id]; }

double PackCosts::of(std::span<const Term> sum) const {
  double cost = 0;
  for (const Term& term : sum)
    cost += as_operand(term.node) + kSumPrice + (std::abs(term.weight) == 1 ? 0 : plain_product_price_);
  return cost;
}

double PackCosts::own_cost(NodeId id) const {
  switch (terms_.role(id)) {
    case Role::Input: return kInputPrice;
    case Role::Sum: return of(terms_.sum(id).terms);
    case Role::Product: {
      double cost = product_price_;
      terms_.for_each_operand(id, [&](NodeId factor) { cost += as_operand(factor); });
      return cost;
    }
    case Role::Other: break;
  }
  return 0;
}

size_t PackCosts::best_fold(std::span<const Term> sum, size_t room, size_t paid) const {
  const double each = of(sum) / static_cast<double>(sum.size());
  const auto cost = [&](size_t fold) {
    const size_t chunks = (sum.size() + fold - 1) / fold;
    return static_cast<double>(chunks) * each + std::log2(std::max(fold, paid));
  };
  size_t best = 1;
  for (size_t fold = 2; fold <= room; fold *= 2) {
    if (cost(fold) < cost(best)) best = fold;
  }
  return best;
}

}  // namespace t2
