// Tokens, between the lexer and the parser.
#pragma once

#include <vector>

#include "compiler/support/source.hpp"

namespace t2 {

struct Token {
  /// A punctuation character, or one of the grammar's named tokens.
  int kind = 0;
  Location where;
};

/// Splits the source into tokens. Each symbol is one token, and any word that the original dialect does not reserve is
/// a name.
std::vector<Token> tokenise(const Source& source);

/// Joins symbols that touch into the longest operator that they spell, and gives each operator its kind of token.
void join_operators(std::vector<Token>& tokens, const Source& source);

/// Turns names into the newer keywords where no program in the original dialect could have a name.
void mark_contextual_words(std::vector<Token>& tokens, const Source& source);

}  // namespace t2
