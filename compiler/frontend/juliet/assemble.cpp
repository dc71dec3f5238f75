// Turns Juliet's text into instructions, with labels resolved and registers numbered.
#include <fmt/core.h>

#include <functional>
#include <set>

#include "compiler/frontend/juliet/juliet.hpp"

namespace t2::juliet {
namespace {

enum class Domains : uint8_t { Plain, Encrypted, Both };

struct Signature {
  Action action;
  /// One letter for each operand: `d` for a destination register, `v` a value, `t` a jump's target, `a` an address.
  std::string_view operands;
  Domains domains = Domains::Both;
  Computation computation;
};

template <typename Function>
Integer word_by(const Integer& a, const Integer& b, uint32_t /*width*/) {
  return Integer(Function()(a, b));
}

Integer word_quotient(const Integer& a, const Integer& b, uint32_t /*width*/) {
  return b == 0 ? Integer(-1) : Integer(a / b);
}
Integer word_remainder(const Integer& a, const Integer& b, uint32_t /*width*/) { return b == 0 ? a : Integer(a % b); }
Integer word_shifted_left(const Integer& a, const Integer& b, uint32_t width) {
  return a << (b < width ? b.get_ui() : width);
}
Integer word_shifted_right(const Integer& a, const Integer& b, uint32_t width) {
  return a >> (b < width ? b.get_ui() : width);
}

const std::map<std::string_view, Signature>& signatures() {
  const auto operate = [](std::string_view spelling, auto in_the_clear, Action action = Action::Operate) {
    return Signature{action, "dvv", Domains::Both, {find_infix(spelling), in_the_clear}};
  };
  const auto branch = [](std::string_view spelling, auto in_the_clear) {
    return Signature{Action::Branch, "vvt", Domains::Plain, {find_infix(spelling), in_the_clear}};
  };
  static const std::map<std::string_view, Signature> table = {
      {"and", operate("&", word_by<std::bit_and<>>)},
      {"nand", operate("&", word_by<std::bit_and<>>, Action::OperateAndInvert)},
      {"or", operate("|", word_by<std::bit_or<>>)},
      {"nor", operate("|", word_by<std::bit_or<>>, Action::OperateAndInvert)},
      {"xor", operate("^", word_by<std::bit_xor<>>)},
      {"xnor", operate("^", word_by<std::bit_xor<>>, Action::OperateAndInvert)},
      {"not", {Action::Invert, "dv"}},
      {"mux", {Action::Select, "dvvv", Domains::Encrypted}},
      {"add", operate("+", word_by<std::plus<>>)},
      {"sub", operate("-", word_by<std::minus<>>)},
      {"mul", operate("*", word_by<std::multiplies<>>)},
      {"div", {Action::Operate, "dvv", Domains::Plain, {find_infix("/"), word_quotient}}},
      {"mod", operate("%", word_remainder)},
      {"const", {Action::Encrypt, "dv", Domains::Encrypted}},
      {"sll", operate("<<", word_shifted_left)},
      {"srl", operate(">>>", word_shifted_right)},
      {"mov", {Action::Move, "dv", Domains::Plain}},
      {"cmov", {Action::MoveIf, "dvv", Domains::Plain}},
      {"jmp", {Action::Jump, "t", Domains::Plain}},
      {"cjmp", {Action::JumpIf, "vt", Domains::Plain}},
      {"seq", operate("==", word_by<std::equal_to<>>)},
      {"sne", operate("!=", word_by<std::not_equal_to<>>)},
      {"sgt", operate(">", word_by<std::greater<>>)},
      {"slt", operate("<", word_by<std::less<>>)},
      {"sge", operate(">=", word_by<std::greater_equal<>>)},
      {"sle", operate("<=", word_by<std::less_equal<>>)},
      {"beq", branch("==", word_by<std::equal_to<>>)},
      {"bne", branch("!=", word_by<std::not_equal_to<>>)},
      {"bgt", branch(">", word_by<std::greater<>>)},
      {"blt", branch("<", word_by<std::less<>>)},
      {"bge", branch(">=", word_by<std::greater_equal<>>)},
      {"ble", branch("<=", word_by<std::less_equal<>>)},
      {"sw", {Action::Store, "va", Domains::Plain}},
      {"lw", {Action::Load, "da", Domains::Plain}},
      {"read", {Action::Read, "d"}},
      {"seek", {Action::Seek, "dv"}},
      {"print", {Action::Print, "v"}},
      {"ret", {Action::Return, "v"}},
      {"cret", {Action::ReturnIf, "vv"}},
  };
  return table;
}

/// Returns the table's name for an instruction that the programs in circulation spell otherwise.
std::string_view usual_name(std::string_view typed) {
  static const std::map<std::string_view, std::string_view> names = {
      {"move", "mov"},      {"la", "mov"},    {"mult", "mul"},      {"slr", "srl"},       {"answer", "ret"},
      {"j", "jmp"},         {"jr", "jmp"},    {"pubread", "pread"}, {"secread", "eread"}, {"pubseek", "pseek"},
      {"secseek", "eseek"}, {"cmpe", "seq"},  {"cmpeq", "seq"},     {"cmpne", "sne"},     {"cmpneq", "sne"},
      {"cmpl", "slt"},      {"cmplt", "slt"}, {"cmple", "sle"},     {"cmpleq", "sle"},    {"cmpg", "sgt"},
      {"cmpgt", "sgt"},     {"cmpge", "sge"}, {"cmpgeq", "sge"},
  };
  const auto found = names.find(typed);
  return found == names.end() ? typed : found->second;
}

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
/// The most characters that a number may have, which is far more than the widest word needs.
constexpr size_t kLongestNumber = 1U << 16U;

bool is_word_byte(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || static_cast<unsigned char>(byte) >= 0x80 ||
         std::string_view("_$.+-").find(byte) != std::string_view::npos;
}

bool is_number(std::string_view word) {
  return std::string_view("0123456789+-").find(word[0]) != std::string_view::npos;
}

std::string lower_case(std::string_view word) {
  std::string result(word);
  for (char& byte : result) byte = static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  return result;
}

class Assembler {
 public:
  Assembler(const Source& source, Dialect dialect, uint32_t width, std::vector<Diagnostic>& warnings)
      : text_(source.text()), dialect_(dialect), width_(width), warnings_(warnings) {
    // The heap starts at zero, and no program says so.
    if (dialect == Dialect::Compiled) written_ = {"hp", "zero"};
  }

