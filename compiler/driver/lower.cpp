#include "compiler/driver/lower.hpp"

#include "compiler/cggi/cggi_digits.hpp"
#include "compiler/cggi/search.hpp"
#include "compiler/idioms/idioms.hpp"
#include "compiler/ring/bridge_search.hpp"
#include "compiler/ring/radix_lowering.hpp"
#include "compiler/ring/search.hpp"

namespace t2 {
namespace {

/// If no form fits, the refusal is that of the last.
Lowered cheapest_on_ring(const std::vector<Graph>& forms, Compiled& compiled, Scheme scheme,
                         std::optional<Lowered> best, const Options& options) {
  for (const Graph& form : forms) {
    SearchState search(options);
    if (best) search.ceiling = best->cost;
    search.has_rival = best.has_value();
    try {
      std::optional<Lowered> found =
          lower_to_ring(form, scheme, compiled.target.rings.at(scheme), compiled.tolerances, options, search);
      if (found && found->cost <= search.ceiling) best = std::move(found);
    } catch (const CompileError&) {
      if (!best && &form == &forms.back()) throw;
    }
    compiled.untried.merge(search.untried);
  }
  return std::move(best).value();
}

}  // namespace

std::vector<Graph> forms_of(const Compiled& compiled, Scheme scheme, const Options& options) {
  const Graph& graph = compiled.program.graph;
  if (!options.optimises()) return {graph};
  return idiomatic_forms(graph, {scheme != Scheme::Cggi, options.optimisation >= 2 && !options.batch});
}

void lower(Compiled& compiled, Scheme scheme, bool names_residues, std::optional<Lowered> rival,
           const Options& options) {
  const std::vector<Graph> forms = forms_of(compiled, scheme, options);
  const Graph& graph = forms.back();
  Lowered& lowered = compiled.lowered;
  if (scheme == Scheme::Cggi) {
    const CggiCapabilities& library = compiled.target.cggi.at(options.device);
    lowered = compiled.encoding == Encoding::Radix ? lower_to_cggi_digits(graph, library, options)
                                                   : lower_to_cggi(graph, compiled.encoding, library, options);
    return;
  }
  const RingCapabilities& library = compiled.target.rings.at(scheme);
  if (compiled.encoding == Encoding::Radix) {
    lowered = lower_to_ckks_digits(graph, library.digits, options);
  } else if (compiled.encoding == Encoding::Bridged) {
    SearchState search(options);
    std::tie(lowered, compiled.bridged) = lower_bridged(graph, names_residues, scheme, library, options, search);
    compiled.untried = std::move(search.untried);
  } else {
    lowered = cheapest_on_ring(forms, compiled, scheme, std::move(rival), options);
  }
}

}  // namespace t2
