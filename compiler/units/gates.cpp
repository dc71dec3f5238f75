#include "compiler/units/gates.hpp"

namespace t2 {
namespace {

Bit upright(Bit a) { return a.inverted() ? ~a : a; }
Bit flipped_if(bool flip, Bit a) { return flip ? ~a : a; }

std::array<Bit, 3> sorted(std::array<Bit, 3> bits) {
  std::ranges::sort(bits);
  return bits;
}

}  // namespace

Bit GateBuilder::append(const Gate& gate) {
  graph_.size_limit.enforce(gates_.size(), graph_[node_].where, "the circuit");
  gates_.push_back(gate);
  return {2 * static_cast<uint32_t>(gates_.size() - 1)};
}

Bit GateBuilder::logic(GateKind kind, std::array<Bit, 3> inputs) {
  if (!options_.shares_gates) return append({kind, inputs, node_});
  const auto [found, is_new] =
      shared_.try_emplace({static_cast<uint32_t>(kind), inputs[0].code, inputs[1].code, inputs[2].code});
  if (is_new) found->second = append({kind, inputs, node_});
  return found->second;
}

Bit GateBuilder::both(Bit a, Bit b) {
  if (b < a) std::swap(a, b);
  if (a.is_constant()) return a.inverted() ? b : a;
  if (a.gate() == b.gate()) return a == b ? a : Bit::constant(false);
  return logic(GateKind::And, {a, b});
}

Bit GateBuilder::parity(Bit a, Bit b) {
  if (b < a) std::swap(a, b);
  const bool flip = a.inverted() != b.inverted();
  if (a.gate() == b.gate()) return Bit::constant(flip);
  return flipped_if(flip, a.is_constant() ? upright(b) : logic(GateKind::Xor, {upright(a), upright(b)}));
}

Bit GateBuilder::select(Bit condition, Bit yes, Bit no) {
  if (condition.inverted()) return select(~condition, no, yes);
  if (condition.is_constant() || yes == no) return no;
  if (yes.gate() == condition.gate()) yes = Bit::constant(yes == condition);
  if (no.gate() == condition.gate()) no = Bit::constant(no != condition);
  if (yes.is_constant()) return yes.inverted() ? either(condition, no) : both(~condition, no);
  if (no.is_constant()) return no.inverted() ? either(~condition, yes) : both(condition, yes);
  if (yes == ~no) return parity(condition, no);
  return logic(GateKind::Select, {condition, yes, no});
}

Bit GateBuilder::majority(Bit a, Bit b, Bit c) {
  const auto [x, y, z] = sorted({a, b, c});
  if (x.gate() == y.gate()) return x == y ? x : z;
  if (y.gate() == z.gate()) return y == z ? y : x;
  if (x.is_constant()) return x.inverted() ? either(y, z) : both(y, z);
  return options_.has_wide_gates ? logic(GateKind::Majority, {x, y, z}) : select(parity(a, b), c, a);
}

std::pair<Bit, Bit> GateBuilder::full_adder(Bit a, Bit b, Bit c) {
  const auto [x, y, z] = sorted({a, b, c});
  if (x.is_constant() || x.gate() == y.gate()) return {parity(parity(x, y), z), majority(x, y, z)};
  if (y.gate() == z.gate()) return {parity(x, parity(y, z)), majority(x, y, z)};
  if (options_.has_wide_gates) {
    const bool flip = (x.inverted() != y.inverted()) != z.inverted();
    return {flipped_if(flip, logic(GateKind::Xor3, {upright(x), upright(y), upright(z)})), majority(x, y, z)};
  }
  const Bit differ = parity(a, b);
  return {parity(differ, c), select(differ, c, a)};
}

}  // namespace t2
