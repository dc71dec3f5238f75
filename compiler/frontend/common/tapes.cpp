#include "compiler/frontend/common/tapes.hpp"

#include <fmt/core.h>

namespace t2 {
namespace {

constexpr const char* kPublicTape = "public_tape";
constexpr const char* kPrivateTape = "private_tape";

}  // namespace

Tapes::Tapes(TapeFormat format, Unrolled& program, Inputs& inputs, const Limits& limits)
    : format_(std::move(format)), program_(program), inputs_(inputs), limits_(limits) {
  inputs_.expect({kPublicTape, kPrivateTape});
  if (const std::optional<size_t> length = inputs_.length(kPublicTape)) {
    limits_.elements.enforce(*length, {}, "the tape");
    public_words_ = program_.declare_public(
        {kPublicTape, {}, {*length}, 0, format_.least_public, format_.greatest_public}, inputs_);
  }
  public_.length = public_words_.size();
  private_.length = inputs_.length(kPrivateTape);
}

size_t Tapes::advance(Head& head, const std::optional<Integer>& position, Location where) const {
  const Integer wanted = position ? *position : Integer(head.next++);
  if (wanted < 0) throw CompileError(where, fmt::format("a tape has no word {}; the first is 0", wanted.get_str()));
  if (head.length && wanted >= *head.length) {
    throw CompileError(
        where, fmt::format("the {} tape has only {} word{}", head.name, *head.length, head.length == 1 ? "" : "s"),
        fmt::format("pass enough with --{}-tape FILE", head.name));
  }
  if (wanted >= limits_.elements.most) limits_.elements.refuse(where, "the tape");
  return wanted.get_ui();
}

Integer Tapes::public_word(const std::optional<Integer>& position, Location where) {
  return integer_of(public_words_[advance(public_, position, where)]);
}

NodeId Tapes::private_word(const std::optional<Integer>& position, Location where) {
  if (private_words_.empty()) first_read_ = where;
  const auto [word, is_new] = private_words_.try_emplace(advance(private_, position, where));
  // The tape is declared last, but its words are the first secrets, and its range is the first range.
  if (is_new) word->second = program_.graph.add_input({static_cast<uint32_t>(word->first)}, format_.secret_type, where);
  return word->second;
}

void Tapes::finish() {
  const size_t length = private_.length.value_or(private_words_.empty() ? 0 : private_words_.rbegin()->first + 1);
  if (length == 0) return;
  limits_.elements.enforce(length, first_read_, "the tape");
  program_.declare_secret(
      {kPrivateTape, first_read_, {length}, 0, Integer(0), Integer(power_of_two(format_.width) - 1)},
      format_.secret_type, inputs_);
}

}  // namespace t2
