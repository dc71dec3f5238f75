// A Boolean circuit as blind rotations: each takes one weighted sum of bits, and gives tables of that sum.
#pragma once

#include "compiler/cggi/table.hpp"
#include "compiler/settings/target.hpp"
#include "compiler/units/bits/gates.hpp"

namespace t2::cggi {

/// A signal has the number of the gate that it stands for.
using SignalId = uint32_t;
using BlindRotationId = uint32_t;
/// Always empty. It is the source of inputs, and of signals that are gone.
constexpr BlindRotationId kNoBlindRotation = 0;
constexpr Sums kOddSums = 0xAAAAAAAA;

struct Term {
  SignalId signal = 0;
  int weight = 1;
};

/// The sum is counted from its least value, so a negative weight is a positive one on the inverse.
struct BlindRotation {
  /// By ascending signal.
  std::vector<Term> terms;
  std::vector<SignalId> outputs;
  NodeId node = kNoNode;
  /// The next blind rotation that began with the same signals.
  BlindRotationId twin = kNoBlindRotation;
  /// Above the level of every blind rotation that it reads. 0 until it is placed.
  uint32_t level = 0;
  /// Whether it takes the parity of more terms than a table has entries.
  bool wraps = false;
};

struct Signal {
  BlindRotationId source = kNoBlindRotation;
  Sums ones = 0;
  Table table;
  /// Blind rotations that read it, and some that no longer do.
  std::vector<BlindRotationId> readers;
  uint32_t uses = 0;
  /// No placed reader has a lower level.
  uint32_t first_read = UINT32_MAX;
  bool is_output = false;
  /// Set once the signal has proved equal to another.
  std::optional<Bit> replacement;
};

int least_sum(std::span<const Term> terms);
int sum_count(std::span<const Term> terms);
Sums reachable_sums(std::span<const Term> terms);
/// Among terms by ascending signal. A missing one is inserted, with no weight.
Term& term_for(std::vector<Term>& terms, SignalId signal);

class Network {
 public:
  Network(const CggiSet& parameters, bool sharing, size_t signal_count)
      : set(parameters), shares(sharing), signals(signal_count), blind_rotations(1) {}

  CggiSet set;
  /// Whether several tables may come from one blind rotation.
  bool shares;
  std::vector<Signal> signals;
  std::vector<BlindRotation> blind_rotations;

  BlindRotationId add_blind_rotation(std::vector<Term> terms, NodeId node);
  void add_output(BlindRotationId id, SignalId signal, Sums ones);
  /// Drops whatever only the old terms kept alive. The outputs' tables are the caller's to change.
  void set_terms(BlindRotationId id, std::vector<Term> terms);
  /// Drops the signal, and what only it kept alive, if nothing uses it.
  void release(SignalId signal);
  void replace(SignalId signal, Bit by);
  Bit resolve(Bit bit) const;
  /// After a change to the blind rotation's terms or to the ones of its outputs.
  void complete_tables(BlindRotationId id);

  bool reads(BlindRotationId id, SignalId signal) const;
  uint32_t level_above(std::span<const Term> terms) const;
  /// Gives the blind rotation a level, and tells the signals that it reads.
  void place(BlindRotationId id);
  /// Each live blind rotation after those that it reads, and otherwise in the program's order.
  std::vector<BlindRotationId> in_order() const;

  bool is_shared(BlindRotationId id) const { return shares && blind_rotations[id].outputs.size() > 1; }
  /// Noise, relative to the variance that one bootstrap leaves.
  double variance(SignalId signal) const;
  double variance(std::span<const Term> terms) const;
  /// What would be left if every term had a blind rotation to itself.
  double least_variance(std::span<const Term> terms) const;
  double most_variance() const { return set.largest_norm * set.largest_norm; }

 private:
  void substitute(BlindRotationId id, SignalId signal, Bit by);
};

}  // namespace t2::cggi
