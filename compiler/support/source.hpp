// A program's text, places in it, and the messages that point at them.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace t2 {

/// A half-open range of bytes in the source. The default points nowhere.
struct Location {
  uint32_t begin = 0;
  uint32_t end = 0;
};

struct Diagnostic {
  Location where;
  std::string message;
  std::string note;
};

/// Why a compilation stopped; each is a `status` of the report.
enum class Failure : uint8_t { Error, Unsupported, Infeasible };

class CompileError : public std::runtime_error {
 public:
  CompileError(Location where, const std::string& message, std::string note = "", Failure failure = Failure::Error)
      : std::runtime_error(message), diagnostic{where, message, std::move(note)}, failure(failure) {}

  Diagnostic diagnostic;
  Failure failure;
};

class Source {
 public:
  Source(std::string path, std::string text);

  const std::string& path() const { return path_; }
  const std::string& text() const { return text_; }
  std::string_view slice(Location where) const;
  /// Returns the number of the line on which `where` starts, counted from 1.
  uint32_t line_of(Location where) const;
  std::string_view line_text(uint32_t line) const;
  /// Returns the place from a column to its line's end, both counted from 1. It points nowhere if the line is absent.
  Location rest_of_line(uint32_t line, uint32_t column) const;
  /// Formats "file:line:column: severity: message", then the source line, a caret and the note.
  std::string render(std::string_view severity, const Diagnostic& diagnostic) const;

 private:
  std::string path_;
  std::string text_;
  std::vector<uint32_t> line_starts_;
};

}  // namespace t2
