#include "compiler/ring/search.hpp"

#include <fmt/core.h>

#include <bit>
#include <set>

#include "compiler/layout/layout.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/plan/work.hpp"
#include "compiler/ring/arithmetic.hpp"
#include "compiler/ring/refusals.hpp"
#include "compiler/support/primes.hpp"
#include "compiler/units/modular/exactness.hpp"

namespace t2 {
namespace {

/// Beyond this, giving each lane its own ciphertext is too slow to do unasked.
constexpr size_t kMostSeparateLanes = 1024;
/// Beyond this many nodes, a program's own lanes fill the slots well enough.
constexpr size_t kMostNodesToRepack = 250'000;
constexpr size_t kLongestMergedSum = 64;
/// In the budget's units, for each node or operation: to make a form, to start a packing of it, and to plan a circuit.
constexpr uint64_t kWorkToForm = 100;
constexpr uint64_t kWorkToPack = 10;
constexpr uint64_t kWorkToPlan = 100;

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
constexpr std::string_view kScalarLayout = "one value in each ciphertext";
constexpr std::string_view kLanesLayout = "one value in each ciphertext, with its lanes in the slots";

class RingSearch {
 public:
  RingSearch(const Graph& graph, Scheme scheme, const RingCapabilities& capabilities,
             const std::vector<long double>& tolerances, const Options& options, SearchState& state,
             uint64_t least_modulus)
      : options_(options),
        state_(state),
        request_{scheme, capabilities, options.insecure ? 0 : options.security_bits, options.optimisation > 0,
                 0,      tolerances},
        least_modulus_(least_modulus) {
    if (graph.domain == Domain::Integer && graph.modulus == 0)
      least_modulus_ = least_exact_modulus(graph, capabilities.largest_modulus_bits);
    check_given_modulus(options.plain_modulus, capabilities);
    if (options.ring_degree != 0) {
      check_given_ring(options.ring_degree, capabilities);
      first_ring_ = request_.capabilities.largest_ring = options.ring_degree;
    }
    graph_ = tidy(graph);
  }

  std::optional<Lowered> run() {
    if (options_.bootstrap) return bootstrapped();
    const bool packs = options_.optimisation >= 2 && !options_.batch;
    if (graph_.uses_lanes() || options_.batch) {
      try_lanes();
      try_bit_slots();
      if (packs) try_repacking();
      if (best_ || is_outbid_) return std::move(best_);
      if (options_.batch) refuse_batching();
      // Deep enough circuits fail for that alone. Otherwise the slots were too few, or a given modulus has none
      // in a ring that is large enough.
      if (needed_depth_ && use_slots_of(request_.capabilities.largest_ring)) return bootstrapped();
      if (static_cast<size_t>(graph_.lanes) > kMostSeparateLanes)
        refuse_lanes(graph_.lanes, request_.capabilities.largest_ring, options_);
      graph_ = tidy(separate_lanes(graph_));
    } else if (packs) {
      // First, since a packed plan often rules out the scalar one, which is slow to make.
      try_packing(graph_);
    }
    try_scalars();
    return best_ || is_outbid_ ? std::move(best_) : bootstrapped();
  }

 private:
  /// The packings that need no larger ring, each with the index of its form.
  using Settled = std::set<std::pair<size_t, const Packing*>>;

