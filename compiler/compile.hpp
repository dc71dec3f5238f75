#pragma once

#include "compiler/frontend/unroll.hpp"
#include "compiler/options.hpp"
#include "compiler/plan/plan.hpp"

namespace t2 {

struct Compiled {
  Target target;
  Encoding encoding = Encoding::Int;
  /// The program as the reference interpreter runs it.
  Unrolled program;
  /// The error allowed at each tap; empty where results are exact.
  std::vector<long double> tolerances;
  /// Taken before planning.
  std::string hash;
  Plan plan;
};

/// Compiles for the first of `targets` that has the encoding. Throws CompileError.
Compiled compile(const Source& source, const std::vector<Target>& targets, const Options& options,
                 std::vector<Diagnostic>& warnings);

}  // namespace t2
