// Finds the value that both arms of a selection build on, such as `s` in `c ? s + x : s - y`.
#pragma once

#include "compiler/idioms/algebra.hpp"

namespace t2 {

/// Says that the arms are op(base, yes) and op(base, no). A part is kNoNode where the arm is `base` itself.
struct Accumulation {
  Op op;
  NodeId base;
  NodeId yes;
  NodeId no;
};

/// Returns how both arms accumulate into one secret, by one associative and commutative operation, if they do.
std::optional<Accumulation> find_accumulation(Algebra& graph, NodeId yes, NodeId no);

/// Whether `user` is computed from `value`. The search is bounded, and says yes when it gives up.
bool may_depend_on(const Graph& graph, NodeId user, NodeId value);

}  // namespace t2