  /// The last resort.
  Lowered bootstrapped() {
    const Bootstrapping& set = request_.capabilities.bootstrapping;
    const bool is_real = request_.scheme == Scheme::Ckks;
    if (set.ring_degree == 0) {
      if (!options_.bootstrap) refuse("");
      throw CompileError({}, fmt::format("this backend cannot bootstrap {}", name_of(request_.scheme)),
                         "leave out --bootstrap", Failure::Unsupported);
    }
    if (options_.ring_degree != 0) refuse_bootstrapping("has a ring of its own", "leave out --ring-degree");
    if (request_.security_bits > set.security_bits)
      refuse_bootstrapping(fmt::format("has {}-bit security", set.security_bits), "leave out --security");
    if (modulus_for(1) != set.plain_modulus) {
      refuse_bootstrapping(fmt::format("needs plaintext modulus {}", set.plain_modulus),
                           "use --encoding bin, without --plain-modulus");
    }
    if (!is_real && static_cast<size_t>(graph_.lanes) > kMostSeparateLanes)
      refuse_bootstrapping(fmt::format("takes at most {} lanes", kMostSeparateLanes), "use fewer lanes");

    request_.plain_modulus = set.plain_modulus;
    const std::string_view layout = is_real && graph_.uses_lanes() ? kLanesLayout : kScalarLayout;
    for (const Form& form : forms_of(is_real ? expand_lane_sums(graph_) : tidy(separate_lanes(graph_)))) {
      const std::optional<Circuit> circuit = lower_node_by_node(form.graph, set.most_slots);
      if (!circuit) refuse_bootstrapping(fmt::format("takes at most {} lanes", set.most_slots), "use fewer lanes");
      std::optional<Plan> plan = (is_real ? plan_bootstrapped_ckks : plan_bootstrapped_bgv)(*circuit, request_);
      if (plan) keep_if_cheaper(*circuit, std::move(*plan), layout);
    }
    if (!best_) {
      refuse_bootstrapping(
          is_real ? fmt::format("costs an error over 2^-{} of a value's range each time", set.precision_bits)
                  : "leaves too little room for noise",
          is_real ? "lower --precision, or narrow the inputs' ranges" : "use --scheme cggi, on a backend that has it");
    }
    return std::move(*best_);
  }

  [[noreturn]] void refuse_bootstrapping(const std::string& limit, const std::string& remedy) const {
    if (!options_.bootstrap) refuse("; bootstrapping " + limit);
    throw CompileError({}, "bootstrapping does not fit: it " + limit, remedy, Failure::Infeasible);
  }

  Graph tidy(const Graph& graph) const { return t2::tidy(graph, options_.optimisation > 0); }

  /// The user's modulus, or the least prime that is large enough and is 1 modulo `step`.
  uint64_t modulus_for(uint64_t step) const {
    if (request_.scheme == Scheme::Ckks) return 0;
    return options_.plain_modulus != 0 ? options_.plain_modulus : prime_from(least_modulus_, step);
  }

  /// Under the modulus being tried.
  std::vector<Form> forms_of(const Graph& graph) const {
    return arithmetic_forms(graph, request_.plain_modulus, options_.optimisation > 0, options_.units);
  }

  /// Sets the modulus to one that gives the ring slots, if there is one.
  bool use_slots_of(uint32_t ring) {
    request_.plain_modulus = modulus_for(uint64_t{2} * ring);
    return Parameters{request_.scheme, ring, {}, 0, request_.plain_modulus}.batches();
  }

  void try_scalars() {
    request_.plain_modulus = modulus_for(std::max<uint64_t>(request_.capabilities.modulus_step, 1));
    options_.announce("planning one value in each ciphertext");
    const auto try_rings = [&](const Circuit& circuit) {
      uint32_t ring = first_ring_;
      while (ring <= request_.capabilities.largest_ring && !consider(circuit, ring, kScalarLayout)) ring *= 2;
    };
    for (const Form& form : forms_of(graph_)) {
      try_rings(*lower_node_by_node(form.graph, 1));
      if (options_.optimisation == 0) continue;
      // In one slot, the packer only collects like terms. Its work is in line with the graph, and needs no bound.
      SearchBudget unbounded(UINT32_MAX);
      if (const auto collected =
              pack(Terms(form.graph, Terms::kShortSum), {}, {}, {{request_.scheme, first_ring_}, ceiling(), unbounded}))
        try_rings(*collected);
    }
  }

  void try_lanes() {
    options_.announce("planning lanes in slots");
    const Graph rotations = expand_lane_sums(graph_);
    for (uint32_t ring = first_ring_; ring <= request_.capabilities.largest_ring; ring *= 2) {
      if (!use_slots_of(ring)) continue;
      bool all_settled = true;
      for (const Form& form : forms_of(rotations)) {
        least_depth_ = std::min(least_depth_.value_or(form.depth), form.depth);
        const std::optional<Circuit> circuit = lower_node_by_node(form.graph, ring / 2);
        all_settled = circuit && consider(*circuit, ring, kLanesLayout) && all_settled;
      }
      if (all_settled) return;
    }
  }

