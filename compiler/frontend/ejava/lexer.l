%option reentrant noyywrap nounput noinput nodefault never-interactive 8bit prefix="ejava"
%option extra-type="t2::Token*"

%{
#include <memory>

#include "ejava_parser.hpp"

using Kind = t2::ejava::Parser::token;

#define YY_USER_ACTION yyextra->where = {yyextra->where.end, yyextra->where.end + static_cast<uint32_t>(yyleng)};

[[noreturn]] static void refuse(const t2::Token* token, const std::string& what, const char* advice = "") {
  throw t2::CompileError(token->where, "eJava has no " + what, advice);
}
%}

TAIL    [\x80-\xBF]
LETTER  [A-Za-z_$]|[\xC3-\xDF]{TAIL}|[\xE0\xE1\xE3-\xEF]{TAIL}{2}
SPACE   [ \t\r\n\f\v]|\xC2\xA0
COMMENT "/*"([^*]|"*"+[^*/])*

%%

{SPACE}+         ;
"//"[^\r\n]*     ;
{COMMENT}"*"+"/" ;
{COMMENT}"*"*    throw t2::CompileError(yyextra->where, "this comment is never closed with */");

 /* These say nothing about what a program computes. */
"public"|"private"|"protected"|"final"|"@Override" ;

"int"|"boolean"|"EncInt"|"void" return Kind::PRIMITIVE;
"class"    return Kind::CLASS;
"extends"  return Kind::EXTENDS;
"static"   return Kind::STATIC;
"new"      return Kind::NEW;
"return"   return Kind::RETURN;
"if"       return Kind::IF;
"else"     return Kind::ELSE;
"while"    return Kind::WHILE;
"for"      return Kind::FOR;
"break"    return Kind::BREAK;
"continue" return Kind::CONTINUE;
"true"     return Kind::TRUE;
"false"    return Kind::FALSE;
"null"     return Kind::NULL_REFERENCE;
"this"     return Kind::THIS;

"long"|"short"|"byte"|"char"|"double"|"float" refuse(yyextra, std::string("type ") + yytext, "it has int, boolean and EncInt");
"do"|"switch"|"try"|"throw"|"throws"|"import"|"package"|"interface"|"implements"|"abstract"|"instanceof"|"super" {
  refuse(yyextra, std::string("'") + yytext + "'");
}
[0-9]+"."[0-9]+ refuse(yyextra, "real numbers", "scale them to integers");
["']            refuse(yyextra, "strings or characters", "System.out.println takes one number");

{LETTER}({LETTER}|[0-9])* return Kind::NAME;
[0-9][0-9A-Za-z_]*        return Kind::INTEGER;

"["{SPACE}*"]"                 return Kind::BRACKETS;
"++"                           return Kind::INCREMENT;
"--"                           return Kind::DECREMENT;
"||"                           return Kind::OR;
"&&"                           return Kind::AND;
"=="|"!="                      return Kind::EQUALITY;
[<>]"="?                       return Kind::ORDER;
"<<"|">>"|">>>"                return Kind::SHIFT;
[*/%]                          return Kind::PRODUCT;
[!~]                           return Kind::PREFIX;
([-+*/%&|^]|"<<"|">>"|">>>")"=" return Kind::UPDATE;
[-+&|^=?:;,.()\[\]{}]          return yytext[0];

[\x00\x80-\xFF]{TAIL}*|. throw t2::CompileError(yyextra->where, "unexpected character", "programs are UTF-8 text with ASCII operators");

%%

std::vector<t2::Token> t2::ejava::tokenise(const Source& source) {
  Token current;
  yyscan_t scanner = nullptr;
  ejavalex_init_extra(&current, &scanner);
  const std::unique_ptr<void, int (*)(yyscan_t)> owner(scanner, ejavalex_destroy);
  ejava_scan_bytes(source.text().data(), static_cast<int>(source.text().size()), scanner);

  std::vector<Token> tokens;
  while ((current.kind = ejavalex(scanner)) != 0) tokens.push_back(current);
  return tokens;
}
