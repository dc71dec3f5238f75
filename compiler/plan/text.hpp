#pragma once

#include "compiler/plan/plan.hpp"

namespace t2 {

/// Lists a planned circuit for --dump, with the level, the scale and the bound on the noise of each result.
std::string text_of(const Plan& plan, const Source& source);

}  // namespace t2
