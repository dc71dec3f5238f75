// The abstract machine. A register or a cell of memory holds a public word, or the node of an encrypted one.
#include <fmt/core.h>

#include "compiler/frontend/common/tapes.hpp"
#include "compiler/frontend/common/word_builder.hpp"
#include "compiler/frontend/juliet/juliet.hpp"

namespace t2::juliet {
namespace {

/// An instruction takes about as long as this many steps of T2DSL.
constexpr uint64_t kStepsForAnInstruction = 10;
constexpr uint32_t kCompiledWordBits = 64;

struct Value {
  Integer number;
  NodeId node = kNoNode;
  /// Whether the value came from comparisons alone.
  bool is_truth = false;
  /// Whether an encrypted value came from constants alone, so that `number` holds it too.
  bool is_known = false;

  bool encrypted() const { return node != kNoNode; }
};

class Machine {
 public:
  Machine(const Assembly& assembly, uint32_t width, Graph blank, Inputs& inputs, const Limits& limits,
          std::vector<Diagnostic>& warnings)
      : program_(assembly.instructions),
        type_{Base::EncUint, width},
        is_compiled_(assembly.dialect == Dialect::Compiled),
        limits_(limits),
        result_{.graph = std::move(blank)},
        words_(result_.graph, warnings),
        tapes_(tape_format(), result_, inputs, limits),
        registers_(assembly.registers) {}

  Unrolled run() {
    for (uint64_t steps = 0; counter_ < program_.size(); steps += kStepsForAnInstruction) {
      limits_.steps.enforce(steps, last_jump_, "this loop may never end: it");
      step(program_[counter_++]);
    }

    tapes_.finish();
    return std::move(result_);
  }

 private:
  TapeFormat tape_format() const {
    const uint32_t bits = is_compiled_ ? std::max(kCompiledWordBits, type_.width) : type_.width;
    return {type_.width, word_type(type_), is_compiled_ ? Integer(-power_of_two(bits - 1)) : Integer(0),
            power_of_two(bits) - 1};
  }

  /// Reduces the result of a plaintext instruction to a word.
  Integer wrapped(const Integer& number) const {
    if (!is_compiled_) return low_bits(number, type_.width);
    const Integer half = power_of_two(kCompiledWordBits - 1);
    return low_bits(number + half, kCompiledWordBits) - half;
  }

  /// Whether a plaintext instruction cannot read the operand.
  bool is_secret(const Operand& operand) const {
    const Value* held = operand.reg == kNoRegister ? nullptr : &registers_[operand.reg];
    return held != nullptr && held->encrypted() && !(is_compiled_ && held->is_known);
  }

  bool runs_encrypted(const Instruction& instruction) const {
    const auto operands = std::span(instruction.operands).subspan(1);
    return instruction.is_encrypted ||
           (is_compiled_ && std::ranges::any_of(operands, [&](const Operand& operand) { return is_secret(operand); }));
  }

  Value value(const Operand& operand) const {
    return operand.reg == kNoRegister ? Value{operand.immediate} : registers_[operand.reg];
  }

  NodeId node(const Operand& operand) {
    const Value held = value(operand);
    if (held.encrypted()) return held.node;
    if (held.number < -power_of_two(type_.width - 1) || held.number >= power_of_two(type_.width)) {
      words_.warn({operand.where, fmt::format("{} does not fit in {} bits, so only its low bits are kept",
                                              held.number.get_str(), type_.width)});
    }
    return result_.graph.add_constant(Lanes{low_bits(held.number, type_.width)}, word_type(type_), operand.where);
  }

  const Integer& number(const Instruction& instruction, const Operand& operand) const {
    if (operand.reg == kNoRegister) return operand.immediate;
    if (is_secret(operand)) refuse_encrypted(instruction, operand);
    return registers_[operand.reg].number;
  }

