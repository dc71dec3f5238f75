// Merges blind rotations greedily, in three sweeps. Each first joins those that it reads, then those that share a bit
// with it, and then any others.
#include <utility>

#include "compiler/cggi/cggi.hpp"
#include "compiler/cggi/joint_sum.hpp"

namespace t2::cggi {
namespace {

constexpr size_t kMostAttempts = 8;
/// This limits the readers of a merged signal, since each attempt checks the noise of every reader.
constexpr size_t kMostReaders = 256;

class Merger {
 public:
  explicit Merger(Network& network) : network_(network), search_(network) {}

  void run() {
    for (BlindRotationId id = 1, count = static_cast<BlindRotationId>(network_.blind_rotations.size()); id < count;
         ++id) {
      if (is_live(id)) join_sources(id);
    }
    if (network_.shares) {
      join_siblings();
      join_strangers();
    }
    // A blind rotation that loses a table changes the noise of the others, rarely for the worse.
    for (bool repaired = true; std::exchange(repaired, false);) {
      for (const BlindRotationId id : network_.in_order()) repaired = repair_noise(network_, id) || repaired;
    }
  }

 private:
  BlindRotation& at(BlindRotationId id) { return network_.blind_rotations[id]; }
  bool is_live(BlindRotationId id) { return !at(id).outputs.empty(); }

  void join_sources(BlindRotationId id) {
    if (at(id).terms.size() == 3 && sum_count(at(id).terms) > 4) merge(id, kNoBlindRotation);
    repair_noise(network_, id);
    for (BlindRotationId twin = at(id).twin; twin != kNoBlindRotation; twin = at(twin).twin) {
      if (is_live(twin)) merge(id, twin);
    }
    std::vector<BlindRotationId> tried;
    while (const BlindRotationId source = smallest_source(id, tried)) {
      tried.push_back(source);
      if (merge(source, id)) id = source;
    }
    id = join_equal(id);
    replace_known_outputs(id);
    network_.place(id);
  }

  BlindRotationId smallest_source(BlindRotationId id, const std::vector<BlindRotationId>& tried) {
    std::pair<int, BlindRotationId> best = {INT32_MAX, kNoBlindRotation};
    for (const Term term : at(id).wraps ? std::span<Term>() : at(id).terms) {
      const Signal& signal = network_.signals[term.signal];

      if (signal.source == kNoBlindRotation || std::ranges::count(tried, signal.source) > 0) continue;
      best = std::min(best, {sum_count(at(signal.source).terms), signal.source});
    }
    return best.second;
  }

  /// Joins an earlier blind rotation of the same bits, as a comparison and a subtraction of the same words have.
  BlindRotationId join_equal(BlindRotationId id) {
    if (at(id).terms.size() < 2 || !network_.shares) return id;
    const auto readers = [&](Term term) -> const auto& { return network_.signals[term.signal].readers; };
    const std::vector<BlindRotationId>& others =
        readers(std::ranges::min(at(id).terms, {}, [&](Term term) { return readers(term).size(); }));
    if (others.size() > kMostReaders) return id;
    const auto found = std::ranges::find_if(others, [&](BlindRotationId other) {
      return other != id && at(other).layer != 0 &&
             std::ranges::equal(at(other).terms, at(id).terms, {}, &Term::signal, &Term::signal);
    });
    const BlindRotationId other = found == others.end() ? kNoBlindRotation : *found;
    return other != kNoBlindRotation && merge(other, id) ? other : id;
  }

  /// Replaces the outputs that are constant, or equal to the only term or to another output.
  void replace_known_outputs(BlindRotationId id) {
    if (at(id).wraps) return;
    const Sums reachable = reachable_sums(at(id).terms);
    std::vector<std::pair<Sums, Bit>> known = {{0, Bit{}}};
    if (at(id).terms.size() == 1)
      known.emplace_back(reachable - 1, Bit::of(at(id).terms[0].signal, at(id).terms[0].weight < 0));
    for (const SignalId output : std::vector(at(id).outputs)) {
      const Signal& signal = network_.signals[output];
      if (signal.source != id) continue;
      const bool starts_true = signal.ones % 2 == 1;
      const Sums upright = (starts_true ? ~signal.ones : signal.ones) & reachable;
      const auto same = std::ranges::find(known, upright, &std::pair<Sums, Bit>::first);
      if (same == known.end()) {
        known.emplace_back(upright, Bit::of(output, starts_true));
      } else if (signal.first_read == UINT32_MAX) {
        network_.replace(output, same->second.flipped_if(starts_true));
        // The two signals may have cancelled in a reader of both, which leaves the kept one unused.
        const Signal& kept = network_.signals[same->second.gate()];
        if (!same->second.is_constant() && kept.uses == 0 && !kept.is_output) known.erase(same);
      }
    }
  }

  /// Makes each `layer` as low as it can be, since merging leaves some too high. Returns the blind rotations in order.
  std::vector<BlindRotationId> place_again() {
    for (Signal& signal : network_.signals) signal.first_read = UINT32_MAX;
    std::vector<BlindRotationId> order = network_.in_order();
    for (const BlindRotationId id : order) network_.place(id);
    return order;
  }

  bool pack(BlindRotationId first, BlindRotationId second) {
    if (first == second || !is_live(first) || !merge(first, second)) return false;
    network_.place(first);
    return true;
  }

