#include "compiler/support/source.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace t2 {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
/// The number of bytes shown on each side of the caret, so that a generated one-line program stays readable.
constexpr size_t kContext = 100;

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

size_t count_characters(std::string_view text) {
  return static_cast<size_t>(std::ranges::count_if(text, starts_character));
}

size_t character_boundary(std::string_view text, size_t position) {
  position = std::min(position, text.size());
  while (position > 0 && position < text.size() && !starts_character(text[position])) --position;
  return position;
}

}  // namespace

Source::Source(std::string path, std::string text) : path_(std::move(path)), text_(std::move(text)), line_starts_{0} {
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  for (uint32_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n')) line_starts_.push_back(i + 1);
  }
}

std::string_view Source::slice(Location where) const {
  return std::string_view(text_).substr(where.begin, where.end - where.begin);
}

uint32_t Source::line_of(Location where) const {
  return static_cast<uint32_t>(std::ranges::upper_bound(line_starts_, where.begin) - line_starts_.begin());
}

std::string_view Source::line_text(uint32_t line) const {
  const std::string_view rest = std::string_view(text_).substr(line_starts_[line - 1]);
  return rest.substr(0, rest.find_first_of("\r\n"));
}

Location Source::rest_of_line(uint32_t line, uint32_t column) const {
  if (line == 0 || line > line_starts_.size()) return {};
  const auto length = static_cast<uint32_t>(line_text(line).size());
  return {line_starts_[line - 1] + std::min(std::max(column, 1U) - 1, length), line_starts_[line - 1] + length};
}

std::string Source::render(std::string_view severity, const Diagnostic& diagnostic) const {
  const std::string note = diagnostic.note.empty() ? "" : fmt::format("note: {}\n", diagnostic.note);
  const Location where = diagnostic.where;
  if (where.end == 0) return fmt::format("{}: {}: {}\n{}", path_, severity, diagnostic.message, note);

  const uint32_t line = line_of(where);
  const std::string_view text = line_text(line);
  const size_t offset = std::min<size_t>(where.begin - line_starts_[line - 1], text.size());
  const size_t first = character_boundary(text, offset - std::min(offset, kContext));
  const size_t last = character_boundary(text, offset + kContext);

  std::string shown(text.substr(first, last - first));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' && byte != '\t'; }, '?');
  std::string marker;
  for (const char byte : text.substr(first, offset - first)) {
    if (starts_character(byte)) marker += byte == '\t' ? '\t' : ' ';
  }
  const size_t length = count_characters(text.substr(offset, std::min<size_t>(where.end - where.begin, last - offset)));
  marker += '^' + std::string(std::max<size_t>(length, 1) - 1, '~');
  return fmt::format("{}:{}:{}: {}: {}\n{:5} | {}\n      | {}\n{}", path_, line,
                     count_characters(text.substr(0, offset)) + 1, severity, diagnostic.message, line, shown, marker,
                     note);
}

}  // namespace t2
