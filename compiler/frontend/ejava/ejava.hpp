// eJava, the language of Juliet's compiler. It becomes the same tree as T2DSL, which the same unroller runs.
#pragma once

#include "compiler/frontend/t2dsl/syntax.hpp"

namespace t2::ejava {

/// Parses and checks a program. An EncInt is a word of `width` bits, or outside the word domain an exact integer that
/// is read from such a word. Throws CompileError at the first fault.
Program read(const Source& source, Domain domain, uint32_t width, const Limits& limits);

}  // namespace t2::ejava
