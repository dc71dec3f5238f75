// The functional units among which a user can choose.
#pragma once

#include <cstdint>
#include <optional>

namespace t2 {

enum class Carries : uint8_t { Ripple, Prefix };
enum class Divider : uint8_t { Restoring, NonRestoring };

struct UnitChoice {
  /// If this is empty, the optimiser chooses the adder, and -O0 uses ripple carries.
  std::optional<Carries> carries;
  Divider divider = Divider::Restoring;
};

}  // namespace t2
