// The values that the user supplies for a program's `input` declarations.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compiler/graph/number.hpp"
#include "t2dsl/source.hpp"

namespace t2 {

struct InputDeclaration {
  std::string name;
  Location where;
  std::vector<size_t> shape;
  /// How many values each element holds; 0 for one that is never a list.
  size_t lanes = 0;
  /// Integers or doubles, as the input is.
  Number low;
  Number high;
  bool is_secret = false;
  /// Where a secret input starts among the program's secrets.
  size_t first_secret = 0;
};

class Inputs {
 public:
  /// Reads the JSON object that docs/formats.md describes. An empty path supplies nothing.
  Inputs(const std::string& path, bool secrets_required);
  ~Inputs();

  /// The values in row order, lanes innermost. Empty only for an absent secret that is not required.
  std::optional<std::vector<Number>> read(const InputDeclaration& declaration) const;
  void reject_unknown(const std::vector<std::string>& declared) const;

 private:
  struct Document;
  std::unique_ptr<Document> document_;
  bool secrets_required_;
};

}  // namespace t2
