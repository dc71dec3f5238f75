// Takes a circuit down a CKKS chain: places its rescalings, and follows its errors. Noise is the largest error of a
// slot.
#pragma once

#include "compiler/plan/ckks_chain.hpp"
#include "compiler/plan/placer.hpp"
#include "compiler/plan/refreshes.hpp"

namespace t2 {

class CkksPlacer final : public Placer {
 public:
  /// What a run found at one position of the chain.
  struct Use {
    /// The largest value or constant there, which is 0 if no wire is.
    long double size = 0;
    /// The error that the position's scale causes in the outputs, in units of their tolerance. It is squared if errors
    /// are estimated.
    long double blame = 0;
    bool has_product = false;
  };

  /// The request must have the circuit's sensitivity.
  CkksPlacer(const Circuit& source, const CkksChain& chain, const PlanRequest& request);

  long double worst_error() const override;
  /// The list ends at the last position that a wire reached.
  const std::vector<Use>& uses() const { return uses_; }

 private:
  /// An error that an operation adds to each slot: a bound on it, its root mean square, and that of the one slot in
  /// which errors that are not centred add up. All are before dividing by the scale.
  struct Disturbance {
    long double peak = 0;
    long double typical = 0;
    long double spike = 0;
  };

  WireId place(Operation operation) override;
  WireId settle(WireId wire, uint32_t uses) override;
  void finish(WireId wire) override;
  long double key_switch_noise(WireId wire) override;
  bool follows_noise() const override { return !sensitivity_.is_estimated; }

  ChainPosition position(WireId wire) const { return wires_[wire].position; }
  /// Returns the bound that a wire's noise gains, and blames a position for it. It returns 0 if errors are estimated.
  long double disturb(WireId origin, ChainPosition blamed, Disturbance disturbance, long double scale);
  long double charge(ChainPosition blamed, long double bound, long double effect);
  Use& use(ChainPosition position);

  WireId multiply(Operation operation);
  WireId multiply_plain(Operation operation);
  Disturbance rounding_of_constant(const Operation& operation) const;
  /// Marks a wire as a product of the stage in which its operand was ready.
  WireId raised(WireId wire, ChainPosition ready_at);
  /// Relinearises and rescales a wire as needed, so that it can be multiplied.
  WireId ready(WireId wire);
  /// Drops the primes of a ready wire down to those of a later stage, if a product there can take it. Its scale stays.
  WireId dropped(WireId wire, ChainPosition wanted);
  WireId rescale(WireId wire, long double scale, ChainPosition blamed);
  /// Multiplies by one, at the nearest integer scale that gives the result `scale`.
  WireId upscale(WireId wire, long double scale, ChainPosition blamed);
  /// Returns a bootstrapped copy of one of the source's wires.
  WireId refreshed(WireId origin);
  /// Moves a wire's noise to the allowance that an approximation made for it.
  void absorb(WireId wire, WireId origin);
  void meet(WireId& a, WireId& b);
  WireId descend(WireId wire, ChainPosition wanted);

  const CkksChain& chain_;
  const Sensitivity& sensitivity_;
  std::vector<Use> uses_;
  /// How many placed wires `uses_` has counted.
  size_t counted_ = 0;
  /// For each source wire on a curve, the error that its own operation adds.
  std::unordered_map<WireId, long double> own_errors_;
  std::map<std::pair<WireId, ChainPosition>, WireId> descended_;
  std::map<std::pair<WireId, ChainPosition>, WireId> dropped_;
  Refreshes refreshes_;
  /// These two are by the source's wire.
  std::map<WireId, WireId> bootstrapped_;
  std::map<WireId, long double> absorbed_;
  /// The largest ratio of absorbed noise to its allowance.
  long double worst_absorbed_ = 0;
};

}  // namespace t2
