%option reentrant noyywrap nounput noinput nodefault never-interactive 8bit
%option extra-type="t2::Token*"

%{
#include <memory>

#include "parser.hpp"
#include "compiler/frontend/t2dsl/token.hpp"

using Kind = t2::Parser::token;

#define YY_USER_ACTION yyextra->where = {yyextra->where.end, yyextra->where.end + static_cast<uint32_t>(yyleng)};
%}

 /* Names may hold any UTF-8 character outside the blocks of Latin-1 symbols and U+2000 to U+2FFF. */
TAIL     [\x80-\xBF]
WIDE     \xC2[\xAA\xB5\xBA]|[\xC3-\xDF]{TAIL}|[\xE0\xE1\xE3-\xEF]{TAIL}{2}|\xE2[\x84\x85]{TAIL}|[\xF0-\xF4]{TAIL}{3}
LETTER   [A-Za-z_$]|{WIDE}
DIGITS   [0-9]+
EXPONENT [eE][-+]?{DIGITS}
COMMENT  "/*"([^*]|"*"+[^*/])*

%%

([ \t\r\n\f\v]|\xC2\xA0)+ ;
"//"[^\r\n]*              ;
{COMMENT}"*"+"/"          ;
{COMMENT}"*"*             throw t2::CompileError(yyextra->where, "this comment is never closed with */");

"void"      return Kind::VOID;
"boolean"   return Kind::BOOLEAN;
"int"       return Kind::INT;
"double"    return Kind::DOUBLE;
"EncInt"    return Kind::ENC_INT;
"EncDouble" return Kind::ENC_DOUBLE;
"new"       return Kind::NEW;
"return"    return Kind::RETURN;
"if"        return Kind::IF;
"else"      return Kind::ELSE;
"while"     return Kind::WHILE;
"for"       return Kind::FOR;
"true"      return Kind::TRUE;
"false"     return Kind::FALSE;

{LETTER}({LETTER}|[0-9])* return Kind::NAME;

 /* "0..15" is two integers, although "0." is a real. */
{DIGITS}/".."                                        return Kind::INTEGER;
({DIGITS}"."[0-9]*|"."{DIGITS}){EXPONENT}?|{DIGITS}{EXPONENT} return Kind::REAL;
[0-9][0-9A-Za-z_]*                                   return Kind::INTEGER;

".."   return Kind::DOTS;
[-+*/%&|^~!<>=?:;,.()\[\]{}] return yytext[0];

"#" throw t2::CompileError(yyextra->where, "T2DSL has no preprocessor", "write `const int N = 8;`, which -D N=16 overrides");
[\x00\x80-\xFF]{TAIL}* throw t2::CompileError(yyextra->where, "unexpected character", "programs are UTF-8 text with ASCII operators");
. throw t2::CompileError(yyextra->where, "unexpected character");

%%

std::vector<t2::Token> t2::tokenise(const Source& source) {
  Token current;
  yyscan_t scanner = nullptr;
  yylex_init_extra(&current, &scanner);
  const std::unique_ptr<void, int (*)(yyscan_t)> owner(scanner, yylex_destroy);
  yy_scan_bytes(source.text().data(), static_cast<int>(source.text().size()), scanner);

  std::vector<Token> tokens;
  while ((current.kind = yylex(scanner)) != 0) tokens.push_back(current);
  return tokens;
}
