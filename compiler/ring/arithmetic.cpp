#include "compiler/ring/arithmetic.hpp"

#include "compiler/passes/passes.hpp"
#include "compiler/units/bits/words_to_gates.hpp"
#include "compiler/units/bridge/gates_to_arithmetic.hpp"
#include "compiler/units/modular/comparisons.hpp"
#include "compiler/units/modular/integer_units.hpp"
#include "compiler/units/modular/thresholds.hpp"

namespace t2 {
namespace {

Graph baseline(const Graph& graph, uint64_t modulus, UnitChoice units) {
  if (graph.domain == Domain::Real) return graph;
  if (graph.domain == Domain::Integer) return fold_constants(apply_integer_units(graph, modulus));
  const GateOptions options{
      .carries = units.carries.value_or(Carries::Ripple), .divider = units.divider, .has_free_parity = modulus == 2};
  return fold_constants(
      apply_integer_units(gates_to_arithmetic(graph, words_to_gates(graph, options), options, modulus), modulus));
}

class VariantFinder {
 public:
  VariantFinder(uint64_t modulus, UnitChoice units) : modulus_(modulus), units_(units) {}

  std::vector<ArithmeticGraph> run(const Graph& graph) {
    if (graph.domain == Domain::Real) {
      offer(revise_polynomials(graph, Aim::NoMoreProducts).value_or(graph));
      if (const std::optional<Graph> shallowest = revise_polynomials(graph, Aim::FewestLevels)) offer(*shallowest);
    } else if (graph.domain == Domain::Integer) {
      offer(has_comparisons(graph) ? simplify(tabulate_comparisons(graph, modulus_)) : graph);
      if (suits_thresholds(graph, modulus_))
        unless_too_large([&] { offer(simplify(tabulate_comparisons(graph, modulus_, true))); });
    } else if (units_.carries) {
      offer_gates(graph, {.carries = *units_.carries});
    } else {
      offer_gates(graph, {.carries = Carries::Ripple});
      unless_too_large([&] { offer_gates(graph, {.carries = Carries::Prefix}); });
      if (has_extremes(graph))
        unless_too_large([&] { offer_gates(graph, {.carries = Carries::Prefix, .orders_from_top = true}); });
    }
    std::ranges::sort(variants_, std::greater(), &ArithmeticGraph::depth);
    return std::move(variants_);
  }

 private:
  /// Runs `attempt`, and ignores it if it exceeds a size limit. The variants that were already found remain.
  template <typename Attempt>
  static void unless_too_large(Attempt attempt) {
    try {
      attempt();
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  void offer_gates(const Graph& words, GateOptions options) {
    options.optimises = true;
    options.divider = units_.divider;
    options.has_free_parity = modulus_ == 2;
    const GateCircuit gates = words_to_gates(words, options);
    offer(gates_to_arithmetic(words, gates, options, modulus_));
    if (options.has_free_parity) return;
    unless_too_large([&] { offer(gates_to_arithmetic(words, balance_parities(gates), options, modulus_)); });
  }

  void offer(const Graph& graph) {
    keep(graph);
    unless_too_large([&] {
      if (const ArithmeticGraph balanced(balance_chains(graph)); balanced.depth < ArithmeticGraph(graph).depth)
        keep(balanced.graph);
    });
  }

  /// Keeps the graph as a variant unless another is as good in both depth and products. Drops those that it beats.
  void keep(const Graph& graph) {
    ArithmeticGraph variant(simplify(modulus_ == 0 ? graph : apply_integer_units(graph, modulus_, true)));
    const auto beats = [](const ArithmeticGraph& a, const ArithmeticGraph& b) {
      return a.depth <= b.depth && a.products <= b.products;
    };
    if (std::ranges::any_of(variants_, [&](const ArithmeticGraph& other) { return beats(other, variant); })) return;
    std::erase_if(variants_, [&](const ArithmeticGraph& other) { return beats(variant, other); });
    variants_.push_back(std::move(variant));
  }

  uint64_t modulus_;
  UnitChoice units_;
  std::vector<ArithmeticGraph> variants_;
};

}  // namespace

ArithmeticGraph::ArithmeticGraph(Graph arithmetic) : graph(std::move(arithmetic)) {
  std::vector<uint32_t> depths;
  for (NodeId id = 0; id < graph.size(); ++id) {
    depth = std::max(depth, depths.emplace_back(graph.depth(id, depths)));
    if (graph.multiplies(id)) ++products;
  }
}

std::vector<ArithmeticGraph> arithmetic_variants(const Graph& graph, uint64_t modulus, bool optimises,
                                                 UnitChoice units) {
  if (optimises) return VariantFinder(modulus, units).run(graph);
  std::vector<ArithmeticGraph> variants;
  variants.emplace_back(baseline(graph, modulus, units));
  return variants;
}

}  // namespace t2
