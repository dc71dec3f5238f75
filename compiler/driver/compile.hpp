#pragma once

#include <set>

#include "compiler/frontend/common/unrolled.hpp"
#include "compiler/plan/plan.hpp"
#include "compiler/settings/options.hpp"
#include "compiler/units/bridge/bridged.hpp"

namespace t2 {

struct Compiled {
  Target target;
  Encoding encoding = Encoding::Int;
  /// The program as the reference interpreter runs it.
  Unrolled program;
  /// The error allowed at each output; empty where results are exact.
  std::vector<long double> tolerances;
  /// Taken before planning.
  std::string hash;
  Plan plan;
  std::string_view layout;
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

/// Stops before the functional units, so it succeeds for a program that is too deep for its encoding.
Meaning meaning_of(const Source& source, const std::vector<Target>& targets, const Options& options);

/// Compiles for the first of `targets` that has the encoding. Throws CompileError.
Compiled compile(const Source& source, const std::vector<Target>& targets, const Options& options,
                 std::vector<Diagnostic>& warnings);

}  // namespace t2
