#pragma once

#include "compiler/emit/compiled.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

/// With --dump, the text goes to this file in the options' scratch folder.
constexpr const char* kDumpFile = "dump.txt";

/// Finds what decides a program's results. It builds no circuit, so it works for a program too deep for its encoding.
Meaning meaning_of(const Source& source, const std::vector<Target>& targets, const Options& options);

/// Compiles for the first of `targets` that has the encoding. Throws CompileError.
Compiled compile(const Source& source, const std::vector<Target>& targets, Options options,
                 std::vector<Diagnostic>& warnings);

}  // namespace t2
