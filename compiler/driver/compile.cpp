// The pipeline. `compile` lists its steps in order, from source text to a verified plan.
#include "compiler/driver/compile.hpp"

#include <fmt/os.h>

#include <cmath>
#include <filesystem>

#include "compiler/cggi/cggi_digits.hpp"
#include "compiler/cggi/search.hpp"
#include "compiler/driver/choices.hpp"
#include "compiler/driver/front_end.hpp"
#include "compiler/ir/word/attained_sizes.hpp"
#include "compiler/ir/word/text.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/plan/text.hpp"
#include "compiler/plan/verify.hpp"
#include "compiler/ring/bridge_search.hpp"
#include "compiler/ring/radix_lowering.hpp"
#include "compiler/ring/search.hpp"
#include "compiler/units/modular/exactness.hpp"

namespace t2 {
namespace {

void write_dump(const std::string& text, const Options& options) {
  fmt::output_file((std::filesystem::path(options.scratch) / kDumpFile).string()).print("{}", text);
}

/// Returns the error that --precision allows at each output of a graph of reals.
std::vector<long double> tolerances_of(const Graph& graph, int precision) {
  std::vector<long double> tolerances = attained_sizes(graph);
  for (long double& size : tolerances) size = std::ldexp(std::max(size, 1.0L), -precision);
  return tolerances;
}

/// Applies the functional units, lays values out in ciphertexts, and plans the parameters. Each encoding searches
/// among the ways to do so, and keeps the cheapest.
Lowered lower(Compiled& compiled, Scheme scheme, bool names_residues, const Options& options) {
  const Graph& graph = compiled.program.graph;
  if (scheme == Scheme::Cggi) {
    const CggiCapabilities& library = compiled.target.cggi.at(options.device);
    return compiled.encoding == Encoding::Radix ? lower_to_cggi_digits(graph, library, options)
                                                : lower_to_cggi(graph, compiled.encoding, library, options);
  }
  const RingCapabilities& library = compiled.target.rings.at(scheme);
  if (compiled.encoding == Encoding::Radix) return lower_to_ckks_digits(graph, library.digits, options);
  SearchState search(options);
  Lowered lowered;
  if (compiled.encoding == Encoding::Bridged) {
    std::tie(lowered, compiled.bridged) = lower_bridged(graph, names_residues, scheme, library, options, search);
  } else {
    lowered = lower_to_ring(graph, scheme, library, compiled.tolerances, options, search).value();
  }
  compiled.untried = std::move(search.untried);
  return lowered;
}

/// Refuses a plan that is too likely to fail. The planner already bounds the chance that noise overflows, so the cause
/// is too many bootstraps, or a parameter set that is too weak.
void check_failure(const Plan& plan, double allowed) {
  if (plan.log2_failure <= allowed) return;
  throw CompileError({},
                     fmt::format("the program's {} bootstraps may fail with a chance of 2^{:.1f}, and T2 allows 2^{}",
                                 plan.circuit.bootstraps(), plan.log2_failure, allowed),
                     "", Failure::Infeasible);
}

}  // namespace

Compiled compile(const Source& source, const std::vector<Target>& targets, const Options& options,
                 std::vector<Diagnostic>& warnings) {
  const FrontEnd front_end(source, targets, options);
  const Encoding encoding = front_end.encoding();
  const auto [target, scheme] = choose_target(targets, encoding, options);
  reject_idle_flags(target, encoding, scheme, options);

  options.announce("unrolling the program");
  Compiled result{target, encoding, front_end.run(warnings)};
  const Graph& graph = result.program.graph;
  if (options.dump == Stage::Words) write_dump(text_of(graph, source), options);
  if (options.dump == Stage::Simplified) write_dump(text_of(tidy(graph, options.optimises()), source), options);
  if (encoding == Encoding::Fp) result.tolerances = tolerances_of(graph, options.precision);

  options.announce("building the circuit");
  result.lowered = lower(result, scheme, front_end.names_residues(), options);
  const Plan& plan = result.lowered.plan;
  if (result.lowered.dump) write_dump(result.lowered.dump(source), options);
  if (options.dump == Stage::Plan) write_dump(text_of(plan, source), options);

  options.announce("verifying the plan");
  const RingCapabilities library = scheme == Scheme::Cggi ? RingCapabilities() : target.rings.at(scheme);
  check_failure(plan, library.log2_failure);
  verify(plan, {library, options.insecure ? 0 : options.security_bits, result.tolerances});
  return result;
}

Meaning meaning_of(const Source& source, const std::vector<Target>& targets, const Options& options) {
  const FrontEnd front_end(source, targets, options);
  const Encoding encoding = front_end.encoding();
  if (encoding != Encoding::Int) return {encoding, encoding == Encoding::Fp ? 0 : front_end.width()};
  std::vector<Diagnostic> warnings;
  return {encoding, 0, least_exact_width(front_end.run(warnings).graph)};
}

}  // namespace t2