  [[noreturn]] static void refuse_encrypted(const Instruction& instruction, const Operand& operand) {
    const auto refuse = [&](std::string_view consequence, const std::string& note) {
      return CompileError(operand.where, fmt::format("'{}' is encrypted, so {}", operand.text, consequence), note);
    };
    switch (instruction.action) {
      case Action::Jump:
      case Action::JumpIf:
      case Action::Branch:
      case Action::ReturnIf:
        throw refuse("the server cannot tell where to jump or when to stop",
                     "loop a fixed number of times, compute both ways, and choose with emux");
      case Action::MoveIf: throw refuse("the server cannot tell whether to move", "choose with emux");
      case Action::Seek:
      case Action::Store:
      case Action::Load:
        throw refuse("the server cannot use it as an address", "visit every address, and choose with eseq and emux");
      default:
        throw refuse(fmt::format("the plaintext '{}' cannot read it", instruction.name),
                     instruction.name == "div" ? "" : fmt::format("write e{}", instruction.name));
    }
  }

  void step(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
    const auto set = [&](Value result) { registers_[operands[0].reg] = std::move(result); };
    const auto holds = [&](size_t i) { return number(instruction, operands[i]) == 1; };
    switch (instruction.action) {
      case Action::Operate: return set(operate(instruction));
      case Action::OperateAndInvert: return set(inverted(operate(instruction), instruction.where));
      case Action::Invert: return set(inverted(in_domain(instruction, operands[1]), instruction.where));
      case Action::Select: return set(select(instruction));
      case Action::Encrypt: return set(in_domain(instruction, operands[1]));
      case Action::Move: return set(value(operands[1]));
      case Action::MoveIf: return holds(1) ? set(value(operands[2])) : void();
      case Action::Jump: return jump(instruction);
      case Action::JumpIf: return holds(0) ? jump(instruction) : void();
      case Action::Branch: return in_the_clear(instruction, 0) == 1 ? jump(instruction) : void();
      case Action::Store:
        memory_[address(instruction)] = value(operands[0]);
        return limits_.elements.enforce(memory_.size(), instruction.where, "the memory");
      case Action::Load: {
        const auto found = memory_.find(address(instruction));
        return set(found == memory_.end() ? Value() : found->second);
      }
      case Action::Read: return set(read(instruction, std::nullopt));
      case Action::Seek: return set(read(instruction, number(instruction, operands[1])));
      case Action::Print: return print(instruction);
      case Action::Return: return finish(instruction);
      case Action::ReturnIf: return holds(1) ? finish(instruction) : void();
    }
  }

  Value in_domain(const Instruction& instruction, const Operand& operand) {
    if (!runs_encrypted(instruction)) return {number(instruction, operand)};
    const Value held = value(operand);
    return {low_bits(held.number, type_.width), node(operand), held.is_truth, held.is_known || !held.encrypted()};
  }

  /// Applies a plaintext instruction's computation to its operands from `first` on.
  Integer in_the_clear(const Instruction& instruction, size_t first) const {
    const Computation& computation = instruction.computation;
    const uint32_t width = is_compiled_ ? kCompiledWordBits : type_.width;
    const Integer& a = number(instruction, instruction.operands[first]);
    const Integer& b = number(instruction, instruction.operands[first + 1]);
    if (!computation.op->takes_count()) return wrapped(computation.in_the_clear(a, b, width));
    return wrapped(computation.in_the_clear(low_bits(a, width), low_bits(b, width), width));
  }

  Value operate(const Instruction& instruction) {
    if (!runs_encrypted(instruction)) return {in_the_clear(instruction, 1)};
    const auto [op, of_words] = instruction.computation;
    const Value a = in_domain(instruction, instruction.operands[1]);
    const Value b = in_domain(instruction, instruction.operands[2]);
    const bool is_logic = op->spelling == "&" || op->spelling == "|" || op->spelling == "^";
    return {low_bits(of_words(a.number, b.number, type_.width), type_.width),
            op->encrypted({words_, a.node, b.node, type_, instruction.where}),
            op->typing == Typing::Truth || (is_logic && a.is_truth && b.is_truth), a.is_known && b.is_known};
  }

