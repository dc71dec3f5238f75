// The error for a value that breaks the promise of an `assume`.
#pragma once

#include <fmt/core.h>

#include "compiler/ir/word/graph.hpp"

namespace t2 {

inline CompileError outside_assumption(Location where, long double value, Interval range) {
  return {where,
          fmt::format("this is {:.12g}, outside its assumed range {:.12g}..{:.12g}", value, range.low, range.high),
          "widen the range; it must hold on both ways of an encrypted condition"};
}

}  // namespace t2
