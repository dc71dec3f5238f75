// The format that all dumps share: one step on each line, with the source line that it comes from.
#pragma once

#include <fmt/format.h>

#include <span>

#include "compiler/support/source.hpp"

namespace t2 {

class Listing {
 public:
  explicit Listing(const Source& source) : source_(source) {}

  void add_line(std::string_view line) { text_.append(line).push_back('\n'); }
  void add_step(size_t number, std::string_view step, Location where) {
    const std::string numbered = fmt::format("%{} = {}", number, step);
    add_line(where.end == 0 ? numbered : fmt::format("{:<44} ; line {}", numbered, source_.line_of(where)));
  }
  std::string take() { return std::move(text_); }

 private:
  const Source& source_;
  std::string text_;
};

/// Lists each operand as in " %3 %7".
inline std::string operands_text(std::span<const uint32_t> operands) {
  return operands.empty() ? "" : fmt::format(" %{}", fmt::join(operands, " %"));
}

/// Lists `count` items in brackets. A long list shows only its start, and its length.
template <typename TextAt>
std::string list_text(size_t count, TextAt text_at) {
  constexpr size_t kMostShown = 16;
  std::string text;
  for (size_t i = 0; i < std::min(count, kMostShown); ++i) text.append(i > 0 ? " " : "").append(text_at(i));
  return count > kMostShown ? fmt::format("[{} ... {} in all]", text, count) : fmt::format("[{}]", text);
}

}  // namespace t2