  /// Modulo 2, in a ring whose order gives it slots. Those form no rows, so nothing may rotate.
  void try_bit_slots() {
    const std::vector<BitRing>& rings = request_.capabilities.bit_rings;
    const auto moves_lanes = [](const Node& node) { return node.op == Op::Rotate || node.op == Op::SumLanes; };
    if (rings.empty() || modulus_for(1) != 2 || options_.ring_degree != 0 ||
        std::ranges::any_of(graph_.nodes, moves_lanes))
      return;
    // For throughput, an odd prime's far more slots are better.
    if (options_.batch && options_.plain_modulus == 0) return;
    request_.plain_modulus = 2;
    const auto beyond = [&](const BitRing& ring) {
      return std::ranges::any_of(graph_.outputs, [&](const Output& output) { return output.lane >= ring.slots; });
    };
    for (const Form& form : forms_of(graph_)) {
      const std::optional<Circuit> circuit = lower_node_by_node(form.graph, std::bit_ceil(rings.back().slots));
      for (auto ring = std::ranges::find_if_not(rings, beyond); circuit && ring != rings.end(); ++ring) {
        std::optional<Plan> plan = plan_in_bit_ring(*circuit, request_, *ring);
        if (plan) {
          keep_if_cheaper(*circuit, std::move(*plan), kLanesLayout);
          break;
        }
        note_too_deep(*circuit);
      }
    }
  }

  /// Few lanes leave most slots empty, so the packer takes each lane as a value of its own.
  void try_repacking() {
    if (least_depth_ && cannot_win(*least_depth_, least_ring(*least_depth_))) return;
    Graph small = graph_;
    small.size_limit.most = std::min(small.size_limit.most, kMostNodesToRepack);
    try {
      small = tidy(separate_lanes(small));
    } catch (const CompileError&) {
      return;
    }
    try_packing(small);
  }

  /// Each packing of each form goes in the smallest ring that holds it.
  void try_packing(const Graph& graph) {
    std::vector<Form> forms;
    Settled settled;
    for (uint32_t ring = first_ring_; ring <= request_.capabilities.largest_ring; ring *= 2) {
      if (!forms.empty() && cannot_win(forms.back().depth, ring)) return;
      if (!use_slots_of(ring) || (!forms.empty() && !may_hold(forms.back().depth, ring))) continue;
      try {
        if (forms.empty() || forms[0].graph.modulus != request_.plain_modulus) {
          // A form's size is known only once it has been made under some modulus.
          for (const Form& form : forms) state_.budget.spend(kWorkToForm * form.graph.size());
          forms = forms_of(graph);
        }
        for (size_t i = 0; i < forms.size(); ++i) {
          state_.budget.cover(forms[i].graph.size());
          if (!cannot_win(forms[i].depth, ring) && may_hold(forms[i].depth, ring))
            pack_form(forms[i].graph, i, ring, settled);
        }
      } catch (const CompileError&) {
        return;  // Too large under a modulus with slots; the other layouts stand.
      } catch (const SearchBudget::Spent&) {
        state_.untried.insert("packed in a larger ring");
        return;
      }
      if (settled.size() >= forms.size() * kPackings.size()) return;
    }
  }

  /// Tries each packing of one form that is not yet settled.
  void pack_form(const Graph& graph, size_t form, uint32_t ring, Settled& settled) {
    const SlotShape shape{request_.scheme == Scheme::Ckks ? 1U : 2U, ring / 2};
    std::optional<Terms> terms;
    // Packings often give one circuit, which its size and work tell apart more cheaply than its hash.
    std::map<std::pair<size_t, double>, bool> outcomes;
    const auto settles = [&](const Packing& packing) {
      options_.announce(fmt::format("trying values {}, in the ring {}", packing.name, ring));
      state_.budget.spend(kWorkToPack * graph.size());
      if (!terms) terms.emplace(graph, Terms::kShortSum);
      const Allowance allowance{{request_.scheme, ring}, ceiling(), state_.budget};
      const std::optional<Circuit> circuit = packing.merges_shapes
                                                 ? pack(Terms(graph, kLongestMergedSum), shape, packing, allowance)
                                                 : pack(*terms, shape, packing, allowance);
      if (!circuit) return true;
      const auto [outcome, is_new] =
          outcomes.try_emplace({circuit->operations.size(), total_work(*circuit, {request_.scheme, ring})});
      if (!is_new) return outcome->second;
      state_.budget.spend(kWorkToPlan * circuit->operations.size());
      return outcome->second = consider(*circuit, ring, packing.name);
    };
    for (const Packing& packing : kPackings) {
      try {
        if (settled.contains({form, &packing}) || !settles(packing)) continue;
      } catch (const SearchBudget::Spent&) {
        state_.untried.insert(packing.name);
      }
      settled.emplace(form, &packing);
    }
  }

