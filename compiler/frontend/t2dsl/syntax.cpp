#include "compiler/frontend/t2dsl/syntax.hpp"

#include <algorithm>

namespace t2 {

bool Program::mentions(Base base) const {
  const auto names_it = [base](const auto& node) { return node.written.base == base; };
  return std::ranges::any_of(variables, names_it) || std::ranges::any_of(expressions, names_it) ||
         std::ranges::any_of(functions, names_it);
}

bool Program::has_inputs() const { return std::ranges::any_of(globals, &Variable::is_input); }

}  // namespace t2
