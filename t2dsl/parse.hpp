#pragma once

#include "t2dsl/limits.hpp"
#include "t2dsl/syntax.hpp"

namespace t2 {

/// Throws CompileError at the first syntax error.
Program parse(const Source& source, const Limits& limits);

}  // namespace t2
