#include "compiler/ring/arithmetic.hpp"

#include "compiler/passes/passes.hpp"
#include "compiler/units/bits/words_to_gates.hpp"
#include "compiler/units/modular/comparisons.hpp"
#include "compiler/units/modular/integer_units.hpp"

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

class FormFinder {
 public:
  FormFinder(uint64_t modulus, UnitChoice units) : modulus_(modulus), units_(units) {}

  std::vector<Form> run(const Graph& graph) {
    if (graph.domain != Domain::Word) {
      offer(has_comparisons(graph) ? simplify(tabulate_comparisons(graph, modulus_)) : graph);
    } else if (units_.carries) {
      offer_gates(graph, {.carries = *units_.carries});
    } else {
      offer_gates(graph, {.carries = Carries::Ripple});
      unless_too_large([&] { offer_gates(graph, {.carries = Carries::Prefix}); });
      if (has_extremes(graph))
        unless_too_large([&] { offer_gates(graph, {.carries = Carries::Prefix, .orders_from_top = true}); });
    }
    std::ranges::sort(forms_, std::greater(), &Form::depth);
    return std::move(forms_);
  }

 private:
  /// An alternative that passes a limit is left out, and the first form stands.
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
      if (const Form balanced(balance_chains(graph)); balanced.depth < Form(graph).depth) keep(balanced.graph);
    });
  }

  /// Unless another is as good in both depth and products.
  void keep(const Graph& graph) {
    Form form(simplify(modulus_ == 0 ? graph : apply_integer_units(graph, modulus_, true)));
    const auto beats = [](const Form& a, const Form& b) { return a.depth <= b.depth && a.products <= b.products; };
    if (std::ranges::any_of(forms_, [&](const Form& other) { return beats(other, form); })) return;
    std::erase_if(forms_, [&](const Form& other) { return beats(form, other); });
    forms_.push_back(std::move(form));
  }

  uint64_t modulus_;
  UnitChoice units_;
  std::vector<Form> forms_;
};

}  // namespace

Form::Form(Graph arithmetic) : graph(std::move(arithmetic)) {
  std::vector<uint32_t> depths;
  for (NodeId id = 0; id < graph.size(); ++id) {
    depth = std::max(depth, depths.emplace_back(graph.depth(id, depths)));
    if (graph.multiplies(id)) ++products;
  }
}

std::vector<Form> arithmetic_forms(const Graph& graph, uint64_t modulus, bool optimises, UnitChoice units) {
  if (optimises) return FormFinder(modulus, units).run(graph);
  std::vector<Form> forms;
  forms.emplace_back(baseline(graph, modulus, units));
  return forms;
}

}  // namespace t2
