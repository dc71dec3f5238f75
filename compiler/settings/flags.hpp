// The rows of flags.json, from which t2c builds its command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace t2 {

struct Flag {
  /// The flag as it is typed, such as `--lanes`.
  std::string spelling;
  std::string help;
  /// The values that the flag allows, as they are typed. If there are none, it allows any within its range.
  std::vector<std::string> choices;
  std::optional<std::pair<uint64_t, uint64_t>> range;
  std::optional<std::pair<double, double>> real_range;
  /// A word that the flag takes beside the numbers in its range. It stands for 0.
  std::string word;
};

/// Returns the row with this name, and throws std::logic_error if there is none.
Flag flag_named(std::string_view name);

}  // namespace t2
