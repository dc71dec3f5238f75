#include "compiler/ring_search.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <set>

#include "compiler/lower/lower.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/plan/primes.hpp"
#include "compiler/units/integer_units.hpp"
#include "compiler/units/words_to_gates.hpp"

namespace t2 {
namespace {

/// Beyond this, giving each lane its own ciphertext is too slow to do unasked.
constexpr size_t kMostSeparateLanes = 1024;

class RingSearch {
 public:
  RingSearch(const Graph& graph, Scheme scheme, const RingCapabilities& capabilities,
             const std::vector<long double>& tolerances, const Options& options, Carries carries)
      : options_(options),
        carries_(carries),
        request_{scheme, capabilities, options.insecure ? 0 : options.security_bits, options.optimisation > 0,
                 0,      tolerances} {
    if (graph.domain == Domain::Integer && graph.modulus == 0)
      least_modulus_ = least_exact_modulus(graph, capabilities.largest_modulus_bits);
    check_given_modulus();
    if (options.ring_degree != 0) {
      if (!std::has_single_bit(options.ring_degree) || options.ring_degree < kSmallestRing ||
          options.ring_degree > capabilities.largest_ring) {
        throw CompileError({},
                           fmt::format("the ring degree must be a power of two from {} to {}", kSmallestRing,
                                       capabilities.largest_ring),
                           "", Failure::Unsupported);
      }
      first_ring_ = request_.capabilities.largest_ring = options.ring_degree;
    }
    graph_ = tidy(graph);
  }

  Lowered run() {
    if (options_.bootstrap) return bootstrapped();
    if (graph_.uses_lanes() || options_.batch) {
      const Graph rotations = expand_lane_sums(graph_);
      for_each_batching_ring(first_ring_, [&](uint32_t ring) {
        const std::optional<Circuit> circuit = lower_node_by_node(arithmetic(rotations), ring / 2);
        return circuit && consider(*circuit, ring);
      });
      if (best_) return std::move(*best_);
      if (options_.batch && needed_depth_) refuse("");
      if (options_.batch) throw CompileError({}, "this plaintext modulus gives no slots", "", Failure::Unsupported);
      // Deep enough circuits fail for that alone. Otherwise the slots were too few, or the modulus gives none.
      if (needed_depth_) return bootstrapped();
      if (static_cast<size_t>(graph_.lanes) > kMostSeparateLanes) refuse_lanes();
      graph_ = tidy(separate_lanes(graph_));
    }

    request_.plain_modulus = modulus_for(std::max<uint64_t>(request_.capabilities.modulus_step, 1));
    const Circuit scalar = *lower_node_by_node(arithmetic(graph_), 1);
    uint32_t ring = first_ring_;
    while (ring <= request_.capabilities.largest_ring && !consider(scalar, ring)) ring *= 2;
    // Packing only adds noise to integers, but it shortens long sums, which can make reals fit.
    if (options_.optimisation >= 2 && (best_ || request_.scheme == Scheme::Ckks))
      try_packing(best_ ? ring : first_ring_);
    return best_ ? std::move(*best_) : bootstrapped();
  }

 private:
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
    const std::optional<Circuit> circuit = lower_node_by_node(
        is_real ? expand_lane_sums(graph_) : arithmetic(graph_.uses_lanes() ? tidy(separate_lanes(graph_)) : graph_),
        set.most_slots);
    if (!circuit) refuse_bootstrapping(fmt::format("takes at most {} lanes", set.most_slots), "use fewer lanes");
    std::optional<Plan> plan = (is_real ? plan_bootstrapped_ckks : plan_bootstrapped_bgv)(*circuit, request_);
    if (!plan) {
      refuse_bootstrapping(
          is_real ? fmt::format("costs an error over 2^-{} of a value's range each time", set.precision_bits)
                  : "leaves too little room for noise",
          is_real ? "lower --precision, or narrow the inputs' ranges" : "use --scheme cggi, on a backend that has it");
    }
    return {circuit->hash(), std::move(*plan)};
  }

  [[noreturn]] void refuse_bootstrapping(const std::string& limit, const std::string& remedy) const {
    if (!options_.bootstrap) refuse("; bootstrapping " + limit);
    throw CompileError({}, "bootstrapping does not fit: it " + limit, remedy, Failure::Infeasible);
  }

  Graph tidy(const Graph& graph) const { return options_.optimisation > 0 ? simplify(graph) : fold_constants(graph); }

  void check_given_modulus() const {
    const uint64_t given = options_.plain_modulus;
    const RingCapabilities& library = request_.capabilities;
    const std::string form = library.modulus_step > 1 ? fmt::format(" of the form {}k + 1", library.modulus_step) : "";
    if (std::bit_width(given) > library.largest_modulus_bits) {
      throw CompileError({},
                         fmt::format("--plain-modulus has {} bits, and this library takes at most {}",
                                     std::bit_width(given), library.largest_modulus_bits),
                         "", Failure::Unsupported);
    }
    if (given != 0 && library.modulus_step != 0 && !(is_prime(given) && (given - 1) % library.modulus_step == 0)) {
      throw CompileError(
          {}, fmt::format("this library needs a plaintext modulus that is a prime{}, and {} is not", form, given),
          fmt::format("the next one is {}", prime_from(given, library.modulus_step)), Failure::Unsupported);
    }
  }

  /// The user's modulus, or the least prime that is large enough and is 1 modulo `step`.
  uint64_t modulus_for(uint64_t step) const {
    if (request_.scheme == Scheme::Ckks) return 0;
    return options_.plain_modulus != 0 ? options_.plain_modulus : prime_from(least_modulus_, step);
  }

