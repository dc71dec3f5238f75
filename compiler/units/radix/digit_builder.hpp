// Small encrypted integers, and the few steps from which the radix units are made on either scheme.
#pragma once

#include <functional>

#include "compiler/ir/circuit/circuit.hpp"
#include "compiler/ir/word/graph.hpp"

namespace t2::radix {

/// A table has this many entries.
constexpr int64_t kTableSize = 16;

/// An integer from `low` to `high`, as a weighted sum of wires. It costs nothing until something reads it.
struct Digit {
  std::map<WireId, double> weights;
  double offset = 0;
  int64_t low = 0;
  int64_t high = 0;

  static Digit constant(int64_t value) { return {{}, static_cast<double>(value), value, value}; }
  static Digit of(WireId wire, int64_t low, int64_t high) { return {{{wire, 1}}, 0, low, high}; }
  int64_t span() const { return high - low; }
  bool is_constant() const { return low == high; }
  /// Returns the same digit, with its range narrowed to lie from `least` to `most`.
  Digit within(int64_t least, int64_t most) const;
  /// Adds `weight` times `other`, but does not update `low` and `high`.
  void add(const Digit& other, double weight);
  auto operator<=>(const Digit&) const = default;
};

struct Term {
  Digit digit;
  int64_t weight = 1;

  int64_t span() const { return digit.span() * std::abs(weight); }
};
using Sum = std::vector<Term>;
Digit total(const Sum& terms);

using Function = std::function<int64_t(int64_t)>;
using PairFunction = std::function<int64_t(int64_t, int64_t)>;

/// The parts of x, such that x = low + carry * 2^bits.
struct Split {
  Digit low;
  Digit carry;
};

class DigitBuilder {
 public:
  explicit DigitBuilder(const Graph& words) : words_(words) {}
  virtual ~DigitBuilder() = default;

  /// Returns the number of bits in one digit of a word.
  virtual uint32_t bits() const = 0;
  /// Returns the widest span of a value that `split` can take.
  virtual int64_t widest_span() const = 0;

  /// Gives the operations that follow this node's place in the source.
  void begin(NodeId node) { where_ = words_[node].where; }
  /// Forgets what was computed, so that no later operator shares it.
  virtual void forget() { known_.clear(); }
  void barrier() { kept_.push_back(emit({.primitive = Primitive::Barrier}, {})); }
  /// Keeps the wires of `x` in the circuit even if nothing reads them.
  void keep(const Digit& x);
  size_t size() const { return circuit_.operations.size(); }

  /// Returns `count` bits of an input, or of a constant that differs from lane to lane.
  virtual Digit source(NodeId node, uint32_t first_bit, uint32_t count) = 0;
  virtual Digit rotate(const Digit& x, const Node& rotation) = 0;
  virtual Digit sum(const Sum& terms) { return total(terms); }
  /// Returns f(x), in one bootstrap unless `f` is linear. If `x` has more values than a table, `f` must repeat.
  Digit look_up(const Digit& x, const Function& f);
  /// Splits `x` into its lowest `bits` bits and a carry. It takes one bootstrap, unless the carry is known.
  Split split(const Digit& x, uint32_t bits);
  /// Returns the same value, bootstrapped unless it already comes straight from a bootstrap.
  Digit bootstrapped(const Digit& x);
  /// Returns the same value, bootstrapped if a product needs that.
  virtual Digit as_factor(const Digit& x) { return x; }
  Digit product(const Sum& a, const Sum& b);
  /// Applies `f` to a digit of each of two words. `f` must treat every bit position alike.
  Digit bitwise(const Digit& a, const Digit& b, const PairFunction& f);

  /// Returns the circuit, with a reading for each digit, and without the operations that nothing needs.
  Circuit finish(const std::vector<std::pair<Digit, int64_t>>& digits_and_lanes);

 protected:
  /// Returns a wire that holds `table[x - x.low]`. The table's entries lie from 0 to 15.
  virtual WireId bootstrap(const Digit& x, const std::vector<int>& table) = 0;
  virtual Split divide(const Digit& x, uint32_t bits) = 0;
  virtual Digit multiply(const Sum& a, const Sum& b) = 0;
  virtual Digit combine_bits(const Digit& a, const Digit& b, const PairFunction& f) = 0;
  virtual WireId as_output(const Digit& x) = 0;

  /// Returns f(x) from a bootstrap, even if `f` is linear.
  Digit tabulate(const Digit& x, const Function& f);
  WireId emit(Operation operation, std::span<const WireId> operands);
  int64_t intern(const Combination& combination);
  int64_t constant(Pattern<Number> values);
  int64_t add_input(Pattern<SecretSlot> layout, uint32_t bits);

  const Graph& words_;
  Circuit circuit_;
  Location where_;

 private:
  std::map<std::pair<Digit, std::vector<int>>, WireId> known_;
  Interner interner_;
  std::vector<WireId> kept_;
};

}  // namespace t2::radix
