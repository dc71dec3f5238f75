// The state of eJava's type checker, shared by its files: classes, statements and expressions.
#pragma once

#include "compiler/frontend/ejava/classes.hpp"

namespace t2::ejava {

struct Class;

struct JavaType {
  enum class Kind : uint8_t { Void, Int, Boolean, EncInt, Null, Object };

  Kind kind = Kind::Void;
  const Class* of = nullptr;
  /// The number of array dimensions.
  uint32_t rank = 0;

  bool operator==(const JavaType&) const = default;
  bool is(Kind wanted) const { return kind == wanted && rank == 0; }
  bool is_reference() const { return rank > 0 || kind == Kind::Null || kind == Kind::Object; }
  bool is_number() const { return is(Kind::Int) || is(Kind::EncInt); }
  bool is_truth() const { return is(Kind::Boolean) || is(Kind::EncInt); }
  JavaType element() const { return {kind, of, rank - 1}; }
};

struct Field {
  JavaType type;
  uint32_t position = 0;
};

struct Method {
  Function* function = nullptr;
  const Class* owner = nullptr;
  JavaType result;
  std::vector<JavaType> parameters;
  /// A static method has no position in its class's layout.
  std::optional<uint32_t> position;
};

struct Class {
  std::string name;
  const WrittenClass* written = nullptr;
  Class* parent = nullptr;
  /// These two hold the inherited members too.
  std::map<std::string, Field> fields;
  std::map<std::string, Method> methods;
  /// It is null until the class has been laid out.
  ObjectLayout* layout = nullptr;
};

std::string name_of(JavaType type);
bool is_assignable(JavaType from, JavaType to);

class Checker {
 public:
  Checker(ClassBuilder& parsed, Program& program, Type secret) : parsed_(parsed), program_(program), secret_(secret) {}

  void run();

 private:
  using Kind = JavaType::Kind;

  struct Local {
    const Variable* variable = nullptr;
    JavaType type;
    /// The variable of a `for` outlives its loop, but a later declaration may take its name.
    bool may_be_hidden = false;
  };

  // Classes
  Class& class_named(Location name);
  JavaType resolve(WrittenType written);
  JavaType type_of(const Variable& variable);
  /// Returns the type that the unroller sees, to which a reference is an int.
  Type lowered(JavaType type) const;
  void lay_out(Class& whole);
  void add_method(Class& owner, const WrittenMethod& written);
  static void require_assignable(JavaType from, JavaType to, Location where);

  // Statements
  void check_method(const Method& method);
  void check_statement(Stmt& stmt);
  void check_in_own_scope(Stmt& stmt);
  void check_loop(Stmt& loop);
  void check_return(const Stmt& stmt);
  void declare(Variable& variable, JavaType type);
  const Local* find_local(const std::string& name) const;

  // Expressions
  JavaType check(Expr& expr);
  JavaType infer(Expr& expr);
  void check_as(Expr& expr, JavaType wanted);
  JavaType check_condition(Expr& expr);
  JavaType check_name(Expr& expr);
  JavaType check_field(Expr& expr);
  JavaType check_element(Expr& expr);
  JavaType check_target(Expr& expr);
  JavaType check_operator(Expr& expr, JavaType left, JavaType right);
  JavaType check_ternary(Expr& expr);
  JavaType check_creation(Expr& expr);
  JavaType check_list(Expr& expr, JavaType array);

  // Calls
  Expr* this_at(Location where);
  /// Returns the name that `expr` spells, such as `System.out`, if no variable or field has it.
  std::string global_name(const Expr& expr) const;
  std::optional<JavaType> check_builtin(Expr& expr, const std::string& name);
  JavaType check_call(Expr& expr);

  ClassBuilder& parsed_;
  Program& program_;
  Type secret_;
  std::map<std::string, Class> classes_;
  const Method* method_ = nullptr;
  std::vector<std::map<std::string, Local>> scopes_;
  size_t open_loops_ = 0;
};

}  // namespace t2::ejava
