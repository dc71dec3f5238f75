// The sizes past which a program is refused. `--limit NAME=VALUE` raises one.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/support/source.hpp"

namespace t2 {

struct Limit {
  std::string_view name;
  std::string_view unit;
  uint64_t most;

  /// Refuses `subject` when `amount` is past the limit.
  void enforce(uint64_t amount, Location where, std::string_view subject) const {
    if (amount > most) refuse(where, subject);
  }

  [[noreturn]] void refuse(Location where, std::string_view subject) const {
    throw CompileError(where,
                       std::string(subject) + " exceeds the limit of " + std::to_string(most) + " " + std::string(unit),
                       "if that is intended, raise the limit with --limit " + std::string(name) + "=N");
  }
};

struct Limits {
  Limit source{"source", "bytes", 16U << 20U};
  Limit nesting{"nesting", "nested levels", 10'000};
  Limit steps{"steps", "unrolling steps", 200'000'000};
  Limit elements{"elements", "elements", 1U << 24U};
  Limit live{"live", "elements in all arrays together", 1U << 28U};
  Limit outputs{"outputs", "printed values", 1U << 20U};
  Limit operations{"operations", "operations", 20'000'000};
  /// Past this the compiler tries no more layouts, and keeps the best so far.
  Limit search{"search", "units of work for each node", 1000};
  Limit width{"width", "bits", 1024};
};

}  // namespace t2
