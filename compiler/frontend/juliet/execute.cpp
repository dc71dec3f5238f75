// The abstract machine. A register or a cell of memory holds a public word, or the node of an encrypted one.
#include <fmt/core.h>

#include "compiler/frontend/common/word_builder.hpp"
#include "compiler/frontend/juliet/juliet.hpp"

namespace t2::juliet {
namespace {

/// An instruction takes about as long as this many steps of T2DSL.
constexpr uint64_t kStepsForAnInstruction = 10;
constexpr const char* kPublicTape = "public_tape";
constexpr const char* kPrivateTape = "private_tape";

struct Value {
  Integer number;
  NodeId node = kNoNode;
  /// Whether the value came from comparisons alone.
  bool is_truth = false;

  bool encrypted() const { return node != kNoNode; }
};

class Machine {
 public:
  Machine(const Assembly& assembly, uint32_t width, Graph blank, Inputs& inputs, const Limits& limits,
          std::vector<Diagnostic>& warnings)
      : program_(assembly.instructions),
        type_{Base::EncUint, width},
        inputs_(inputs),
        limits_(limits),
        warnings_(warnings),
        result_{.graph = std::move(blank)},
        words_(result_.graph, warnings),
        registers_(assembly.registers) {}

  Unrolled run() {
    inputs_.expect({kPublicTape, kPrivateTape});
    if (const std::optional<size_t> length = inputs_.length(kPublicTape))
      public_tape_ = result_.declare_public(tape(kPublicTape, *length, {}), inputs_);
    const std::optional<size_t> private_length = inputs_.length(kPrivateTape);
    private_length_ = private_length.value_or(SIZE_MAX);

    for (uint64_t steps = 0; counter_ < program_.size(); steps += kStepsForAnInstruction) {
      limits_.steps.enforce(steps, last_jump_, "this loop may never end: it");
      step(program_[counter_++]);
    }

    // Only now is it known how long a tape that was not supplied must be. The nodes made so far are its first words.
    if (const size_t length = private_length.value_or(private_position_); length > 0)
      result_.declare_secret(tape(kPrivateTape, length, first_read_), word_type(type_), inputs_);
    return std::move(result_);
  }

 private:
  InputDeclaration tape(const char* name, size_t length, Location where) const {
    limits_.elements.enforce(length, where, "the tape");
    return {name, where, {length}, 0, Integer(0), Integer(power_of_two(type_.width) - 1)};
  }

  Value value(const Operand& operand) const {
    return operand.reg == kNoRegister ? Value{operand.immediate} : registers_[operand.reg];
  }

  NodeId node(const Operand& operand) {
    const Value held = value(operand);
    return held.encrypted() ? held.node
                            : result_.graph.add_constant(Lanes{held.number}, word_type(type_), operand.where);
  }

  const Integer& number(const Instruction& instruction, const Operand& operand) const {
    if (operand.reg == kNoRegister) return operand.immediate;
    if (registers_[operand.reg].encrypted()) refuse_encrypted(instruction, operand);
    return registers_[operand.reg].number;
  }

  [[noreturn]] static void refuse_encrypted(const Instruction& instruction, const Operand& operand) {
    const auto refuse = [&](std::string_view consequence, const std::string& note) {
      return CompileError(operand.where, fmt::format("'{}' is encrypted, so {}", operand.text, consequence), note);
    };
    switch (instruction.action) {
      case Action::Jump:
      case Action::JumpIf:
      case Action::ReturnIf:
        throw refuse("the server cannot tell where to jump or when to stop",
                     "loop a fixed number of times, compute both ways, and choose with emux");
      case Action::MoveIf: throw refuse("the server cannot tell whether to move", "choose with emux");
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
      case Action::Store:
        memory_[address(instruction)] = value(operands[0]);
        return limits_.elements.enforce(memory_.size(), instruction.where, "the memory");
      case Action::Load: {
        const auto found = memory_.find(address(instruction));
        return set(found == memory_.end() ? Value() : found->second);
      }
      case Action::Read:
        return set(instruction.is_encrypted ? read_private(instruction.where) : read_public(instruction.where));
      case Action::Print: return print(instruction);
      case Action::Return: return finish(instruction);
      case Action::ReturnIf: return holds(1) ? finish(instruction) : void();
    }
  }

