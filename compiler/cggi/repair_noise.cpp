#include "compiler/cggi/cggi.hpp"

namespace t2::cggi {
namespace {

BlindRotationId add_placed(Network& network, std::vector<Term> terms, NodeId node, SignalId output, Sums ones) {
  const BlindRotationId made = network.add_blind_rotation(std::move(terms), node);
  network.add_output(made, output, ones);
  network.place(made);
  return made;
}

/// Gives the signal a blind rotation to itself, which leaves the least noise.
void isolate(Network& network, SignalId signal) {
  BlindRotation& shared = network.blind_rotations[network.signals[signal].source];
  std::erase(shared.outputs, signal);
  add_placed(network, shared.terms, shared.node, signal, network.signals[signal].ones);
}

/// Moves the first terms of a long parity to a parity of their own. Returns false if even two are too noisy.
bool split_parity(Network& network, BlindRotationId id) {
  std::vector<Term> terms = network.blind_rotations[id].terms;
  size_t count = 0;
  while (network.variance(std::span(terms).first(count + 1)) <= network.most_variance()) ++count;
  if (count < 2) return false;

  const auto part = static_cast<SignalId>(network.signals.size());
  network.signals.emplace_back();
  const auto end = terms.begin() + static_cast<ptrdiff_t>(count);
  const BlindRotationId made =
      add_placed(network, {terms.begin(), end}, network.blind_rotations[id].node, part, kOddSums);
  terms.erase(terms.begin(), end);
  terms.push_back({part});
  network.set_terms(id, std::move(terms));
  for (const BlindRotationId changed : {made, id}) {
    network.blind_rotations[changed].wraps = std::ssize(network.blind_rotations[changed].terms) >= network.set.values;
    network.complete_tables(changed);
  }
  return true;
}

}  // namespace

bool repair_noise(Network& network, BlindRotationId id) {
  bool repaired = false;
  while (network.variance(network.blind_rotations[id].terms) > network.most_variance()) {
    repaired = true;
    if (network.blind_rotations[id].wraps && split_parity(network, id)) continue;
    const auto excess = [&](Term term) {
      const bool is_shared = network.is_shared(network.signals[term.signal].source);
      return is_shared ? term.weight * term.weight * std::max(network.variance(term.signal) - 1, 0.5) : 0;
    };
    const Term noisiest = std::ranges::max(network.blind_rotations[id].terms, {}, excess);
    if (excess(noisiest) == 0) throw std::logic_error("a sum's weights alone pass the noise bound");
    isolate(network, noisiest.signal);
  }
  return repaired;
}

}  // namespace t2::cggi
