#include "compiler/plan/levels.hpp"

#include <cmath>

namespace t2 {

bool takes_a_level(const Circuit& circuit, const Operation& operation) {
  if (operation.primitive != Primitive::MultiplyPlain) return operation.multiplies();
  const long double size = circuit.constant_size(operation);
  return !circuit.constant(operation).uniform() || circuit.is_given(operation) || size != std::floor(size) ||
         size >= 0x1p53L;
}

std::vector<uint32_t> levels_before(const Circuit& circuit) {
  std::vector<uint32_t> levels;
  for (const Operation& operation : circuit.operations) {
    uint32_t most = 0;
    for (const WireId operand : operation.operands()) most = std::max(most, levels[operand]);
    levels.push_back(most + (takes_a_level(circuit, operation) ? 1 : 0));
  }
  return levels;
}

size_t count_levels(const Circuit& circuit) {
  return circuit.operations.empty() ? 0 : std::ranges::max(levels_before(circuit));
}

std::vector<uint32_t> levels_to_wait(const Circuit& circuit) {
  const std::vector<uint32_t> levels = levels_before(circuit);
  std::vector<uint32_t> needed(levels.size(), UINT32_MAX);
  for (const WireId output : circuit.outputs()) needed[output] = levels[output];
  std::vector<uint32_t> waits(levels.size());
  for (auto wire = static_cast<WireId>(levels.size()); wire-- > 0;) {
    const Operation& operation = circuit.operations[wire];
    const uint32_t own = needed[wire] == UINT32_MAX ? levels[wire] : needed[wire];
    const bool is_sum = operation.primitive == Primitive::Add || operation.primitive == Primitive::Subtract ||
                        operation.primitive == Primitive::AddPlain;
    const bool takes_one = takes_a_level(circuit, operation);
    if (takes_one && operation.primitive == Primitive::MultiplyPlain && circuit.constant(operation).uniform())
      waits[wire] = own - levels[wire];
    for (const WireId operand : operation.operands())
      needed[operand] = std::min(needed[operand], is_sum ? own : levels[wire] - (takes_one ? 1 : 0));
  }
  return waits;
}

std::vector<bool> only_in_raised_sums(const Circuit& circuit) {
  const std::vector<Operation>& operations = circuit.operations;
  const auto is_sum = [&](WireId wire) {
    return operations[wire].primitive == Primitive::Add || operations[wire].primitive == Primitive::Subtract;
  };
  std::vector<uint32_t> uses(operations.size());
  for (const Operation& operation : operations) {
    for (const WireId operand : operation.operands()) ++uses[operand];
  }
  std::vector<bool> is_raised(uses.size());
  for (WireId wire = 0; wire < uses.size(); ++wire) {
    const auto is_own = [&](WireId operand) { return uses[operand] == 1 && is_raised[operand]; };
    is_raised[wire] = is_sum(wire) ? std::ranges::any_of(operations[wire].operands(), is_own)
                                   : takes_a_level(circuit, operations[wire]);
  }
  std::vector<bool> only_there(uses.size(), true);
  for (auto wire = static_cast<WireId>(uses.size()); wire-- > 0;) {
    const bool joins = is_sum(wire) && (is_raised[wire] || (uses[wire] == 1 && only_there[wire]));
    for (const WireId operand : operations[wire].operands()) only_there[operand] = only_there[operand] && joins;
  }
  return only_there;
}

}  // namespace t2