  Value in_domain(const Instruction& instruction, const Operand& operand) {
    return instruction.is_encrypted ? Value{0, node(operand), value(operand).is_truth}
                                    : Value{number(instruction, operand)};
  }

  Value operate(const Instruction& instruction) {
    const auto [op, in_the_clear] = instruction.computation;
    const Value a = in_domain(instruction, instruction.operands[1]);
    const Value b = in_domain(instruction, instruction.operands[2]);
    if (!instruction.is_encrypted) return {low_bits(in_the_clear(a.number, b.number, type_.width), type_.width)};
    const bool is_logic = op->spelling == "&" || op->spelling == "|" || op->spelling == "^";
    return {0, op->encrypted({words_, a.node, b.node, type_, instruction.where}),
            op->typing == Typing::Truth || (is_logic && a.is_truth && b.is_truth)};
  }

  Value inverted(const Value& a, Location where) {
    if (!a.encrypted()) return {low_bits(~a.number, type_.width)};
    return {0, words_.apply(Op::Not, word_type(type_), a.node, kNoNode, where), a.is_truth};
  }

  /// Runs a `mux`. The instruction set's table puts the selector last, but its listing, which writes `emux`, puts it
  /// first. If only one of those two operands holds a comparison, that one is the selector.
  Value select(const Instruction& instruction) {
    const std::vector<Operand>& operands = instruction.operands;
    const bool starts_with_truth = value(operands[1]).is_truth;
    const bool is_first = starts_with_truth != value(operands[3]).is_truth ? starts_with_truth : instruction.has_prefix;
    const Operand& selector = operands[is_first ? 1 : 3];
    if (is_first != instruction.has_prefix && warned_.insert(instruction.where.begin).second) {
      warnings_.push_back({selector.where,
                           fmt::format("'{}' holds a comparison, so it is taken as the selector", selector.text),
                           "to say so, write `emux RESULT, SELECTOR, YES, NO` or `mux RESULT, YES, NO, SELECTOR`"});
    }
    const NodeId condition = node(selector);
    const NodeId yes = node(operands[is_first ? 2 : 1]);
    return {0, words_.select(condition, yes, node(operands[is_first ? 3 : 2]), instruction.where)};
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

  [[noreturn]] static void refuse_end(std::string_view tape, size_t length, Location where) {
    throw CompileError(where, fmt::format("the {} tape has only {} word{}", tape, length, length == 1 ? "" : "s"),
                       fmt::format("pass enough with --{}-tape FILE", tape));
  }

  Value read_public(Location where) {
    if (public_position_ == public_tape_.size()) refuse_end("public", public_tape_.size(), where);
    return {integer_of(public_tape_[public_position_++])};
  }

  Value read_private(Location where) {
    if (private_position_ == private_length_) refuse_end("private", private_length_, where);
    if (private_position_ == 0) first_read_ = where;
    return {0, result_.graph.add_input({private_position_++}, word_type(type_), where)};
  }

  void print(const Instruction& instruction) {
    const Operand& operand = instruction.operands[0];
    limits_.outputs.enforce(result_.events.size() + 1, instruction.where, "the output");
    if (instruction.is_encrypted || value(operand).encrypted())
      return result_.print_word(std::string(operand.text), node(operand));
    result_.events.emplace_back(Print{.type = {Base::Int}, .values = {value(operand).number}});
  }

  void finish(const Instruction& instruction) {
    print(instruction);
    counter_ = program_.size();
  }

  const std::vector<Instruction>& program_;
  Type type_;
  Inputs& inputs_;
  const Limits& limits_;
  std::vector<Diagnostic>& warnings_;
  Unrolled result_;
  WordBuilder words_;

  size_t counter_ = 0;
  std::vector<Value> registers_;
  std::map<Integer, Value> memory_;
  std::vector<Number> public_tape_;
  size_t public_position_ = 0;
  size_t private_length_ = 0;
  uint32_t private_position_ = 0;
  Location first_read_;
  /// The place of the latest backward jump.
  Location last_jump_;
  std::set<uint32_t> warned_;
};

}  // namespace

Unrolled execute(const Assembly& assembly, uint32_t width, Graph blank, Inputs& inputs, const Limits& limits,
                 std::vector<Diagnostic>& warnings) {
  return Machine(assembly, width, std::move(blank), inputs, limits, warnings).run();
}

}  // namespace t2::juliet