  void join_siblings() {
    std::vector<BlindRotationId> last_reader(network_.signals.size());
    for (BlindRotationId id : place_again()) {
      std::vector<BlindRotationId> others;
      for (const Term term : at(id).terms) others.push_back(last_reader[term.signal]);
      std::ranges::sort(others, std::greater());
      others.erase(std::ranges::unique(others).begin(), others.end());
      for (const BlindRotationId other : others) {
        if (is_live(id) && pack(other, id)) id = other;
      }
      for (const Term term : at(id).terms) last_reader[term.signal] = id;
    }
  }

  void join_strangers() {
    const std::vector<BlindRotationId> order = place_again();
    // `open` holds the last blind rotation with room at each `layer`, and `open[0]` the last at any.
    std::vector<BlindRotationId> open(order.size() + 1);
    for (const BlindRotationId id : order) {
      if (!is_live(id) || sum_count(at(id).terms) > network_.set.values * 2 / 3) continue;
      BlindRotationId& beside = open[at(id).layer];
      if (!pack(beside, id) && !pack(open[0], id)) beside = open[0] = id;
    }
  }

  /// Tries to merge two blind rotations into `first`, and returns whether it did. `second` may read `first`.
  bool merge(BlindRotationId first, BlindRotationId second) {
    if (at(first).wraps || at(second).wraps) return false;
    std::vector<SignalId> wanted;
    uint32_t layer = 0;
    bool feeds = false;
    for (const SignalId output : at(first).outputs) {
      const Signal& signal = network_.signals[output];
      const bool is_fed = network_.reads(second, output);
      feeds = feeds || is_fed;
      if (signal.is_output || signal.uses > (is_fed ? 1 : 0)) wanted.push_back(output);
    }
    // Where each table costs a blind rotation, a merge gains only if it removes a table.
    if (!network_.shares && feeds && wanted.size() == at(first).outputs.size()) return false;
    wanted.insert(wanted.end(), at(second).outputs.begin(), at(second).outputs.end());

    for (const BlindRotationId id : {first, second}) {
      for (const Term term : at(id).terms) {
        const BlindRotationId source = network_.signals[term.signal].source;
        if (source == second && second != kNoBlindRotation) return false;
        if (source != first) layer = std::max(layer, at(source).layer + 1);
      }
    }
    const auto is_in_time = [&](SignalId id) {
      const Signal& signal = network_.signals[id];
      return signal.first_read > layer && (signal.readers.size() <= kMostReaders || !network_.shares);
    };
    if (wanted.size() > JointSums::kMostSignals || !std::ranges::all_of(wanted, is_in_time)) return false;

    search_.begin(first, second, wanted);
    for (size_t attempt = 0; attempt < kMostAttempts; ++attempt) {
      std::optional<JointSums::Found> found = search_.next();
      if (!found) break;
      if (!is_quiet(first, second, wanted, *found)) continue;
      commit(first, second, wanted, std::move(*found));
      return true;
    }
    return false;
  }

  /// Whether the joint sum stays within the noise bound, and its tables let their readers stay within it too.
  bool is_quiet(BlindRotationId first, BlindRotationId second, const std::vector<SignalId>& wanted,
                const JointSums::Found& found) {
    const double most = network_.most_variance();
    if (network_.variance(found.terms) > most || network_.least_variance(found.terms) > most) return false;
    if (!network_.shares || wanted.size() == 1) return true;

    std::vector<std::pair<BlindRotationId, Table>> other_state;
    other_state.reserve(found.ones.size());
    const Sums reachable = reachable_sums(found.terms);
    for (const Sums ones : found.ones)
      other_state.emplace_back(first, Table::through(reachable, ones, network_.set.values).value());
    std::vector<SignalId> other_outputs = wanted;
    const auto switch_state = [&] {
      for (size_t i = 0; i < wanted.size(); ++i) {
        std::swap(network_.signals[wanted[i]].source, other_state[i].first);
        std::swap(network_.signals[wanted[i]].table, other_state[i].second);
      }
      std::swap(at(first).outputs, other_outputs);
    };
    const auto stays_quiet = [&](BlindRotationId reader) {
      const double after = reader == second ? 0 : network_.variance(at(reader).terms);
      if (after <= most) return true;
      // A reader that is not yet placed may have been over the bound already.
      switch_state();
      const double before = network_.variance(at(reader).terms);
      switch_state();
      return after <= before;
    };
    switch_state();
    const bool quiet = std::ranges::all_of(
        wanted, [&](SignalId id) { return std::ranges::all_of(network_.signals[id].readers, stays_quiet); });
    switch_state();
    return quiet;
  }

  void commit(BlindRotationId first, BlindRotationId second, const std::vector<SignalId>& wanted,
              JointSums::Found found) {
    at(second).outputs.clear();
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (network_.signals[wanted[i]].source != first) network_.add_output(first, wanted[i], 0);
      network_.signals[wanted[i]].ones = found.ones[i];
    }
    network_.set_terms(first, std::move(found.terms));
    network_.set_terms(second, {});
    network_.complete_tables(first);
    if (at(first).layer != 0) at(first).layer = network_.layer_above(at(first).terms);
  }

  Network& network_;
  JointSums search_;
};

}  // namespace

void merge_blind_rotations(Network& network) { Merger(network).run(); }

}  // namespace t2::cggi
