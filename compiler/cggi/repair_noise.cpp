#include "compiler/cggi/cggi.hpp"

namespace t2::cggi {
namespace {

RotationId add_placed(Network& network, std::vector<Term> terms, NodeId node, SignalId output, Sums ones) {
  const RotationId made = network.add_rotation(std::move(terms), node);
  network.add_output(made, output, ones);
  network.place(made);
  return made;
}

/// A table that has its rotation to itself leaves the least noise.
void isolate(Network& network, SignalId signal) {
  Rotation& shared = network.rotations[network.signals[signal].source];
  std::erase(shared.outputs, signal);
  add_placed(network, shared.terms, shared.node, signal, network.signals[signal].ones);
}

/// Moves the first terms of a long parity to a parity of their own. False if no two fit.
bool split_parity(Network& network, RotationId id) {
  std::vector<Term> terms = network.rotations[id].terms;
  size_t count = 0;
  while (network.variance(std::span(terms).first(count + 1)) <= network.most_variance()) ++count;
  if (count < 2) return false;

  const auto part = static_cast<SignalId>(network.signals.size());
  network.signals.emplace_back();
  const auto end = terms.begin() + static_cast<ptrdiff_t>(count);
  const RotationId made = add_placed(network, {terms.begin(), end}, network.rotations[id].node, part, kOddSums);
  terms.erase(terms.begin(), end);
  terms.push_back({part});
  network.set_terms(id, std::move(terms));
  for (const RotationId changed : {made, id}) {
    network.rotations[changed].wraps = std::ssize(network.rotations[changed].terms) >= network.set.values;
    network.complete_tables(changed);
  }
  return true;
}

}  // namespace

bool repair_noise(Network& network, RotationId id) {
  bool repaired = false;
  while (network.variance(network.rotations[id].terms) > network.most_variance()) {
    repaired = true;
    if (network.rotations[id].wraps && split_parity(network, id)) continue;
    const auto excess = [&](Term term) {
      const bool is_shared = network.is_shared(network.signals[term.signal].source);
      return is_shared ? term.weight * term.weight * std::max(network.variance(term.signal) - 1, 0.5) : 0;
    };
    const Term noisiest = std::ranges::max(network.rotations[id].terms, {}, excess);
    if (excess(noisiest) == 0) throw std::logic_error("a sum's weights alone pass the noise bound");
    isolate(network, noisiest.signal);
  }
  return repaired;
}

}  // namespace t2::cggi
