#include "compiler/units/radix/digit_builder.hpp"

#include <bit>
#include <cmath>

namespace t2::radix {
namespace {

Circuit without_dead_operations(const Circuit& from, const std::vector<WireId>& kept) {
  std::vector<bool> live(from.operations.size());
  for (const WireId wire : kept) live[wire] = true;
  for (const WireId wire : from.outputs()) live[wire] = true;
  for (size_t id = live.size(); id-- > 0;) {
    for (const WireId operand : from.operands(from.operations[id])) live[operand] = live[operand] || live[id];
  }
  Circuit to{.constants = from.constants, .combinations = from.combinations, .readings = from.readings};
  std::vector<WireId> renamed(live.size());
  for (size_t id = 0; id < live.size(); ++id) {
    if (!live[id]) continue;
    Operation operation = from.operations[id];
    std::vector<WireId> operands;
    for (const WireId operand : from.operands(operation)) operands.push_back(renamed[operand]);
    if (operation.primitive == Primitive::Input) {
      to.inputs.push_back(from.inputs[static_cast<size_t>(operation.immediate)]);
      to.input_bits.push_back(from.input_bits[static_cast<size_t>(operation.immediate)]);
      operation.immediate = std::ssize(to.inputs) - 1;
    }
    renamed[id] = to.add(operation, operands);
  }
  for (Reading& reading : to.readings) {
    if (reading.wire != kNoWire) reading.wire = renamed[reading.wire];
  }
  return to;
}

}  // namespace

Digit Digit::within(int64_t least, int64_t most) const {
  const Digit result{weights, offset, std::max(low, least), std::min(high, most)};
  return result.is_constant() ? constant(result.low) : result;
}

void Digit::add(const Digit& other, double weight) {
  offset += weight * other.offset;
  for (const auto& [wire, own] : other.weights) {
    weights[wire] += weight * own;
    if (weights[wire] == 0) weights.erase(wire);
  }
}

Digit total(const Sum& terms) {
  Digit result;
  for (const auto& [digit, weight] : terms) {
    result.add(digit, static_cast<double>(weight));
    result.low += weight * (weight < 0 ? digit.high : digit.low);
    result.high += weight * (weight < 0 ? digit.low : digit.high);
  }
  return result.weights.empty() ? Digit::constant(std::llround(result.offset)) : result;
}

WireId DigitBuilder::emit(Operation operation, std::span<const WireId> operands) {
  words_.size_limit.enforce(size() + 1, where_, "the circuit");
  operation.where = where_;
  return circuit_.add(operation, operands);
}

int64_t DigitBuilder::intern(const Combination& combination) { return interner_.combination(circuit_, combination); }

int64_t DigitBuilder::constant(Pattern<Number> values) { return interner_.constant(circuit_, std::move(values)); }

int64_t DigitBuilder::add_input(Pattern<SecretSlot> layout, uint32_t bits) {
  circuit_.inputs.push_back(std::move(layout).shortest());
  circuit_.input_bits.push_back(bits);
  return std::ssize(circuit_.inputs) - 1;
}

void DigitBuilder::keep(const Digit& x) {
  for (const auto& [wire, weight] : x.weights) kept_.push_back(wire);
}

Digit DigitBuilder::tabulate(const Digit& x, const Function& f) {
  std::vector<int64_t> results;
  for (int64_t value = x.low; value <= x.high && std::ssize(results) < kTableSize; ++value) results.push_back(f(value));
  const auto [least, most] = std::ranges::minmax(results);
  std::vector<int> table;
  table.reserve(results.size());
  for (const int64_t result : results) table.push_back(static_cast<int>(result - least));
  auto known = known_.find({x, table});
  if (known == known_.end()) known = known_.emplace(std::pair(x, table), bootstrap(x, table)).first;
  return total({{Digit::of(known->second, 0, most - least)}, {Digit::constant(least)}});
}

Digit DigitBuilder::look_up(const Digit& x, const Function& f) {
  const int64_t first = f(x.low);
  const int64_t slope = x.is_constant() ? 0 : f(x.low + 1) - first;
  for (int64_t step = 2; step <= std::min(x.span(), kTableSize); ++step) {
    if (f(x.low + step) != first + slope * step) return tabulate(x, f);
  }
  return slope == 0 ? Digit::constant(first) : sum({{x, slope}, {Digit::constant(first - slope * x.low)}});
}

Split DigitBuilder::split(const Digit& x, uint32_t bits) {
  if (bits == 0) return {{}, x};
  const int64_t size = int64_t{1} << bits;
  const int64_t least = x.low >> bits;
  if (least == x.high >> bits) return {total({{x}, {Digit::constant(-least * size)}}), Digit::constant(least)};
  Split parts = divide(x, bits);
  parts.carry.low = least;
  parts.carry.high = x.high >> bits;
  return {parts.low.within(0, size - 1), parts.carry};
}

Digit DigitBuilder::bootstrapped(const Digit& x) {
  if (x.is_constant()) return x;
  const auto [wire, weight] = *x.weights.begin();
  const Operation& operation = circuit_.operations[wire];
  const bool is_fresh = operation.primitive == Primitive::Bootstrap || operation.primitive == Primitive::Extract;
  if (x.weights.size() == 1 && std::abs(weight) == 1 && is_fresh) return x;
  if (x.span() < kTableSize) return tabulate(x, std::identity());
  const Split parts = split(total({{x}, {Digit::constant(-x.low)}}), std::countr_zero(uint64_t{kTableSize}));
  return total({{parts.low}, {bootstrapped(parts.carry), kTableSize}, {Digit::constant(x.low)}}).within(x.low, x.high);
}

Digit DigitBuilder::product(const Sum& a, const Sum& b) {
  const Digit first = total(a);
  const Digit second = total(b);
  if (first.is_constant() || second.is_constant()) {
    Sum scaled = first.is_constant() ? b : a;
    for (Term& term : scaled) term.weight *= first.is_constant() ? first.low : second.low;
    return sum(scaled);
  }
  return second < first ? multiply(b, a) : multiply(a, b);
}

Digit DigitBuilder::bitwise(const Digit& a, const Digit& b, const PairFunction& f) {
  if (a.is_constant()) return look_up(b, [&](int64_t value) { return f(a.low, value); });
  if (b.is_constant()) return look_up(a, [&](int64_t value) { return f(value, b.low); });
  const auto largest = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max(a.high, b.high)) + 1)) - 1;
  return combine_bits(a, b, f).within(0, largest);
}

Circuit DigitBuilder::finish(const std::vector<std::pair<Digit, int64_t>>& digits_and_lanes) {
  std::map<Digit, WireId> outputs;
  for (const auto& [digit, lane] : digits_and_lanes) {
    if (digit.is_constant()) {
      circuit_.readings.push_back({.constant = Integer(digit.low)});
      continue;
    }
    if (!outputs.contains(digit)) outputs[digit] = as_output(digit);
    circuit_.readings.push_back({outputs[digit], 0, static_cast<size_t>(lane)});
  }
  return without_dead_operations(circuit_, kept_);
}

}  // namespace t2::radix
