// The operations of the word graph, and the one table that says what each computes.
#pragma once

#include <string_view>

#include "compiler/ir/word/lane_operands.hpp"

namespace t2 {

enum class Op : uint8_t {
  /// `immediate` indexes the graph's inputs.
  Input,
  /// `immediate` indexes the graph's constants.
  Constant,
  /// A timer starts or stops here. The node has no value.
  Barrier,
  Add,
  Subtract,
  Multiply,
  Negate,
  /// A zero divisor gives a quotient of all ones, before its sign is applied.
  Divide,
  Remainder,
  And,
  Or,
  Xor,
  Not,
  /// The count of any shift is the second operand, which may have any width.
  ShiftLeft,
  ShiftRight,
  ShiftRightArithmetic,
  CircularShiftLeft,
  CircularShiftRight,
  /// Comparisons give 0 or 1. On words, that is one bit wide.
  Equal,
  Less,
  /// The operands are (c, x, y). On words it tests bit 0 of c, and on integers it is c*x + (1-c)*y.
  Select,
  Min,
  Max,
  Abs,
  /// Truncates a word, or extends it by its own signedness. It also turns a word into a residue and back: under a
  /// modulus, a signed word reads the upper half of the residues as negative.
  Convert,
  /// Lane i takes the value of lane i + `immediate`.
  Rotate,
  SumLanes,
  /// `immediate` indexes the graph's functions of reals.
  Function,
};

inline bool is_extreme(Op op) { return op == Op::Min || op == Op::Max; }

struct OpInfo {
  Op op;
  std::string_view name;
  /// Gives the result in one lane, before it wraps. It is null where lanes move, and where it needs the graph.
  Number (*in_one_lane)(const LaneOperands&) = nullptr;
  bool commutes = false;
};

constexpr bool kCommutes = true;

inline constexpr std::array kOperations = {
    OpInfo{Op::Input, "input"},
    OpInfo{Op::Constant, "constant"},
    OpInfo{Op::Barrier, "barrier"},
    OpInfo{Op::Add, "add", [](const LaneOperands& x) -> Number { return x.number(0) + x.number(1); }, kCommutes},
    OpInfo{Op::Subtract, "subtract", [](const LaneOperands& x) -> Number { return x.number(0) + -x.number(1); }},
    OpInfo{Op::Multiply, "multiply", [](const LaneOperands& x) -> Number { return x.number(0) * x.number(1); },
           kCommutes},
    OpInfo{Op::Negate, "negate", [](const LaneOperands& x) -> Number { return -x.number(0); }},
    OpInfo{Op::Divide, "divide",
           [](const LaneOperands& x) -> Number {
             return x.raw(1) == 0 ? Integer(x.view(0) < 0 ? 1 : -1) : Integer(x.view(0) / x.view(1));
           }},
    OpInfo{Op::Remainder, "remainder",
           [](const LaneOperands& x) -> Number { return x.raw(1) == 0 ? x.raw(0) : Integer(x.view(0) % x.view(1)); }},
    OpInfo{Op::And, "and", [](const LaneOperands& x) -> Number { return Integer(x.raw(0) & x.raw(1)); }, kCommutes},
    OpInfo{Op::Or, "or", [](const LaneOperands& x) -> Number { return Integer(x.raw(0) | x.raw(1)); }, kCommutes},
    OpInfo{Op::Xor, "xor", [](const LaneOperands& x) -> Number { return Integer(x.raw(0) ^ x.raw(1)); }, kCommutes},
    OpInfo{Op::Not, "not", [](const LaneOperands& x) -> Number { return Integer(~x.raw(0)); }},
    OpInfo{Op::ShiftLeft, "shift_left",
           [](const LaneOperands& x) -> Number { return Integer(x.raw(0) << x.shift_count()); }},
    OpInfo{Op::ShiftRight, "shift_right",
           [](const LaneOperands& x) -> Number { return Integer(x.raw(0) >> x.shift_count()); }},
    OpInfo{Op::ShiftRightArithmetic, "shift_right_arithmetic",
           [](const LaneOperands& x) -> Number {
             return Integer(signed_view(x.raw(0), {x.result.width, true}) >> x.shift_count());
           }},
    OpInfo{Op::CircularShiftLeft, "circular_shift_left",
           [](const LaneOperands& x) -> Number { return x.circular_left_shift(x.view(1)); }},
    OpInfo{Op::CircularShiftRight, "circular_shift_right",
           [](const LaneOperands& x) -> Number { return x.circular_left_shift(-x.view(1)); }},
    OpInfo{Op::Equal, "equal", [](const LaneOperands& x) -> Number { return Integer(x.raw(0) == x.raw(1) ? 1 : 0); },
           kCommutes},
    OpInfo{Op::Less, "less", [](const LaneOperands& x) -> Number { return Integer(x.is_less() ? 1 : 0); }},
    OpInfo{Op::Select, "select",
           [](const LaneOperands& x) -> Number {
             return x.domain == Domain::Word ? x.raw(bit_of(x.raw(0), 0) ? 1 : 2)
                                             : Integer(x.raw(0) * x.raw(1) + (1 - x.raw(0)) * x.raw(2));
           }},
    OpInfo{Op::Min, "min", [](const LaneOperands& x) -> Number { return x.raw(x.is_less() ? 0 : 1); }},
    OpInfo{Op::Max, "max", [](const LaneOperands& x) -> Number { return x.raw(x.is_less() ? 1 : 0); }},
    OpInfo{Op::Abs, "abs",
           [](const LaneOperands& x) -> Number { return x.is_negative(x.view(0)) ? Integer(-x.view(0)) : x.raw(0); }},
    OpInfo{Op::Convert, "convert",
           [](const LaneOperands& x) -> Number {
             return x.result.is_signed && x.are_residues() && x.is_negative(x.raw(0)) ? Integer(x.raw(0) - x.modulus)
                                                                                      : x.view(0);
           }},
    OpInfo{Op::Rotate, "rotate"},
    OpInfo{Op::SumLanes, "sum_lanes"},
    OpInfo{Op::Function, "function"},
};

static_assert(
    [] {
      for (size_t i = 0; i < kOperations.size(); ++i) {
        if (kOperations.at(i).op != static_cast<Op>(i)) return false;
      }
      return true;
    }(),
    "kOperations must list the operations in the order of Op");

inline const OpInfo& info_of(Op op) { return kOperations.at(static_cast<size_t>(op)); }

}  // namespace t2
