#include "compiler/layout/ring_builder.hpp"

#include <cmath>

#include "compiler/ir/word/ranges.hpp"

namespace t2 {

std::vector<Narrowing> ranges_of_reals(const Graph& graph) {
  if (graph.domain != Domain::Real) return {};
  std::vector<Narrowing> ranges;
  for (const Interval range : analyse_ranges(graph)) ranges.push_back({range});
  for (const auto& [id, narrowing] : graph.narrowings)
    ranges[id] = {ranges[id].range, narrowing.assumed_at, narrowing.absorbs};
  return ranges;
}

WireId RingBuilder::emit(Primitive primitive, std::initializer_list<WireId> operands, double bound, int64_t immediate) {
  size_limit_.enforce(size() + 1, where_, "the circuit");
  Operation operation{.primitive = primitive, .immediate = immediate, .where = where_, .bound = bound};
  std::ranges::copy(operands, operation.args.begin());
  if (repeats_ == Repeats::Kept) return circuit_.add(operation);
  const auto [known, is_new] = emitted_.try_emplace({primitive, operation.args[0], operation.args[1], immediate});
  if (is_new) known->second = circuit_.add(operation);
  return known->second;
}

WireId RingBuilder::input(Pattern<SecretSlot> layout) {
  circuit_.inputs.push_back(std::move(layout).shortest());
  slots_ += circuit_.inputs.back().slots.size();
  return emit(Primitive::Input, {}, HUGE_VAL, std::ssize(circuit_.inputs) - 1);
}

WireId RingBuilder::zero() {
  const WireId wire = input({{SecretSlot{}}});
  circuit_.operations[wire].bound = 0;
  return wire;
}

WireId RingBuilder::multiply(WireId a, WireId b) {
  return a == b ? emit(Primitive::Square, {a}, bound(a) * bound(a))
                : emit(Primitive::Multiply, {a, b}, bound(a) * bound(b));
}

WireId RingBuilder::add_plain(WireId a, Pattern<Number> constant) {
  const auto size = static_cast<double>(largest_size(constant));
  return emit(Primitive::AddPlain, {a}, bound(a) + size, intern(std::move(constant)));
}

WireId RingBuilder::multiply_plain(WireId a, Pattern<Number> constant) {
  const auto size = static_cast<double>(largest_size(constant));
  return emit(Primitive::MultiplyPlain, {a}, bound(a) * size, intern(std::move(constant)));
}

void RingBuilder::holds(WireId wire, std::span<const NodeId> nodes) {
  if (ranges_.empty()) return;
  double largest = 0;
  bool is_stated = circuit_.operations[wire].primitive == Primitive::Input;
  std::vector<Bounds> slots;
  double absorbs = HUGE_VAL;
  for (const NodeId node : nodes) {
    slots.push_back(node == kNoNode ? Bounds() : bounds_of(ranges_[node].range));
    absorbs = std::min(absorbs, node == kNoNode ? 0 : ranges_[node].absorbs);
    largest = std::max(largest, slots.back().magnitude());
    is_stated = is_stated || (node != kNoNode && ranges_[node].assumed_at);
  }
  limit(wire, largest);
  if (absorbs > 0 && !nodes.empty()) absorb(wire, absorbs);
  if (is_stated) state(wire, std::move(slots));
}

void RingBuilder::state(WireId wire, std::vector<Bounds> slots) {
  circuit_.stated_ranges[wire] = Pattern<Bounds>{std::move(slots)}.shortest().slots;
}

int64_t RingBuilder::intern(Pattern<Number> constant) {
  // The residue nearest to zero adds the least noise.
  for (Number& value : constant.slots) {
    if (modulus_ != 0 && mpz_cmpabs_ui(integer_of(value).get_mpz_t(), (modulus_ - 1) / 2) > 0)
      value = centred(integer_of(value), modulus_);
  }
  const size_t known = circuit_.constants.size();
  const int64_t index = interner_.constant(circuit_, std::move(constant));
  if (circuit_.constants.size() > known) slots_ += circuit_.constants.back()->values.slots.size();
  return index;
}

Circuit RingBuilder::finish(std::vector<Reading> readings) {
  circuit_.readings = std::move(readings);
  return std::move(circuit_);
}

}  // namespace t2
