// Folds a scaling of each element into the weights before it or after it, which saves a level:
//
//   matmul(w, x) * s        becomes   matmul(w', x)          with w'[i][k] = w[i][k] * s[i]
//   matmul(w, x * s + t)    becomes   matmul(w', x) + t'     with w'[i][k] = w[i][k] * s[k], and t' = matmul(w, t)
#pragma once

#include "compiler/ir/array/graph.hpp"

namespace t2 {

/// Leaves nodes that nothing reads, for `prune` to drop.
void fold_scalings(ArrayGraph& graph);

}  // namespace t2
