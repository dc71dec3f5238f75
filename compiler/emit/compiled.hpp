// What the pipeline hands to the writers of files.
#pragma once

#include <set>

#include "compiler/frontend/common/unrolled.hpp"
#include "compiler/plan/lowered.hpp"
#include "compiler/units/bridge/bridged.hpp"

namespace t2 {

struct Compiled {
  Target target;
  Encoding encoding = Encoding::Int;
  /// The program as the reference interpreter runs it.
  Unrolled program;
  /// The error allowed at each output; empty where results are exact.
  std::vector<long double> tolerances;
  Lowered lowered;
  /// The layouts that the search had no budget left for.
  std::set<std::string_view> untried;
  /// In `bridged`, the program with its residues.
  std::optional<Bridged> bridged;
};

/// What decides a program's results, whatever library runs it.
struct Meaning {
  Encoding encoding = Encoding::Int;
  /// Of words.
  uint32_t width = 0;
  /// Of `int`: the fewest bits in which words give the same results, if any do.
  std::optional<uint32_t> exact_width;
};

}  // namespace t2