  /// The cost that a candidate must not pass.
  double ceiling() const { return std::min(best_ ? best_cost_ : HUGE_VAL, state_.ceiling); }

  /// From its depth alone, whatever its layout, in this ring or a larger one.
  bool cannot_win(uint32_t depth, uint32_t ring) const {
    return least_work_of_depth(depth, {request_.scheme, ring}) > ceiling();
  }

  /// A quick test that spares packing for a ring that is far too small.
  bool may_hold(uint32_t depth, uint32_t ring) const {
    PlanRequest loosest = request_;
    loosest.tolerances = {1};
    // A chain of squares is the noisiest of its depth, so one level is forgiven.
    return holds_depth(loosest, ring, depth > 1 ? depth - 1 : depth);
  }

  /// The first with slots that may hold the depth, or else the largest.
  uint32_t least_ring(uint32_t depth) {
    uint32_t ring = first_ring_;
    while (ring < request_.capabilities.largest_ring && !(use_slots_of(ring) && may_hold(depth, ring))) ring *= 2;
    return ring;
  }

  /// Whether the circuit needs no larger ring: it fits in this one, or cannot win even here.
  bool consider(const Circuit& circuit, uint32_t ring, std::string_view layout) {
    if (total_work(circuit, {request_.scheme, ring}) > ceiling()) return is_outbid_ = true;
    std::optional<Plan> plan = plan_in_ring(circuit, request_, ring);
    if (!plan) {
      if (layout == kScalarLayout || layout == kLanesLayout) note_too_deep(circuit);
      return false;
    }
    keep_if_cheaper(circuit, std::move(*plan), layout);
    return true;
  }

  void note_too_deep(const Circuit& circuit) {
    needed_depth_ = circuit.depth();
    if (!circuit.operations.empty()) deepest_ = circuit.operations.back().where;
  }

  /// On a tie the scalar form wins, for its smaller plaintext modulus.
  void keep_if_cheaper(const Circuit& circuit, Plan plan, std::string_view layout) {
    const auto rank = [](const Plan& planned, std::string_view kind) {
      return std::pair(planned.cost(), kind != kScalarLayout);
    };
    if (best_ && rank(plan, layout) >= rank(best_->plan, best_->layout)) return;
    best_cost_ = plan.cost();
    best_ = {circuit.hash(), std::move(plan), layout};
  }

  [[noreturn]] void refuse(const std::string& more) const {
    refuse_depth(
        graph_, needed_depth_.value_or(0), deepest_, request_, options_,
        more + (state_.untried.empty() ? "" : "; some layouts were not tried, and --limit search=N lets them be"));
  }

  [[noreturn]] void refuse_batching() {
    if (needed_depth_) refuse("");
    if (use_slots_of(request_.capabilities.largest_ring))
      refuse_lanes(graph_.lanes, request_.capabilities.largest_ring, options_);
    throw CompileError({}, "this plaintext modulus gives no slots", "", Failure::Unsupported);
  }

  const Options& options_;
  SearchState& state_;
  PlanRequest request_;
  Graph graph_;
  uint64_t least_modulus_;
  uint32_t first_ring_ = kSmallestRing;
  std::optional<Lowered> best_;
  double best_cost_ = 0;
  /// Whether a candidate was dropped for its cost, so that there is nothing to refuse.
  bool is_outbid_ = false;
  /// Of the forms with their lanes in slots.
  std::optional<uint32_t> least_depth_;
  /// Of the last circuit that did not fit.
  std::optional<uint32_t> needed_depth_;
  Location deepest_;
};

}  // namespace

std::optional<Lowered> lower_to_ring(const Graph& graph, Scheme scheme, const RingCapabilities& capabilities,
                                     const std::vector<long double>& tolerances, const Options& options,
                                     SearchState& state, uint64_t least_modulus) {
  return RingSearch(graph, scheme, capabilities, tolerances, options, state, least_modulus).run();
}

}  // namespace t2
