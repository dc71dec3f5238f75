// Juliet assembly: its plaintext instructions run here, and its encrypted ones become a word graph.
#pragma once

#include "compiler/frontend/common/operators.hpp"
#include "compiler/frontend/common/unrolled.hpp"

namespace t2::juliet {

enum class Action : uint8_t {
  Operate,
  OperateAndInvert,
  Invert,
  Select,
  Encrypt,
  Move,
  MoveIf,
  Jump,
  JumpIf,
  /// Compares two operands, and jumps if that holds.
  Branch,
  Store,
  Load,
  Read,
  Seek,
  Print,
  Return,
  ReturnIf,
};

/// The two ways in which the assembly is written.
enum class Dialect : uint8_t {
  /// A .jal file follows the dissertation: plaintext words are as wide as encrypted ones.
  Dissertation,
  /// An .asm file is as eJava's own compiler writes it: plaintext words are signed and have 64 bits, `zero` and `hp`
  /// have their meanings, and a plaintext instruction becomes encrypted where it must.
  Compiled,
};

constexpr uint32_t kNoRegister = UINT32_MAX;

/// A register, an immediate, or for an address the sum of both.
struct Operand {
  Location where;
  std::string_view text;
  uint32_t reg = kNoRegister;
  Integer immediate;
};

/// What an arithmetic instruction does to encrypted words, and to plaintext ones.
struct Computation {
  const Operator* op = nullptr;
  /// Gives the result for words of `width` bits, before it wraps.
  Integer (*in_the_clear)(const Integer& a, const Integer& b, uint32_t width) = nullptr;
};

struct Instruction {
  Location where;
  /// The instruction's name, without the prefix `e` or `p` that gives its domain.
  std::string_view name;
  Action action = Action::Move;
  Computation computation;
  bool is_encrypted = false;
  /// Whether the domain was written, as in `eadd`.
  bool has_prefix = false;
  std::vector<Operand> operands;
};

struct Assembly {
  Dialect dialect = Dialect::Dissertation;
  std::vector<Instruction> instructions;
  size_t registers = 0;
};

/// Parses a program. The result points into `source`, which must outlive it.
Assembly assemble(const Source& source, Dialect dialect, uint32_t width, std::vector<Diagnostic>& warnings);

/// Runs a program, whose tapes are the inputs `public_tape` and `private_tape`.
Unrolled execute(const Assembly& assembly, uint32_t width, Graph blank, Inputs& inputs, const Limits& limits,
                 std::vector<Diagnostic>& warnings);

}  // namespace t2::juliet
