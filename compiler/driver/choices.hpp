// Settles the encoding, the backend and the scheme, from the program and the flags.
#pragma once

#include "compiler/frontend/t2dsl/syntax.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

Domain domain_of(Encoding encoding);

Encoding choose_encoding(const Program& program, const std::vector<Target>& targets, const Options& options);

/// Returns the first of `targets` that has the encoding, with the scheme that was asked for or else its default one.
std::pair<Target, Scheme> choose_target(const std::vector<Target>& targets, Encoding encoding, const Options& options);

/// Refuses a flag that would have no effect on this run.
void reject_idle_flags(const Target& target, Encoding encoding, Scheme scheme, const Options& options,
                       bool takes_any_width);

}  // namespace t2
