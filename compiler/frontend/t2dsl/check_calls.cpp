// Checks calls of the program's functions and of the builtins.
#include <fmt/core.h>

#include "compiler/frontend/t2dsl/checker.hpp"

namespace t2 {
namespace {

struct Signature {
  Builtin builtin;
  size_t arguments;
};

const std::unordered_map<std::string_view, Signature>& builtins() {
  static const std::unordered_map<std::string_view, Signature> table = {
      {"print", {Builtin::Print, 1}},
      {"print_batched", {Builtin::PrintBatched, 2}},
      {"rotate_left", {Builtin::RotateLeft, 2}},
      {"rotate_right", {Builtin::RotateRight, 2}},
      {"reduce_noise", {Builtin::ReduceNoise, 1}},
      {"match_params", {Builtin::MatchParams, 2}},
      {"tstart", {Builtin::TimerStart, 0}},
      {"tstop", {Builtin::TimerStop, 0}},
      {"min", {Builtin::Min, 2}},
      {"max", {Builtin::Max, 2}},
      {"abs", {Builtin::Abs, 1}},
      {"rotl", {Builtin::CircularShiftLeft, 2}},
      {"rotr", {Builtin::CircularShiftRight, 2}},
      {"sum_lanes", {Builtin::SumLanes, 1}},
  };
  return table;
}

void require_arguments(const Expr& call, size_t count) {
  if (call.operands.size() == count) return;
  throw CompileError(call.where, fmt::format("'{}' takes {} argument{}, not {}", call.name, count,
                                             count == 1 ? "" : "s", call.operands.size()));
}

}  // namespace

Type Checker::check_call(Expr& call) {
  if (const auto defined = functions_.find(call.name); defined != functions_.end()) {
    const Function& function = *defined->second;
    if (function_ == nullptr && function.visible_globals > visible_globals_) {
      throw CompileError(call.where, fmt::format("'{}' must be defined above the global that calls it", call.name));
    }
    require_arguments(call, function.parameters.size());
    for (size_t i = 0; i < call.operands.size(); ++i) check_assignable(*call.operands[i], function.parameters[i]->type);
    call.function = &function;
    return function.result;
  }
  const auto builtin = builtins().find(call.name);
  if (builtin == builtins().end())
    throw CompileError(call.where, fmt::format("function '{}' is not declared", call.name));
  require_arguments(call, builtin->second.arguments);
  call.builtin = builtin->second.builtin;
  return check_builtin(call);
}

Type Checker::check_encrypted(Expr& argument, const Expr& call) {
  const Type type = check_scalar(argument);
  if (!type.encrypted()) {
    throw CompileError(argument.where, fmt::format("'{}' needs an encrypted value, not {}", call.name, name_of(type)));
  }
  return type;
}

Type Checker::check_builtin(Expr& call) {
  const std::vector<Expr*>& arguments = call.operands;
  const std::string feature = fmt::format("'{}' on an encrypted value", call.name);
  switch (call.builtin) {
    case Builtin::Print:
      if (check_expr(*arguments[0]).base == Base::Void)
        throw CompileError(arguments[0]->where, "this call returns no value");
      return {};
    case Builtin::PrintBatched:
      check_encrypted(*arguments[0], call);
      check_public_integer(*arguments[1], "the number of lanes");
      return {};
    case Builtin::RotateLeft:
    case Builtin::RotateRight:
      check_encrypted(*arguments[0], call);
      check_target(*arguments[0]);
      check_public_integer(*arguments[1], "the rotation count");
      return {};
    case Builtin::ReduceNoise:
    case Builtin::MatchParams:
      for (Expr* argument : arguments) {
        if (!check_expr(*argument).encrypted()) check_encrypted(*argument, call);
      }
      return {};
    case Builtin::Min:
    case Builtin::Max:
    case Builtin::Abs: {
      const Type first = check_scalar(*arguments[0]);
      const Type type = mix(first, arguments.size() > 1 ? check_scalar(*arguments[1]) : first, call.where);
      if (type.encrypted()) require_exact(feature, call.where);
      for (const Expr* argument : arguments) meet(*argument, type);
      return type;
    }
    case Builtin::CircularShiftLeft:
    case Builtin::CircularShiftRight: {
      const Type word = check_encrypted(*arguments[0], call);
      require_words(feature, call.where);
      require_bits(feature, mix(word, check_scalar(*arguments[1]), arguments[1]->where), call.where);
      return word;
    }
    case Builtin::SumLanes:
      if (!options_.has_lanes)
        throw CompileError(call.where, "'sum_lanes' needs a fixed number of lanes", "pass --lanes L");
      return check_encrypted(*arguments[0], call);
    case Builtin::TimerStart:
    case Builtin::TimerStop: return {};
    case Builtin::None: break;
  }
  throw std::logic_error("not a builtin");
}

}  // namespace t2
