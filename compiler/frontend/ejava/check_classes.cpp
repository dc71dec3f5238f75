// Finds the classes, their parents and their members, and says which types convert to which.
#include <fmt/core.h>

#include <ranges>
#include <set>

#include "compiler/frontend/ejava/checker.hpp"

namespace t2::ejava {
namespace {

/// Each class copies what it inherits, so a longer line of parents would take much memory.
constexpr size_t kLongestLineage = 256;

}  // namespace

bool is_assignable(JavaType from, JavaType to) {
  using Kind = JavaType::Kind;
  if (from.is(Kind::Null)) return to.is_reference();
  if (from == to) return !from.is(Kind::Void);
  if (from.is(Kind::Int)) return to.is(Kind::EncInt);
  // An array converts only to its own type, since nothing checks a store into it while the program runs.
  if (!from.is(Kind::Object) || !to.is(Kind::Object)) return false;
  const Class* ancestor = from.of;
  while (ancestor != nullptr && ancestor != to.of) ancestor = ancestor->parent;
  return ancestor != nullptr;
}

void check(ClassBuilder& parsed, Program& program, Type secret) { Checker(parsed, program, secret).run(); }

std::string name_of(JavaType type) {
  static constexpr std::array kNames = {"void", "int", "boolean", "EncInt", "null"};
  std::string name = type.of != nullptr ? type.of->name : kNames.at(static_cast<size_t>(type.kind));
  for (uint32_t i = 0; i < type.rank; ++i) name += "[]";
  return name;
}

void Checker::run() {
  for (const WrittenClass& written : parsed_.classes) {
    const std::string name = parsed_.text(written.name);
    if (!classes_.try_emplace(name, Class{name, &written}).second)
      throw CompileError(written.name, fmt::format("the class '{}' is already defined", name));
  }
  for (auto& [name, each] : classes_) {
    if (each.written->parent) each.parent = &class_named(*each.written->parent);
  }
  for (const WrittenClass& written : parsed_.classes) {
    std::vector<Class*> lineage;
    for (Class* each = &class_named(written.name); each != nullptr; each = each->parent) {
      if (std::ranges::count(lineage, each) > 0)
        throw CompileError(each->written->name, fmt::format("the class '{}' inherits from itself", each->name));
      lineage.push_back(each);
      if (lineage.size() > kLongestLineage)
        throw CompileError(written.name, fmt::format("a class may have at most {} ancestors", kLongestLineage - 1));
    }
    for (Class* each : std::views::reverse(lineage)) lay_out(*each);
  }
  if (program_.main == nullptr) {
    throw CompileError(parsed_.classes[0].name, "no class has a main method",
                       "write public static void main(String[] args) { ... }");
  }
  for (const WrittenClass& written : parsed_.classes) {
    for (const WrittenMethod& method : written.methods)
      check_method(class_named(written.name).methods.at(method.function->name));
  }
}

Class& Checker::class_named(Location name) {
  const auto found = classes_.find(parsed_.text(name));
  if (found == classes_.end()) throw CompileError(name, fmt::format("there is no class '{}'", parsed_.text(name)));
  return found->second;
}

JavaType Checker::resolve(WrittenType written) {
  for (const Kind kind : {Kind::Void, Kind::Int, Kind::Boolean, Kind::EncInt}) {
    if (name_of({kind}) != parsed_.text(written.name)) continue;
    if (kind == Kind::Void && written.rank > 0) throw CompileError(written.name, "an array cannot hold void");
    return {kind, nullptr, written.rank};
  }
  return {Kind::Object, &class_named(written.name), written.rank};
}

JavaType Checker::type_of(const Variable& variable) {
  const JavaType type = resolve(parsed_.written_types.at(&variable));
  if (type.is(Kind::Void)) throw CompileError(variable.where, fmt::format("'{}' cannot be void", variable.name));
  return type;
}

// A boolean is an int to the unroller too, which makes it print as 0 or 1.
Type Checker::lowered(JavaType type) const {
  return type.is(Kind::EncInt) ? secret_ : Type{type.is(Kind::Void) ? Base::Void : Base::Int};
}

void Checker::lay_out(Class& whole) {
  if (whole.layout != nullptr) return;
  whole.layout = &program_.java.value().layouts.emplace_back();
  if (whole.parent != nullptr) {
    *whole.layout = *whole.parent->layout;
    whole.fields = whole.parent->fields;
    whole.methods = whole.parent->methods;
  }
  std::set<std::string> own;
  for (const Variable* field : whole.written->fields) {
    if (!own.insert(field->name).second)
      throw CompileError(field->where, fmt::format("the field '{}' is already declared", field->name));
    // As in Java, a field hides its parent's of the same name, and both exist.
    whole.fields[field->name] = {type_of(*field), static_cast<uint32_t>(whole.layout->fields.size())};
    whole.layout->fields.push_back(lowered(type_of(*field)));
  }
  for (const WrittenMethod& method : whole.written->methods) add_method(whole, method);
}

void Checker::add_method(Class& owner, const WrittenMethod& written) {
  Function& function = *written.function;
  if (written.is_static && function.name == "main") {
    // Its strings are of no use to a program that has none.
    function.parameters.clear();
    if (program_.main == nullptr) program_.main = &function;
  }
  Method method{&function, &owner, resolve(written.result)};
  function.result = lowered(method.result);
  for (const Variable* parameter : function.parameters) method.parameters.push_back(type_of(*parameter));

  std::vector<const Function*>& table = owner.layout->methods;
  if (const auto found = owner.methods.find(function.name); found != owner.methods.end()) {
    const Method& earlier = found->second;
    if (earlier.owner == &owner) {
      throw CompileError(function.where, fmt::format("the method '{}' is already defined", function.name),
                         "eJava has no overloading; give each method a name of its own");
    }
    const bool has_fitting_result = method.result == earlier.result ||
                                    (method.result.is_reference() && is_assignable(method.result, earlier.result));
    if (method.parameters != earlier.parameters || !has_fitting_result ||
        written.is_static == earlier.position.has_value()) {
      throw CompileError(
          function.where,
          fmt::format("'{}' must have the parameters and the result of the method of {} that it overrides",
                      function.name, earlier.owner->name));
    }
    method.position = earlier.position;
  } else if (!written.is_static) {
    method.position = table.size();
    table.emplace_back();
  }
  if (method.position) {
    table[*method.position] = &function;
    function.parameters.insert(function.parameters.begin(),
                               &program_.variables.emplace_back(Variable{.name = "this", .where = function.where}));
  }
  owner.methods[function.name] = std::move(method);
}

void Checker::require_assignable(JavaType from, JavaType to, Location where) {
  if (is_assignable(from, to)) return;
  const bool would_decrypt = from.is(Kind::EncInt) && !to.is_reference();
  throw CompileError(
      where, fmt::format("cannot convert {} to {}", name_of(from), name_of(to)),
      would_decrypt ? "the server cannot decrypt; keep it in an EncInt, which only println and answer reveal" : "");
}

}  // namespace t2::ejava
