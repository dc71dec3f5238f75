// Tokens, between the lexer and the parser.
#pragma once

#include <vector>

#include "compiler/frontend/common/public_value.hpp"
#include "compiler/support/source.hpp"

namespace t2 {

struct Token {
  /// A punctuation character, or one of the grammar's named tokens.
  int kind = 0;
  Location where;
  /// What a compound assignment applies.
  Operator op = Operator::Add;
};

/// Every word that the original dialect does not reserve comes back as a name.
std::vector<Token> tokenise(const Source& source);

/// Turns names into the newer keywords where no program in the original dialect could have a name.
void mark_contextual_words(std::vector<Token>& tokens, const Source& source);

}  // namespace t2
