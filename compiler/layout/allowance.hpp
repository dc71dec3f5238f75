// What a search lets one candidate cost, to run and to build.
#pragma once

#include <cmath>
#include <cstdint>

#include "compiler/plan/plan.hpp"

namespace t2 {

/// Bounds the work of trying layouts. It counts slots and nodes, never seconds, so a circuit is the same everywhere.
class SearchBudget {
 public:
  /// Thrown where a candidate would take more than is left.
  struct Spent : std::exception {};

  explicit SearchBudget(uint64_t for_each_node) : for_each_node_(for_each_node) {}

  /// Grows the budget to suit a graph of `nodes` nodes, if that is the largest so far.
  void cover(size_t nodes) { nodes_ = std::max(nodes_, nodes); }

  /// Spends `work` units, or throws Spent. One unit is about what it takes to fill one slot.
  void spend(uint64_t work) {
    if (spent_ + work > total()) throw Spent();
    spent_ += work;
  }
  /// Throws Spent if a candidate's inputs and constants hold too many slots. Those take most of the compiler's memory.
  void hold(uint64_t slots) const {
    if (slots > total() / kWorkForEachHeldSlot) throw Spent();
  }

 private:
  /// Every graph counts as this much larger, so that even a small program may search for about a second.
  static constexpr size_t kSpareNodes = 30'000;
  static constexpr uint64_t kWorkForEachHeldSlot = 40;

  uint64_t total() const { return for_each_node_ * (kSpareNodes + nodes_); }

  uint64_t for_each_node_;
  size_t nodes_ = 0;
  uint64_t spent_ = 0;
};

struct Allowance {
  /// The scheme and the ring, which price an operation at its cheapest.
  Parameters ring;
  const RingCapabilities& library;
  /// The cost of the best plan so far. A candidate is dropped as soon as it passes this.
  double ceiling = HUGE_VAL;
  SearchBudget& budget;
};

}  // namespace t2
