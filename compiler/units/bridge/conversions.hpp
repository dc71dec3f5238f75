// Converts between bits and residues, in a graph of sums and products modulo a prime. Listings are those of Chielle et
// al., "Accelerating Fully Homomorphic Encryption by Bridging Modular and Bit-Level Arithmetic" (ICCAD 2022).
#pragma once

#include "compiler/units/modular/comparisons.hpp"
#include "compiler/units/modular/tables.hpp"

namespace t2 {

/// An encrypted residue, and the integer that it stands for.
struct Operand {
  NodeId node = kNoNode;
  /// The residues that the node can have.
  Residues possible;
  /// A residue stands for the first of least, least + 1, ... that is congruent to it.
  int64_t least = 0;
};

class Conversions {
 public:
  Conversions(Graph& graph, bool optimises) : graph_(graph), optimises_(optimises), tables_(graph) {}

  /// Joins the bits by Horner's rule, in 2(W - 1) sums (listing 5). A sign takes two products (listing 6), or, when
  /// optimising, only gives the top bit a negative weight.
  NodeId to_residue(std::vector<NodeId> bits, bool is_signed, Location where);
  /// Returns the bits of `x`. Listing 8 tries every residue by Fermat's test, and listing 9 does so twice. When
  /// optimising, each bit is a polynomial through the possible values. Throws, with the cost, if that is impractical.
  std::vector<NodeId> to_bits(const Operand& x, WordType type, Location where);
  NodeId is_negative(const Operand& x, Location where);
  NodeId is_zero(const Operand& x, Location where);

 private:
  NodeId apply(Op op, NodeId a, NodeId b) { return graph_.add(op, {}, {a, b}, where_); }
  NodeId constant(const Integer& value) { return graph_.add_constant(Lanes{value}, {}, where_); }
  /// Selects with two products, as the listings do.
  NodeId blend(NodeId condition, NodeId yes, NodeId no);
  int64_t value_of(const Operand& x, int64_t residue) const;
  void require_prime() const;

  /// Returns the bits of `word_of(value)`, for the value that `x` stands for.
  template <typename WordOf>
  std::vector<NodeId> bits_of(const Operand& x, uint32_t width, WordOf word_of, int searches = 1);
  void require_practical(const Operand& x, uint32_t width, int searches) const;

  Graph& graph_;
  bool optimises_;
  Tables tables_;
  Location where_;
};

}  // namespace t2
