// What the pipeline hands to the writers of files.
#pragma once

#include <set>

#include "compiler/approximation/approximate.hpp"
#include "compiler/frontend/common/unrolled.hpp"
#include "compiler/ir/array/graph.hpp"
#include "compiler/plan/lowered.hpp"
#include "compiler/units/bridge/bridged.hpp"

namespace t2 {

struct Compiled {
  Target target;
  Encoding encoding = Encoding::Int;
  /// The program as the reference interpreter runs it.
  Unrolled program;
  /// If the program was too large to unroll as well, the interpreter runs this graph instead of the word graph.
  std::optional<ArrayGraph> arrays;
  /// Why the program's arrays could not be kept whole, if they could not.
  std::optional<Diagnostic> unrolled_because;
  /// The accuracy that the plan must have. Where functions are approximated, that is only a part of `tolerances`.
  Accuracy accuracy;
  std::vector<long double> tolerances;
  Approximations approximations;
  /// Keeps alive the functions that the program defines for approximating.
  std::shared_ptr<const void> syntax;
  /// There is one plan, or one for each prime if the integers are split into residues.
  std::vector<Lowered> plans;
  /// Only a split into residues has this: for each output, the least integer that it can be.
  std::optional<std::vector<Integer>> least;
  /// The layouts that the search had no budget left for.
  std::set<std::string_view> untried;
  /// In `bridged`, the program after some of its words have become residues.
  std::optional<Bridged> bridged;
};

/// What decides a program's results, whatever library runs it.
struct Meaning {
  Encoding encoding = Encoding::Int;
  /// The width of words, or 0 in an encoding that has none.
  uint32_t width = 0;
  /// In `int`, the fewest bits with which words give the same results, if any width does.
  std::optional<uint32_t> exact_width;
  /// In `int`, whether `-w exact` can run the program.
  bool fits_exact_words = false;
};

}  // namespace t2
