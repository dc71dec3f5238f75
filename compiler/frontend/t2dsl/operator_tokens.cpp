#include <array>

#include "compiler/frontend/common/operators.hpp"
#include "compiler/frontend/t2dsl/token.hpp"
#include "parser.hpp"

namespace t2 {
namespace {

/// The length of `>>>=`.
constexpr size_t kLongestOperator = 4;

/// Returns the grammar's token for these symbols, or 0 if they spell no operator.
int operator_token(std::string_view symbols) {
  using Named = Parser::token;
  // These are in the order of Notation.
  static constexpr std::array kInfixTokens = {Named::OR,      Named::AND,      Named::BIT_OR, Named::BIT_XOR,
                                              Named::BIT_AND, Named::EQUALITY, Named::ORDER,  Named::SHIFT,
                                              Named::SUM,     Named::PRODUCT};
  // The grammar also uses these in types, as in EncUint<2 * W>, so they stay characters.
  if (symbols.size() == 1 && std::string_view("+-*/<>").find(symbols[0]) != std::string_view::npos) return symbols[0];
  if (symbols == "++") return Named::INCREMENT;
  if (symbols == "--") return Named::DECREMENT;
  if (const Operator* op = find_infix(symbols)) return kInfixTokens.at(static_cast<size_t>(op->notation));
  if (find_prefix(symbols) != nullptr) return Named::PREFIX;
  const Operator* applied = symbols.ends_with('=') ? find_infix(symbols.substr(0, symbols.size() - 1)) : nullptr;
  return applied != nullptr && applied->typing != Typing::Truth ? Named::UPDATE : 0;
}

bool is_symbol(const Token& token) {
  return token.kind < 128 && std::string_view(",;()[]{}").find(static_cast<char>(token.kind)) == std::string_view::npos;
}

}  // namespace

void join_operators(std::vector<Token>& tokens, const Source& source) {
  size_t kept = 0;
  for (size_t first = 0, length = 1; first < tokens.size(); first += length) {
    Token joined = tokens[first];
    const uint32_t begin = joined.where.begin;
    length = 1;
    for (uint32_t i = 0; i < kLongestOperator && first + i < tokens.size(); ++i) {
      if (!is_symbol(tokens[first + i]) || tokens[first + i].where.begin != begin + i) break;
      const Location where{begin, begin + i + 1};
      if (const int kind = operator_token(source.slice(where))) {
        joined = {kind, where};
        length = i + 1;
      }
    }
    tokens[kept++] = joined;
  }
  tokens.resize(kept);
}

}  // namespace t2
