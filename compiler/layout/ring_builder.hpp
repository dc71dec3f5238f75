// Builds a circuit for BFV, BGV or CKKS, and bounds the size of each wire as it goes.
#pragma once

#include "compiler/ir/circuit/circuit.hpp"
#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// Says whether a repeat of an earlier operation is emitted again, or shares the earlier wire.
enum class Repeats : uint8_t { Kept, Shared };

/// Returns the range of each node in a graph of reals. Any other graph gets none, since its values cannot overflow.
std::vector<Narrowing> ranges_of_reals(const Graph& graph);

class RingBuilder {
 public:
  RingBuilder(uint64_t modulus, Limit size_limit, std::span<const Narrowing> ranges, Repeats repeats)
      : modulus_(modulus), size_limit_(size_limit), repeats_(repeats), ranges_(ranges) {}

  /// Attributes the operations that follow to this place in the source.
  void locate(Location where) { where_ = where; }
  WireId input(Pattern<SecretSlot> layout);
  /// Returns an encrypted zero, which is an input with no secret in it.
  WireId zero();
  WireId barrier() { return emit(Primitive::Barrier, {}, 0); }
  WireId add(WireId a, WireId b) { return emit(Primitive::Add, {a, b}, bound(a) + bound(b)); }
  WireId subtract(WireId a, WireId b) { return emit(Primitive::Subtract, {a, b}, bound(a) + bound(b)); }
  WireId negate(WireId a) { return emit(Primitive::Negate, {a}, bound(a)); }
  WireId multiply(WireId a, WireId b);
  WireId add_plain(WireId a, Pattern<Number> constant);
  WireId multiply_plain(WireId a, Pattern<Number> constant);
  WireId rotate(WireId a, int64_t steps) { return emit(Primitive::Rotate, {a}, bound(a), steps); }
  /// Declares that every slot of `wire` holds one of `nodes`, or zero, whose ranges then bound it.
  void holds(WireId wire, std::span<const NodeId> nodes);
  /// Declares that no slot of `wire` is larger than `size`.
  void limit(WireId wire, double size) { circuit_.operations[wire].bound = std::min(bound(wire), size); }

  /// Declares the range of each slot of an input or of an assumed value. The ranges repeat along the row.
  void state(WireId wire, std::vector<Bounds> slots);
  void absorb(WireId wire, double noise) {
    double& allowed = circuit_.absorbed.try_emplace(wire, noise).first->second;
    allowed = std::min(allowed, noise);
  }

  size_t size() const { return circuit_.operations.size(); }
  /// Returns how many slots all inputs and constants hold together.
  size_t slots() const { return slots_; }
  const Circuit& circuit() const { return circuit_; }
  Circuit finish(std::vector<Reading> readings);

 private:
  double bound(WireId wire) const { return circuit_.operations[wire].bound; }
  WireId emit(Primitive primitive, std::initializer_list<WireId> operands, double bound, int64_t immediate = 0);
  int64_t intern(Pattern<Number> constant);

  uint64_t modulus_;
  Limit size_limit_;
  Repeats repeats_;
  std::map<std::tuple<Primitive, WireId, WireId, int64_t>, WireId> emitted_;
  std::span<const Narrowing> ranges_;
  Circuit circuit_;
  Interner interner_;
  size_t slots_ = 0;
  Location where_;
};

}  // namespace t2
