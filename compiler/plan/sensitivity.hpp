// How large the wires of a CKKS circuit can be, and how much an error in each matters. It holds for any parameters.
#pragma once

#include "compiler/curves/curve.hpp"
#include "compiler/ir/circuit/circuit.hpp"
#include "compiler/plan/accuracy.hpp"

namespace t2 {

/// The error that the outputs take, in units of their tolerance, from an error of 1 in a wire.
struct Influence {
  /// Where each slot has an error of its own.
  double of_slots = 0;
  /// Where only the slot that matters most has it.
  double of_one_slot = 0;
  /// Where the error is in the constant by which the wire's operation multiplies.
  double of_constant = 0;
};

/// Wires that are functions of one wire, slot by slot.
struct WireCurve {
  std::vector<WireId> wires;
  std::shared_ptr<const Enclosure> enclosure;
};

struct Sensitivity {
  /// By wire, a bound on the size of every slot.
  std::vector<double> bounds;
  /// If errors are estimated, these decide them, and errors add as independent ones do. Otherwise they only guide the
  /// choice of scales.
  std::vector<Influence> influences;
  bool is_estimated = false;
  /// Where samples give no derivatives, this marks the sums whose operands' noise is taken to be independent.
  std::vector<bool> adds_independent_noise;
  /// By wire, what `levels_to_wait` gives.
  std::vector<uint32_t> waits;
  std::vector<bool> is_only_in_raised_sums;

  std::vector<WireCurve> curves;
  /// For each wire on a curve but its variable, the curve and the wire's step.
  std::unordered_map<WireId, std::pair<uint32_t, uint32_t>> on_curves;
};

Sensitivity sensitivity_of(const Circuit& circuit, const Accuracy& accuracy);

/// Finds the circuit's curves, and narrows the bounds of their wires and of all that follow.
void bound_curves(const Circuit& circuit, Sensitivity& found);
/// Runs the circuit in the clear on the samples, and estimates the bounds and the influences from that.
void estimate_from_samples(const Circuit& circuit, const Accuracy& accuracy, Sensitivity& found);

/// Returns a constant's value in each of `period` slots.
std::vector<double> slots_of(const Pattern<Number>& constant, size_t period);
/// Returns, for each wire, the last operation that reads it. An output's is past the end.
std::vector<WireId> last_uses(const Circuit& circuit);

}  // namespace t2