  Value inverted(const Value& a, Location where) {
    if (!a.encrypted()) return {wrapped(~a.number)};
    return {low_bits(~a.number, type_.width), words_.apply(Op::Not, word_type(type_), a.node, kNoNode, where),
            a.is_truth, a.is_known};
  }

  /// Runs a `mux`. The instruction set's table puts the selector last, but its listing, which writes `emux`, puts it
  /// first. If only one of those two operands holds a comparison, that one is the selector. An .asm file
  /// always has it first.
  Value select(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
    const bool starts_with_truth = value(operands[1]).is_truth;
    const bool is_clear = !is_compiled_ && starts_with_truth != value(operands[3]).is_truth;
    const bool is_first = is_clear ? starts_with_truth : is_compiled_ || instruction.has_prefix;
    const Operand& selector = operands[is_first ? 1 : 3];
    if (is_clear && is_first != instruction.has_prefix) {
      words_.warn({selector.where,
                   fmt::format("'{}' holds a comparison, so it is taken as the selector", selector.text),
                   "to say so, write `emux RESULT, SELECTOR, YES, NO` or `mux RESULT, YES, NO, SELECTOR`"});
    }
    const Value condition = in_domain(instruction, selector);
    const Value yes = in_domain(instruction, operands[is_first ? 2 : 1]);
    const Value no = in_domain(instruction, operands[is_first ? 3 : 2]);
    const Value& chosen = low_bits(condition.number, 1) == 1 ? yes : no;
    return {chosen.number, words_.select(condition.node, yes.node, no.node, instruction.where), false,
            condition.is_known && chosen.is_known};
  }

  void jump(const Instruction& instruction) {
    const Integer& target = number(instruction, instruction.operands.back());
    if (target < 0 || target > program_.size()) {
      throw CompileError(instruction.operands.back().where,
                         fmt::format("there is no instruction {}; they are numbered from 0 to {}", target.get_str(),
                                     program_.size() - 1));
    }
    if (target < counter_) last_jump_ = instruction.where;
    counter_ = target.get_ui();
  }

  Integer address(const Instruction& instruction) const {
    const Operand& operand = instruction.operands[1];
    return operand.reg == kNoRegister ? operand.immediate : Integer(operand.immediate + number(instruction, operand));
  }

  Value read(const Instruction& instruction, const std::optional<Integer>& position) {
    if (instruction.is_encrypted) return {0, tapes_.private_word(position, instruction.where)};
    return {tapes_.public_word(position, instruction.where)};
  }

  void print(const Instruction& instruction) {
    const Operand& operand = instruction.operands[0];
    limits_.outputs.enforce(result_.events.size() + 1, instruction.where, "the output");
    if (instruction.is_encrypted || value(operand).encrypted())
      return result_.print_word(std::string(operand.text), node(operand));
    result_.events.emplace_back(Print{.type = {Base::Int}, .values = {value(operand).number}});
  }

  void finish(const Instruction& instruction) {
    if (is_compiled_ && value(instruction.operands[0]).number == power_of_two(kCompiledWordBits) - 1 &&
        !value(instruction.operands[0]).encrypted())
      words_.warn({instruction.where, "the program stopped here, with the answer that marks an index out of bounds"});
    print(instruction);
    counter_ = program_.size();
  }

  const std::vector<Instruction>& program_;
  Type type_;
  bool is_compiled_;
  const Limits& limits_;
  Unrolled result_;
  WordBuilder words_;
  Tapes tapes_;

  size_t counter_ = 0;
  std::vector<Value> registers_;
  std::map<Integer, Value> memory_;
  /// The place of the latest backward jump.
  Location last_jump_;
};

}  // namespace

Unrolled execute(const Assembly& assembly, uint32_t width, Graph blank, Inputs& inputs, const Limits& limits,
                 std::vector<Diagnostic>& warnings) {
  return Machine(assembly, width, std::move(blank), inputs, limits, warnings).run();
}

}  // namespace t2::juliet
