// The candidates in which several values share a ciphertext. Making them is slow, so the search's budget bounds it.
#include <fmt/core.h>

#include "compiler/layout/layout.hpp"
#include "compiler/layout/running_sums.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/ring/makers.hpp"

namespace t2 {
namespace {

/// With more nodes than this, a program's own lanes fill the slots well enough.
constexpr size_t kMostNodesToRepack = 250'000;
constexpr size_t kLongestMergedSum = 64;
/// The budget's charges, for each node or operation, to apply the functional units, to start a packing, and to plan.
constexpr uint64_t kWorkForUnits = 100;
constexpr uint64_t kWorkToPack = 10;
constexpr uint64_t kWorkToPlan = 100;

constexpr std::array kScans = {Packing{.name = "packed in stages, with running sums by rotation",
                                       .repeats_shared_work = true,
                                       .moves = true,
                                       .scans = true}};
constexpr std::array kPackings = {
    Packing{.name = "packed by shape", .repeats_shared_work = true},
    Packing{.name = "packed by shape"},
    Packing{
        .name = "packed by shape, with inputs sorted by weight", .repeats_shared_work = true, .splits_inputs = true},
    Packing{.name = "packed by layer", .repeats_shared_work = true, .splits_inputs = true, .merges_shapes = true},
    Packing{.name = "packed in stages, joined by diagonals", .moves = true},
    Packing{.name = "packed in stages, joined by diagonals, with inputs sorted by weight",
            .splits_inputs = true,
            .moves = true},
};

/// Offers each packing of each arithmetic variant of a graph, in the smallest ring that holds it.
class PackingSearch {
 public:
  PackingSearch(RingTask& task, Pricer& pricer, std::span<const Packing> packings)
      : task_(task), pricer_(pricer), packings_(packings), budget_(task.state.budget) {}

  void run(const Graph& graph) {
    try {
      for (uint32_t ring = task_.first_ring(); ring <= task_.last_ring() && may_gain_in(ring); ring *= 2) {
        const std::optional<uint64_t> modulus = task_.modulus_with_slots(ring);
        if (modulus && (variants_.empty() || task_.may_hold(variants_.back().depth, ring, *modulus)))
          try_ring(graph, ring, *modulus);
      }
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch)
      // The graph is too large under a modulus with slots, so the other layouts stand.
    } catch (const SearchBudget::Spent&) {
      task_.state.untried.insert("packed in a larger ring");
    }
  }

 private:
  bool may_gain_in(uint32_t ring) const {
    return variants_.empty() ||
           (settled_.size() < variants_.size() * packings_.size() && !pricer_.cannot_win(variants_.back().depth, ring));
  }

  void try_ring(const Graph& graph, uint32_t ring, uint64_t modulus) {
    if (variants_.empty() || variants_[0].graph.modulus != modulus) {
      // A variant's size is known only once it has been made under some modulus.
      for (const ArithmeticGraph& variant : variants_) budget_.spend(kWorkForUnits * variant.graph.size());
      variants_ = task_.arithmetic(graph, modulus);
    }
    for (size_t i = 0; i < variants_.size(); ++i) {
      budget_.cover(variants_[i].graph.size());
      if (!pricer_.cannot_win(variants_[i].depth, ring) && task_.may_hold(variants_[i].depth, ring, modulus))
        try_packings(i, ring);
    }
  }

  void try_packings(size_t variant, uint32_t ring) {
    const Graph& graph = variants_[variant].graph;
    const SlotShape shape{task_.scheme() == Scheme::Ckks ? 1U : 2U, ring / 2};
    std::optional<Terms> terms;
    // Several packings often give one circuit, which is then planned only once.
    std::map<std::string, Verdict> verdicts_by_hash;
    const auto verdict_on = [&](const Packing& packing) {
      task_.options.announce(fmt::format("trying values {}, in the ring {}", packing.name, ring));
      budget_.spend(kWorkToPack * graph.size());
      if (!terms) terms.emplace(graph, packing.scans ? 0 : Terms::kShortSum);
      const Allowance allowance{{task_.scheme(), ring}, task_.library(), pricer_.ceiling(), budget_};
      const std::optional<Circuit> circuit = packing.merges_shapes
                                                 ? pack(Terms(graph, kLongestMergedSum), shape, packing, allowance)
                                                 : pack(*terms, shape, packing, allowance);
      if (!circuit) return Verdict::TooCostly;
      const std::string hash = circuit->hash();
      if (const auto known = verdicts_by_hash.find(hash); known != verdicts_by_hash.end()) return known->second;
      budget_.spend(kWorkToPlan * circuit->operations.size());
      return verdicts_by_hash[hash] = pricer_.offer({graph, *circuit, {Layout::Kind::Packed, packing.name}, ring});
    };
    for (const Packing& packing : packings_) {
      try {
        if (settled_.contains({variant, &packing}) || verdict_on(packing) == Verdict::NeedsLargerRing) continue;
      } catch (const SearchBudget::Spent&) {
        task_.state.untried.insert(packing.name);
      }
      settled_.emplace(variant, &packing);
    }
  }

  RingTask& task_;
  Pricer& pricer_;
  std::span<const Packing> packings_;
  SearchBudget& budget_;
  /// The graph's variants under the modulus that was tried last. The shallowest comes last.
  std::vector<ArithmeticGraph> variants_;
  /// The packings that need no larger ring, each with the index of its variant.
  std::set<std::pair<size_t, const Packing*>> settled_;
};

void offer_packings(const Graph& graph, RingTask& task, Pricer& pricer) {
  // Running sums make the other packings slow to try, so their own goes first, and sets a low ceiling.
  if (graph.domain != Domain::Word && may_have_running_sums(graph)) PackingSearch(task, pricer, kScans).run(graph);
  PackingSearch(task, pricer, kPackings).run(graph);
}

/// Returns the first ring with slots that may hold the depth, or else the largest.
uint32_t least_ring_for(uint32_t depth, const RingTask& task) {
  for (uint32_t ring = task.first_ring(); ring < task.last_ring(); ring *= 2) {
    const std::optional<uint64_t> modulus = task.modulus_with_slots(ring);
    if (modulus && task.may_hold(depth, ring, *modulus)) return ring;
  }
  return task.last_ring();
}

}  // namespace

void offer_packed_values(RingTask& task, Pricer& pricer) { offer_packings(task.graph, task, pricer); }

void offer_repacked_lanes(RingTask& task, Pricer& pricer) {
  const std::optional<uint32_t> depth = task.least_depth_in_lanes;
  if (depth && pricer.cannot_win(*depth, least_ring_for(*depth, task))) return;
  Graph separate = task.graph;
  separate.size_limit.most = std::min(separate.size_limit.most, kMostNodesToRepack);
  try {
    separate = task.tidied(separate_lanes(separate));
  } catch (const CompileError&) {
    return;
  }
  offer_packings(separate, task, pricer);
}

}  // namespace t2
