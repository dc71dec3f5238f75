// Says in one line how each array lies in slots, for `explain`.
#pragma once

#include "compiler/array_layout/choose.hpp"
#include "compiler/plan/lowered.hpp"

namespace t2 {

std::vector<ArrayPicture> pictures_of(const ArrayGraph& graph, const std::vector<NodeFacts>& facts,
                                      const LayoutChoice& choice);

}  // namespace t2
