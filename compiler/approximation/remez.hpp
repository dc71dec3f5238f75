// The odd polynomial of a given degree that stays nearest to 1 from some small number up to 1.
#pragma once

#include "compiler/curves/series.hpp"

namespace t2 {

struct NearlyOne {
  /// In the Chebyshev basis on -1..1.
  Series series;
  /// The polynomial's values from `least` to 1. Below `least` it rises from zero.
  Bounds values;
};

NearlyOne nearly_one(size_t degree, double least);

}  // namespace t2
