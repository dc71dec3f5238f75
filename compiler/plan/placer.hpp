// What the placers of all ring schemes share: the walk over the circuit, and relinearisation.
#pragma once

#include "compiler/plan/noise.hpp"

namespace t2 {

class Placer {
 public:
  Placer(const Circuit& source, const Parameters& parameters, const PlanRequest& request);
  Placer(const Placer&) = delete;
  Placer& operator=(const Placer&) = delete;
  virtual ~Placer() = default;

  /// False as soon as the parameters prove too small.
  bool run();
  /// After a run that fitted. It leaves the placer empty.
  Plan take(double noise_budget = 0);
  /// CKKS: how many times too large the worst reading's error is.
  long double worst_error() const;

 protected:
  struct Wire {
    /// In the scheme's own measure.
    long double noise = 0;
    /// Whether it has a third part, which relinearisation removes.
    bool quadratic = false;
    uint32_t depth = 0;
    /// Copies already made, so that several users share one.
    WireId relinearised = kNoWire;
    WireId rescaled = kNoWire;
  };

  /// Emits `operation`, whose operands are already placed, with whatever must come before it.
  virtual WireId place(Operation operation) = 0;
  /// Called on each result that is used more than once, and on all of them at -O0.
  virtual WireId settle(WireId wire, uint32_t /*uses*/) { return relinearise(wire); }
  virtual long double key_switch_noise(WireId wire) const = 0;
  /// How many times its own measure of noise the largest coefficient, or the largest error of a slot, can be.
  virtual long double tail() const { return 1; }
  /// The chance that the noise of the placed circuit passes its bound.
  virtual double log2_failure() const { return model_.log2_failure(placed_); }
  /// For what only the planner makes, or what rings do not have.
  [[noreturn]] static void reject(const Operation& operation);

  /// The result has its first operand's level and scale until the caller says otherwise.
  WireId emit(Operation operation, long double noise);
  WireId emit(Primitive primitive, WireId operand, long double noise);
  WireId relinearise(WireId wire);
  WireId rotate(Operation operation);
  Operation& at(WireId wire) { return placed_.operations[wire]; }
  const Operation& at(WireId wire) const { return placed_.operations[wire]; }
  long double noise(WireId wire) const { return wires_[wire].noise; }

  const Circuit& source_;
  const Parameters& parameters_;
  const PlanRequest& request_;
  NoiseModel model_;
  Circuit placed_;
  std::vector<Wire> wires_;
  bool fits_ = true;
  /// The source's operation that is being placed.
  WireId current_ = 0;

 private:
  Location where_;
};

/// A last product need not be relinearised: the client decrypts its three parts.
bool switches_keys(const Circuit& circuit, const PlanRequest& request);

}  // namespace t2
