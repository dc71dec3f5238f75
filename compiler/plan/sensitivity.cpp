#include "compiler/plan/sensitivity.hpp"

#include "compiler/plan/levels.hpp"

namespace t2 {
namespace {

/// Follows the outputs' tolerances back through the circuit, at the worst derivative of each operation or curve.
std::vector<Influence> worst_influences(const Circuit& circuit, const Accuracy& accuracy, const Sensitivity& found) {
  // `direct` leaves out what reaches the outputs along a wire's own curve.
  std::vector<double> direct(circuit.operations.size());
  for (size_t i = 0; i < circuit.readings.size(); ++i) {
    if (const WireId wire = circuit.readings[i].wire; wire != kNoWire)
      direct[wire] = std::max(direct[wire], static_cast<double>(1 / accuracy.tolerance_of(i)));
  }
  std::vector<Influence> influences(direct.size());
  for (auto wire = static_cast<WireId>(direct.size()); wire-- > 0;) {
    const Operation& operation = circuit.operations[wire];
    const WireId a = operation.args[0];
    // Noise that comes later still has the influence of the wire's users.
    const double from_users = direct[wire];
    if (const auto absorbed = circuit.absorbed.find(wire); absorbed != circuit.absorbed.end())
      direct[wire] = 1 / absorbed->second;
    if (const auto place = found.on_curves.find(wire); place != found.on_curves.end()) {
      const WireCurve& curve = found.curves[place->second.first];
      const std::vector<double>& gains = curve.enclosure->gains[place->second.second];
      for (size_t j = 0; direct[wire] != 0 && j + 1 < gains.size(); ++j)
        (j == 0 ? direct[curve.wires[j]] : influences[curve.wires[j]].of_slots) += direct[wire] * gains[j];
    } else if (operation.multiplies()) {
      const WireId b = operation.operands().back();
      direct[a] += direct[wire] * found.bounds[b];
      direct[b] += direct[wire] * found.bounds[a];
    } else {
      long double gain = operation.primitive == Primitive::MultiplyPlain ? circuit.constant_size(operation) : 1;
      if (operation.primitive == Primitive::Recall) gain = circuit.rounds_in(operation);
      for (const WireId operand : operation.operands()) direct[operand] += direct[wire] * static_cast<double>(gain);
    }
    const double total = influences[wire].of_slots + std::max(direct[wire], from_users);
    influences[wire] = {total, total, a == kNoWire ? 0 : total * found.bounds[a]};
  }
  return influences;
}

/// The terms of a layer come from other slots or ciphertexts, or under other weights, so their noise adds in squares.
std::vector<bool> sums_of_layers(const Circuit& circuit) {
  std::vector<bool> is_sum;
  std::vector<bool> is_term;
  for (const Operation& operation : circuit.operations) {
    const auto [a, b, unused] = operation.args;
    const auto is_rotated = [&](WireId wire) { return circuit.operations[wire].primitive == Primitive::Rotate; };
    const bool adds = operation.primitive == Primitive::Add || operation.primitive == Primitive::Subtract;
    is_sum.push_back(adds && a != b && ((is_term[a] && is_term[b]) || is_rotated(a) || is_rotated(b)));
    const bool weighs = operation.primitive == Primitive::MultiplyPlain &&
                        (circuit.is_given(operation) || !circuit.constant(operation).uniform());
    is_term.push_back(is_sum.back() || weighs || operation.primitive == Primitive::Rotate);
  }
  return is_sum;
}

}  // namespace

std::vector<double> slots_of(const Pattern<Number>& constant, size_t period) {
  std::vector<double> slots;
  slots.reserve(period);
  for (const Number& value : constant.slots) {
    const double* real = std::get_if<double>(&value);
    slots.insert(slots.end(), constant.run, real != nullptr ? *real : integer_of(value).get_d());
  }
  while (slots.size() < period) slots.push_back(slots[slots.size() - constant.period()]);
  return slots;
}

std::vector<WireId> last_uses(const Circuit& circuit) {
  std::vector<WireId> last(circuit.operations.size());
  for (WireId wire = 0; wire < last.size(); ++wire) {
    for (const WireId operand : circuit.operations[wire].operands()) last[operand] = wire;
  }
  for (const WireId output : circuit.outputs()) last[output] = kNoWire;
  return last;
}

Sensitivity sensitivity_of(const Circuit& circuit, const Accuracy& accuracy) {
  Sensitivity found{.waits = levels_to_wait(circuit), .is_only_in_raised_sums = only_in_raised_sums(circuit)};
  for (const Operation& operation : circuit.operations) found.bounds.push_back(operation.bound);
  if (accuracy.samples) {
    estimate_from_samples(circuit, accuracy, found);
    if (!found.is_estimated) found.adds_independent_noise = sums_of_layers(circuit);
  } else {
    bound_curves(circuit, found);
  }
  if (found.influences.empty()) found.influences = worst_influences(circuit, accuracy, found);
  return found;
}

}  // namespace t2