  Assembly run() {
    const std::vector<Words> statements = read_statements();
    Assembly assembly{dialect_};
    for (const Words& words : statements) assembly.instructions.push_back(instruction(words));
    for (const auto& [name, is_target] : names_read_) {
      if (!written_.insert(name).second) continue;
      const std::string message = fmt::format("'{}' is no label, and no instruction writes it", name);
      if (is_target) throw CompileError(place(name), message);
      warnings_.push_back({place(name), message + ", so it is zero"});
    }
    assembly.registers = registers_.size();
    return assembly;
  }

 private:
  using Words = std::vector<std::string_view>;

  Location place(std::string_view word) const {
    const auto begin = static_cast<uint32_t>(word.data() - text_.data());
    return {begin, begin + static_cast<uint32_t>(word.size())};
  }

  /// Splits each line into words and brackets. It records the line's labels, and drops its comment.
  std::vector<Words> read_statements() {
    std::vector<Words> statements(1);
    for (std::string_view rest = text_; !rest.empty();) {
      size_t length = 1;
      if (rest[0] == '\n' || rest[0] == '\r') {
        if (!statements.back().empty()) statements.emplace_back();
      } else if (rest[0] == '#' || rest[0] == ';' || rest.starts_with("//")) {
        length = std::min(rest.find_first_of("\r\n"), rest.size());
      } else if (rest.starts_with(kNoBreakSpace)) {
        length = kNoBreakSpace.size();
      } else if (rest[0] == ':') {
        label(statements, rest.substr(0, 1));
      } else if (is_word_byte(rest[0])) {
        while (length < rest.size() && is_word_byte(rest[length]) && !rest.substr(length).starts_with(kNoBreakSpace))
          ++length;
        statements.back().push_back(rest.substr(0, length));
      } else if (rest[0] == '(' || rest[0] == ')') {
        statements.back().push_back(rest.substr(0, 1));
      } else if (std::string_view(" \t\f\v,").find(rest[0]) == std::string_view::npos) {
        throw CompileError(place(rest.substr(0, 1)), "unexpected character",
                           "programs are UTF-8 text, with one instruction on each line");
      }
      rest.remove_prefix(length);
    }
    if (statements.back().empty()) statements.pop_back();
    if (statements.empty()) throw CompileError({}, "the program has no instructions");
    return statements;
  }

  void label(std::vector<Words>& statements, std::string_view colon) {
    Words& words = statements.back();
    if (words.size() != 1 || is_number(words[0]))
      throw CompileError(place(colon), "a label is one name at the start of a line");
    if (!labels_.try_emplace(words[0], statements.size() - 1).second)
      throw CompileError(place(words[0]), fmt::format("the label '{}' is already defined", words[0]));
    words.clear();
  }

