%require "3.6"
%language "c++"
%define api.namespace {t2::ejava}
%define api.parser.class {Parser}
%define api.value.type variant
%define api.value.automove
%define api.location.type {t2::Location}
%define parse.error custom
%define parse.lac full
%locations
%param {t2::ejava::ClassBuilder& tree}
%expect 0

%code requires {
#include "compiler/frontend/ejava/classes.hpp"
}

%code {
namespace t2::ejava {

static int yylex(Parser::value_type* /*value*/, Location* where, ClassBuilder& tree) {
  const Token token = tree.next_token();
  *where = token.where;
  return token.kind;
}

static std::vector<Expr*> with_receiver(Expr* receiver, std::vector<Expr*> arguments) {
  arguments.insert(arguments.begin(), receiver);
  return arguments;
}

}  // namespace t2::ejava
}

%token END 0 "the end of the file"
%token NAME "a name" INTEGER "an integer" PRIMITIVE "'int'" BRACKETS "'[]'"
%token CLASS "'class'" EXTENDS "'extends'" STATIC "'static'" NEW "'new'" THIS "'this'"
%token TRUE "'true'" FALSE "'false'" NULL_REFERENCE "'null'"
%token IF "'if'" ELSE "'else'" WHILE "'while'" FOR "'for'" BREAK "'break'" CONTINUE "'continue'" RETURN "'return'"
%token INCREMENT "'++'" DECREMENT "'--'" UPDATE "a compound assignment"
%token OR AND EQUALITY ORDER SHIFT PRODUCT PREFIX

%type <bool> is_static
%type <uint32_t> brackets
%type <WrittenType> type
%type <std::optional<Location>> parent
%type <Expr*> expr operand value
%type <std::vector<Expr*>> lengths values list arguments expressions optional_expr
%type <Stmt*> statement block declaration simple_statement
%type <std::vector<Stmt*>> statements
%type <Variable*> declarator parameter
%type <std::vector<Variable*>> declarators parameters parameter_list

%precedence THEN
%precedence ELSE
%right '=' UPDATE
%right '?' ':'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%left EQUALITY
%left ORDER
%left SHIFT
%left '+' '-'
%left PRODUCT
%precedence UNARY
%precedence INCREMENT DECREMENT

%%

program: class | program class | program ';' ;

class: CLASS NAME parent '{' { tree.classes.push_back({@2, $3}); } members '}' ;

parent: %empty { } | EXTENDS NAME { $$ = @2; } ;

members: %empty | members member ;

member:
  is_static declaration ';'                    { tree.add_fields(*$2, $1); }
| is_static type NAME '(' parameters ')' block { tree.add_method($2, @3, $5, $7, $1); }
| is_static NAME '(' {
    throw CompileError(@2, "a method needs a result type, and eJava has no constructors",
                       "write a method that sets the fields, and call it after new");
  }
| ';'
;

is_static: %empty { $$ = false; } | STATIC { $$ = true; } ;

type: PRIMITIVE brackets { $$ = {@1, $2}; } | NAME brackets { $$ = {@1, $2}; } ;

brackets: %empty { $$ = 0; } | brackets BRACKETS { $$ = $1 + 1; } ;

parameters: %empty { } | parameter_list ;

parameter_list: parameter { $$ = {$1}; } | parameter_list ',' parameter { $$ = append($1, $3); } ;

parameter: type NAME brackets { $$ = tree.declare(@$, $1, {tree.variable(@2, $3, nullptr)})->variables[0]; } ;

declaration: type declarators { $$ = tree.declare(@$, $1, $2); } ;

declarators: declarator { $$ = {$1}; } | declarators ',' declarator { $$ = append($1, $3); } ;

declarator:
  NAME brackets           { $$ = tree.variable(@1, $2, nullptr); }
| NAME brackets '=' value { $$ = tree.variable(@1, $2, $4); }
;

value: expr | list { $$ = tree.expr(ExprKind::ListedArray, @$, $1); } ;

list: '{' '}' { } | '{' values '}' { $$ = $2; } | '{' values ',' '}' { $$ = $2; } ;

values: value { $$ = {$1}; } | values ',' value { $$ = append($1, $3); } ;

block: '{' statements '}' { $$ = tree.stmt(StmtKind::Block, @$, $2); } ;

statements: %empty { } | statements statement { $$ = append($1, $2); } ;

simple_statement: declaration | arguments { $$ = tree.stmt(StmtKind::Expressions, @$, {}, $1); } ;

statement:
  block
| simple_statement ';'
| IF '(' expr ')' statement %prec THEN      { $$ = tree.stmt(StmtKind::If, @1, {$5}, {$3}); }
| IF '(' expr ')' statement ELSE statement  { $$ = tree.stmt(StmtKind::If, @1, {$5, $7}, {$3}); }
| WHILE '(' expr ')' statement {
    Stmt* nothing = tree.stmt(StmtKind::Block, @1);
    $$ = tree.stmt(StmtKind::Loop, @1, {nothing, $5, nothing}, {$3});
  }
