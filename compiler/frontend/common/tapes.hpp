// The two read-only tapes of Juliet's machine, from which its assembly and eJava take all their inputs.
#pragma once

#include "compiler/frontend/common/unrolled.hpp"
#include "compiler/support/limits.hpp"

namespace t2 {

/// The private tape's words are unsigned, and have `width` bits.
struct TapeFormat {
  uint32_t width = 0;
  /// The type of a private word's node, which has no width in the int encoding.
  WordType secret_type;
  Integer least_public;
  Integer greatest_public;
};

class Tapes {
 public:
  /// The tapes are the inputs `public_tape` and `private_tape`, and must be the program's only ones.
  Tapes(TapeFormat format, Unrolled& program, Inputs& inputs, const Limits& limits);

  /// These two return the word at a position, counted from 0, or without one the word after the last that was so read.
  Integer public_word(const std::optional<Integer>& position, Location where);
  NodeId private_word(const std::optional<Integer>& position, Location where);
  /// Declares the private tape. One that was not supplied is as long as the program has read.
  void finish();

 private:
  struct Head {
    std::string_view name;
    std::optional<size_t> length;
    size_t next = 0;
  };

  size_t advance(Head& head, const std::optional<Integer>& position, Location where) const;

  TapeFormat format_;
  Unrolled& program_;
  Inputs& inputs_;
  const Limits& limits_;
  Head public_{"public"};
  Head private_{"private"};
  std::vector<Number> public_words_;
  std::map<size_t, NodeId> private_words_;
  Location first_read_;
};

}  // namespace t2