  /// The graph in sums, products and rotations, under the modulus being tried.
  Graph arithmetic(const Graph& graph) const {
    const uint64_t modulus = request_.plain_modulus;
    const bool optimises = options_.optimisation > 0;
    if (graph.domain == Domain::Real) return graph;
    if (graph.domain == Domain::Integer) return tidy(apply_integer_units(graph, modulus, optimises));
    const GateCircuit gates =
        words_to_gates(graph, {.optimises = optimises, .carries = carries_, .has_free_parity = modulus == 2});
    return tidy(apply_integer_units(gates_to_arithmetic(graph, gates, modulus == 2), modulus, optimises));
  }

  /// Stops at the first ring for which `attempt` succeeds.
  template <typename Attempt>
  void for_each_batching_ring(uint32_t first, Attempt attempt) {
    for (uint32_t ring = first; ring <= request_.capabilities.largest_ring; ring *= 2) {
      request_.plain_modulus = modulus_for(uint64_t{2} * ring);
      if (Parameters{request_.scheme, ring, {}, 0, request_.plain_modulus}.batches() && attempt(ring)) return;
    }
  }

  void try_packing(uint32_t first_ring) {
    const size_t rows = request_.scheme == Scheme::Ckks ? 1 : 2;
    std::optional<Graph> graph;
    uint64_t graph_modulus = 0;
    for_each_batching_ring(first_ring, [&](uint32_t ring) {
      try {
        if (!graph || graph_modulus != request_.plain_modulus) graph = arithmetic(graph_);
      } catch (const CompileError&) {
        return true;  // Too large under a batching modulus; the scalar form stands.
      }
      graph_modulus = request_.plain_modulus;
      std::set<std::string> tried;
      bool fits = false;
      for (const SharedWork shared : {SharedWork::Repeated, SharedWork::Free}) {
        const std::optional<Circuit> circuit = pack(*graph, {rows, ring / 2}, request_.scheme, shared);
        if (circuit && tried.insert(circuit->hash()).second && consider(*circuit, ring)) fits = true;
      }
      return fits || tried.empty();
    });
  }

  /// Whether the circuit fits in the ring.
  bool consider(const Circuit& circuit, uint32_t ring) {
    std::optional<Plan> plan = plan_in_ring(circuit, request_, ring);
    if (!plan) {
      needed_depth_ = circuit.depth();
      if (!circuit.operations.empty()) deepest_ = circuit.operations.back().where;
      return false;
    }
    if (!best_ || plan->cost() < best_->plan.cost()) best_ = {circuit.hash(), std::move(*plan)};
    return true;
  }

  [[noreturn]] void refuse(const std::string& more) const {
    PlanRequest request = request_;
    const bool is_real = request.scheme == Scheme::Ckks;
    request.tolerances = {std::ldexp(1.0L, -options_.precision)};
    const uint32_t available = available_depth(request);
    const uint32_t needed = needed_depth_.value_or(0);
    std::string message =
        fmt::format("the program needs depth {}, and depth {} is available at {}-bit security with {}", needed,
                    available, options_.security_bits,
                    is_real ? fmt::format("{} bits of precision", options_.precision)
                            : fmt::format("plaintext modulus {}", request.plain_modulus));
    if (needed <= available)
      message += is_real ? "; its constants and the sizes of its values use the rest"
                         : "; its constants and sums use the rest";
    throw CompileError(
        deepest_, message + more,
        is_real ? "lower --precision, narrow the inputs' ranges, use fewer dependent products, or use a "
                  "backend that bootstraps CKKS"
                : "--encoding bin has no depth limit under --scheme cggi, or on a backend that bootstraps BGV",
        Failure::Infeasible);
  }

  [[noreturn]] void refuse_lanes() const {
    const uint32_t ring = request_.capabilities.largest_ring;
    throw CompileError(
        {},
        fmt::format("{} lanes, with their rotations, do not fit in a row of slots; the longest has {}", graph_.lanes,
                    ring / 2),
        options_.plain_modulus != 0
            ? "a plaintext modulus gives slots only if it is a prime that is 1 modulo twice the ring degree"
            : "use fewer lanes; a power of two needs no room for rotations",
        Failure::Infeasible);
  }

  const Options& options_;
  Carries carries_;
  PlanRequest request_;
  Graph graph_;
  uint64_t least_modulus_ = 2;
  uint32_t first_ring_ = kSmallestRing;
  std::optional<Lowered> best_;
  /// Of the last circuit that did not fit.
  std::optional<uint32_t> needed_depth_;
  Location deepest_;
};

}  // namespace

Lowered lower_to_ring(const Graph& graph, Scheme scheme, const RingCapabilities& capabilities,
                      const std::vector<long double>& tolerances, const Options& options) {
  const auto search = [&](Carries carries) {
    return RingSearch(graph, scheme, capabilities, tolerances, options, carries).run();
  };
  if (graph.domain != Domain::Word || options.optimisation == 0) return search(Carries::Ripple);

  // Prefix carries take more products and less depth, so either may be the cheaper, or the only one that fits.
  std::optional<Lowered> rippled;
  try {
    rippled = search(Carries::Ripple);
    Lowered prefixed = search(Carries::Prefix);
    if (prefixed.plan.cost() < rippled->plan.cost()) return prefixed;
  } catch (const CompileError& error) {
    if (!rippled && error.failure != Failure::Infeasible) throw;
  }
  return rippled ? std::move(*rippled) : search(Carries::Prefix);
}

}  // namespace t2