| FOR '(' simple_statement ';' optional_expr ';' arguments ')' statement {
    $$ = tree.stmt(StmtKind::Loop, @1, {$3, $9, tree.stmt(StmtKind::Expressions, @7, {}, $7)}, $5);
  }
| BREAK ';'                { $$ = tree.stmt(StmtKind::Break, @1); }
| CONTINUE ';'             { $$ = tree.stmt(StmtKind::Continue, @1); }
| RETURN optional_expr ';' { $$ = tree.stmt(StmtKind::Return, @1, {}, $2); }
;

optional_expr: %empty { } | expr { $$ = {$1}; } ;

arguments: %empty { } | expressions ;

expressions: expr { $$ = {$1}; } | expressions ',' expr { $$ = append($1, $3); } ;

expr:
  operand
| expr '=' expr              { $$ = tree.expr(ExprKind::Assign, @$, {$1, $3}); }
| expr UPDATE expr           { $$ = tree.update(@$, $1, @2, $3); }
| expr '?' expr ':' expr     { $$ = tree.expr(ExprKind::Ternary, @$, {$1, $3, $5}); }
| expr OR expr               { $$ = tree.binary(@$, $1, @2, $3); }
| expr AND expr              { $$ = tree.binary(@$, $1, @2, $3); }
| expr '|' expr              { $$ = tree.binary(@$, $1, @2, $3); }
| expr '^' expr              { $$ = tree.binary(@$, $1, @2, $3); }
| expr '&' expr              { $$ = tree.binary(@$, $1, @2, $3); }
| expr EQUALITY expr         { $$ = tree.binary(@$, $1, @2, $3); }
| expr ORDER expr            { $$ = tree.binary(@$, $1, @2, $3); }
| expr SHIFT expr            { $$ = tree.binary(@$, $1, @2, $3); }
| expr '+' expr              { $$ = tree.binary(@$, $1, @2, $3); }
| expr '-' expr              { $$ = tree.binary(@$, $1, @2, $3); }
| expr PRODUCT expr          { $$ = tree.binary(@$, $1, @2, $3); }
| PREFIX expr %prec UNARY    { $$ = tree.prefix(@$, @1, $2); }
| '-' expr %prec UNARY       { $$ = tree.negation(@$, @1, $2); }
| '+' expr %prec UNARY       { $$ = $2; }
| INCREMENT expr %prec UNARY { $$ = tree.step(ExprKind::Update, @$, $2, "+"); }
| DECREMENT expr %prec UNARY { $$ = tree.step(ExprKind::Update, @$, $2, "-"); }
| expr INCREMENT             { $$ = tree.step(ExprKind::PostUpdate, @$, $1, "+"); }
| expr DECREMENT             { $$ = tree.step(ExprKind::PostUpdate, @$, $1, "-"); }
| NEW PRIMITIVE lengths brackets { $$ = tree.creation(ExprKind::NewArray, @$, {@2, $4}, $3); }
| NEW NAME lengths brackets      { $$ = tree.creation(ExprKind::NewArray, @$, {@2, $4}, $3); }
| NEW type list                  { $$ = tree.creation(ExprKind::ListedArray, @$, $2, $3); }
;

lengths: '[' expr ']' { $$ = {$2}; } | lengths '[' expr ']' { $$ = append($1, $3); } ;

operand:
  INTEGER                            { $$ = tree.integer(@1, true); }
| TRUE                               { $$ = tree.literal(@1, PublicValue::of_truth(true), Base::Boolean); }
| FALSE                              { $$ = tree.literal(@1, PublicValue::of_truth(false), Base::Boolean); }
| NULL_REFERENCE                     { $$ = tree.literal(@1, {}, Base::Void); }
| NAME                               { $$ = tree.named(ExprKind::Name, @$, @1, {}); }
| THIS                               { $$ = tree.named(ExprKind::Name, @$, @1, {}); }
| '(' expr ')'                       { $$ = $2; $$->where = @$; }
| '(' PRIMITIVE ')'                  { throw CompileError(@$, "eJava has no casts", "an int becomes an EncInt by itself"); }
| NEW NAME '(' arguments ')'         { $$ = tree.creation(ExprKind::NewObject, @$, {@2}, $4); }
| NAME '(' arguments ')'             { $$ = tree.named(ExprKind::Call, @$, @1, $3); }
| operand '.' NAME '(' arguments ')' { $$ = tree.named(ExprKind::MethodCall, @$, @3, with_receiver($1, $5)); }
| operand '.' NAME                   { $$ = tree.named(ExprKind::Field, @$, @3, {$1}); }
| operand '[' expr ']'               { $$ = tree.expr(ExprKind::Element, @$, {$1, $3}); }
;

%%

void t2::ejava::Parser::error(const Location& where, const std::string& message) { throw CompileError(where, message); }

void t2::ejava::Parser::report_syntax_error(const context& state) const { tree.refuse_token<Parser>(state); }
