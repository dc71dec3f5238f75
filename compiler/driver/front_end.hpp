// Takes a program in any of the languages to its word graph.
#pragma once

#include "compiler/frontend/common/unrolled.hpp"
#include "compiler/frontend/t2dsl/syntax.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

class FrontEnd {
 public:
  /// Settles the program's encoding. A T2DSL program is also parsed and checked.
  FrontEnd(const Source& source, const std::vector<Target>& targets, const Options& options);

  Encoding encoding() const { return encoding_; }
  uint32_t width() const { return width_; }
  bool names_residues() const { return program_ && program_->mentions(Base::EncMod); }

  /// Runs the program's public parts, and records its encrypted ones.
  Unrolled run(std::vector<Diagnostic>& warnings) const;

 private:
  Unrolled fill(Graph blank, std::vector<Diagnostic>& warnings) const;

  const Source& source_;
  const Options& options_;
  uint32_t width_;
  Encoding encoding_ = Encoding::Bin;
  std::optional<Program> program_;
};

}  // namespace t2
