#include "compiler/units/bits/gates.hpp"

#include <bit>
#include <utility>

#include "compiler/support/hash.hpp"

namespace t2 {
namespace {

/// The likely noise variance of a gate that shares its blind rotation with a few others.
constexpr int kLikelyGateVariance = 4;

Bit upright(Bit a) { return Bit::of(a.gate()); }

std::array<Bit, 3> sorted(std::array<Bit, 3> bits) {
  std::ranges::sort(bits);
  return bits;
}

uint64_t table_of(Bit a, const LocalFunction& own, const LocalFunction& wider) {
  return a.inverted() ? ~own.over(wider) : own.over(wider);
}

uint64_t evaluate(GateKind kind, uint64_t a, uint64_t b, uint64_t c) {
  switch (kind) {
    case GateKind::And: return a & b;
    case GateKind::Select: return (a & b) | (~a & c);
    case GateKind::Majority: return (a & b) | (c & (a | b));
    // A sum of bits that is 0 or 1 equals their parity.
    case GateKind::Sum:
    case GateKind::Xor:
    case GateKind::Xor3: return a ^ b ^ c;
    default: throw std::logic_error("this gate has no truth table");
  }
}

}  // namespace

void GateCircuit::mark_live() {
  live.resize(gates.size());
  const auto keep = [&](Bit bit) { live[bit.gate()] = true; };
  for_each_result(*this, keep);
  std::ranges::for_each(timed, keep);
  for (size_t id = gates.size(); id-- > 0;) {
    if (live[id]) for_each_operand(gates[id], keep);
  }
  live[0] = false;
}

size_t GateBuilder::SameFunction::operator()(uint32_t gate) const {
  const LocalFunction& function = (*functions)[gate];
  return XXH3_64bits_withSeed(function.leaves.data(), sizeof(function.leaves), function.upright_table());
}

bool GateBuilder::SameFunction::operator()(uint32_t a, uint32_t b) const {
  const LocalFunction& first = (*functions)[a];
  const LocalFunction& second = (*functions)[b];
  return first.leaves == second.leaves && first.upright_table() == second.upright_table();
}

GateBuilder::GateBuilder(const Graph& graph, GateOptions options)
    : graph_(graph),
      options_(options),
      circuit_{std::vector<Gate>(1)},
      depths_(1),
      functions_(1),
      known_(0, {&functions_}, {&functions_}) {}

Bit GateBuilder::append(const Gate& gate) {
  const auto id = static_cast<uint32_t>(circuit_.gates.size());
  graph_.size_limit.enforce(id, graph_[node_].where, "the circuit");
  uint32_t deepest = 0;
  circuit_.for_each_operand(gate, [&](Bit operand) { deepest = std::max(deepest, depth(operand)); });
  const bool is_free =
      gate.kind < GateKind::And || gate.kind == GateKind::CountBit || (gate.is_parity() && options_.has_free_parity);
  depths_.push_back(deepest + (is_free ? 0 : 1));
  if (options_.optimises) functions_.push_back(LocalFunction::of(id));
  circuit_.gates.push_back(gate);
  return Bit::of(id);
}

Bit GateBuilder::logic(GateKind kind, std::array<Bit, 3> inputs) {
  if (!options_.optimises) return append({kind, inputs, node_});
  std::array<LocalFunction, 3> own;
  for (size_t i = 0; i < own.size(); ++i) own[i] = functions_[inputs[i].gate()];
  LocalFunction joint = own[0];
  // While the leaves do not fit one truth table, the operand with the most leaves becomes a leaf itself.
  while (!joint.include(own[1]) || !joint.include(own[2])) {
    const auto widest = static_cast<size_t>(std::ranges::max_element(own, {}, &LocalFunction::size) - own.begin());
    own[widest] = LocalFunction::of(inputs[widest].gate());
    joint = own[0];
  }
  const auto table = [&](size_t i) { return table_of(inputs[i], own[i], joint); };
  joint.table = evaluate(kind, table(0), table(1), table(2));
  return simplest({kind, inputs, node_}, joint);
}

Bit GateBuilder::simplest(const Gate& gate, LocalFunction function) {
  function = function.reduced();
  const bool starts_true = function.table % 2 == 1;
  if (function.size() <= 1) return Bit::of(function.leaves[0], starts_true);

  // The set compares gates by number, so the function borrows the next gate's number for the search.
  functions_.push_back(function);
  const auto earlier = known_.find(static_cast<uint32_t>(functions_.size() - 1));
  functions_.pop_back();
  if (earlier != known_.end()) return Bit::of(*earlier, functions_[*earlier].table != function.table);

  Gate chosen = gate;
  bool inverted = false;
  if (function.size() == 2 && gate.kind != GateKind::Sum && !(gate.is_parity() && options_.has_free_parity)) {
    const auto rows = static_cast<uint8_t>(function.table % 16);
    const bool is_parity = std::popcount(rows) == 2;
    inverted = is_parity ? starts_true : std::popcount(rows) == 3;
    const int true_row = is_parity ? 3 : (inverted ? std::countr_one(rows) : std::countr_zero(rows));
    chosen = {is_parity ? GateKind::Xor : GateKind::And,
              {Bit::of(function.leaves[0], true_row % 2 == 0), Bit::of(function.leaves[1], true_row < 2)},
              node_};
  }
  const Bit made = append(chosen);
  functions_.back() = {inverted ? ~function.table : function.table, function.leaves};
  known_.insert(made.gate());
  return made.flipped_if(inverted);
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
  return (a.is_constant() ? upright(b) : logic(GateKind::Xor, {upright(a), upright(b)})).flipped_if(flip);
}

Bit GateBuilder::select(Bit condition, Bit yes, Bit no) {
  if (condition.inverted()) return select(~condition, no, yes);
  if (condition.is_constant() || yes == no) return no;
  if (yes.gate() == condition.gate()) yes = Bit::constant(yes == condition);
  if (no.gate() == condition.gate()) no = Bit::constant(no != condition);
  if (yes.is_constant()) return yes.inverted() ? either(condition, no) : both(~condition, no);
  if (no.is_constant()) return no.inverted() ? either(~condition, yes) : both(condition, yes);
  if (yes == ~no) return parity(condition, no);
  if (options_.has_selection) return logic(GateKind::Select, {condition, yes, no});
  // The opposite selection, as in an exchange, shares all but the last gate.
  return parity(no, both(condition, parity(yes, no)));
}

Bit GateBuilder::majority(Bit a, Bit b, Bit c) {
  const auto [x, y, z] = sorted({a, b, c});
  if (x.gate() == y.gate()) return x == y ? x : z;
  if (y.gate() == z.gate()) return y == z ? y : x;
  if (x.is_constant()) return x.inverted() ? either(y, z) : both(y, z);
  return options_.has_wide_gates ? logic(GateKind::Majority, {x, y, z}) : select(parity(a, b), c, a);
}

Bit GateBuilder::sum(Bit a, Bit b, Bit c) {
  const bool are_distinct = a.gate() != b.gate() && a.gate() != c.gate() && b.gate() != c.gate();
  if (options_.has_free_parity || !are_distinct || a.is_constant() || b.is_constant() || c == Bit::constant(true))
    return parity(parity(a, b), c);
  return logic(GateKind::Sum, {a, b, c});
}

std::pair<Bit, Bit> GateBuilder::full_adder(Bit a, Bit b, Bit c) {
  const auto [x, y, z] = sorted({a, b, c});
  if (x.is_constant() || x.gate() == y.gate()) return {parity(parity(x, y), z), majority(x, y, z)};
  if (y.gate() == z.gate()) return {parity(x, parity(y, z)), majority(x, y, z)};
  if (options_.has_wide_gates) {
    const bool flip = (x.inverted() != y.inverted()) != z.inverted();
    return {logic(GateKind::Xor3, {upright(x), upright(y), upright(z)}).flipped_if(flip), majority(x, y, z)};
  }
  const Bit differ = parity(a, b);
  return {parity(differ, c), select(differ, c, a)};
}

Word GateBuilder::count(Count terms, size_t width) {
  LocalFunction joint;
  const bool is_local =
      std::ranges::all_of(terms, [&](WeightedBit term) { return joint.include(functions_[term.bit.gate()]); });
  std::vector<uint64_t> tables(width);
  for (const WeightedBit term : is_local ? terms : Count()) {
    uint64_t carry = table_of(term.bit, functions_[term.bit.gate()], joint);
    for (auto i = static_cast<size_t>(std::countr_zero(static_cast<unsigned>(term.weight))); i < width; ++i)
      carry &= std::exchange(tables[i], tables[i] ^ carry);
  }

  circuit_.counts.push_back(std::move(terms));
  const Bit sum = append({GateKind::Count, {}, node_, static_cast<uint32_t>(circuit_.counts.size() - 1)});
  Word result;
  for (uint32_t i = 0; i < width; ++i) {
    const Gate count_bit{GateKind::CountBit, {sum}, node_, i};
    result.push_back(is_local ? simplest(count_bit, {tables[i], joint.leaves}) : append(count_bit));
  }
  return result;
}

int GateBuilder::likely_variance(Bit a) const {
  const Gate& gate = circuit_.gates[a.gate()];
  if (gate.kind != GateKind::CountBit) return gate.kind < GateKind::And ? 0 : kLikelyGateVariance;
  int total = 0;
  for (const WeightedBit term : circuit_.counts[circuit_.gates[gate.inputs[0].gate()].position]) total += term.weight;
  // The variance is one unit for each sum at which this bit of the count changes.
  return std::max(total >> gate.position, 1);
}

}  // namespace t2