  Instruction instruction(const Words& words) {
    const std::string typed(usual_name(lower_case(words[0])));
    const bool has_prefix = !signatures().contains(typed) && (typed[0] == 'e' || typed[0] == 'p');
    const auto found = signatures().find(usual_name(std::string_view(typed).substr(has_prefix ? 1 : 0)));
    if (found == signatures().end())
      throw CompileError(place(words[0]), fmt::format("there is no instruction '{}'", words[0]));
    const auto& [name, signature] = *found;
    const bool is_encrypted = has_prefix ? typed[0] == 'e' : signature.domains == Domains::Encrypted;
    if (signature.domains == (is_encrypted ? Domains::Plain : Domains::Encrypted)) {
      throw CompileError(place(words[0]),
                         fmt::format("'{}' has no {} form", name, is_encrypted ? "encrypted" : "plaintext"),
                         signature.action == Action::JumpIf || signature.action == Action::Branch
                             ? "the server cannot see an encrypted value; compute both ways, and choose with emux"
                             : "");
    }

    Instruction result{{place(words[0]).begin, place(words.back()).end},
                       name,
                       signature.action,
                       signature.computation,
                       is_encrypted,
                       has_prefix};
    std::span<const std::string_view> rest = std::span(words).subspan(1);
    for (const char kind : signature.operands) {
      if (rest.empty()) break;
      const size_t count = kind == 'a' ? rest.size() : 1;
      result.operands.push_back(kind == 'a' ? address(rest) : operand(kind, rest[0]));
      rest = rest.subspan(count);
    }
    if (const size_t needed = signature.operands.size(); result.operands.size() != needed || !rest.empty())
      throw CompileError(result.where,
                         fmt::format("'{}' takes {} operand{}", words[0], needed, needed == 1 ? "" : "s"));
    return result;
  }

  Operand operand(char kind, std::string_view word) {
    Operand result{place(word), word};
    const bool is_immediate = is_number(word) || labels_.contains(word);
    if (!is_word_byte(word[0]) || (kind == 'd' && is_immediate))
      throw CompileError(result.where, "expected a register");
    // A write to `zero` goes to a register that is never read.
    if (dialect_ == Dialect::Compiled && word == "zero" && kind != 'd') return result;
    if (!is_immediate) {
      result.reg = registers_.try_emplace(word, registers_.size()).first->second;
      if (kind == 'd') {
        written_.insert(word);
      } else {
        names_read_.emplace_back(word, kind == 't');
      }
      return result;
    }
    result.immediate = is_number(word) ? number(word) : Integer(labels_.at(word));
    if (kind == 't' || dialect_ == Dialect::Compiled) return result;
    if (result.immediate < -power_of_two(width_ - 1) || result.immediate >= power_of_two(width_))
      warnings_.push_back(
          {result.where, fmt::format("{} does not fit in {} bits, so only its low bits are kept", word, width_)});
    result.immediate = low_bits(result.immediate, width_);
    return result;
  }

  /// Parses an address of the form OFFSET(BASE), where either part may be left out.
  Operand address(std::span<const std::string_view> words) {
    const Location where{place(words.front()).begin, place(words.back()).end};
    const bool has_offset = is_number(words[0]);
    const Integer offset = has_offset ? number(words[0]) : Integer(0);
    const std::span<const std::string_view> base = words.subspan(has_offset ? 1 : 0);
    if (!base.empty() && (base.size() != 3 || base[0] != "(" || base[2] != ")"))
      throw CompileError(where, "expected an address such as 4(r1)");
    Operand result = base.empty() ? Operand{where, words[0]} : operand('v', base[1]);
    result.immediate += offset;
    return result;
  }

  Integer number(std::string_view word) const {
    const std::string digits = lower_case(word.substr(word[0] == '-' || word[0] == '+' ? 1 : 0));
    const int base = digits.starts_with("0x") ? 16 : (digits.starts_with("0b") ? 2 : 10);
    Integer value;
    if (digits.size() > kLongestNumber || digits.find('-') != std::string::npos ||
        value.set_str(digits.substr(base == 10 ? 0 : 2), base) != 0)
      throw CompileError(place(word), "this is not an integer");
    return word[0] == '-' ? Integer(-value) : value;
  }

  std::string_view text_;
  Dialect dialect_;
  uint32_t width_;
  std::vector<Diagnostic>& warnings_;
  std::map<std::string_view, size_t> labels_;
  std::map<std::string_view, uint32_t> registers_;
  std::set<std::string_view> written_;
  /// The registers that instructions read, each with whether it is read as a jump's target.
  std::vector<std::pair<std::string_view, bool>> names_read_;
};

}  // namespace

Assembly assemble(const Source& source, Dialect dialect, uint32_t width, std::vector<Diagnostic>& warnings) {
  return Assembler(source, dialect, width, warnings).run();
}

}  // namespace t2::juliet
