#pragma once

#include "compiler/frontend/t2dsl/syntax.hpp"
#include "compiler/support/limits.hpp"

namespace t2 {

/// Throws CompileError at the first syntax error.
Program parse(const Source& source, const Limits& limits);

}  // namespace t2
