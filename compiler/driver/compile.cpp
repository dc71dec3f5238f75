// The pipeline. `run_steps` lists its steps in order, from source text to a verified plan.
#include "compiler/driver/compile.hpp"

#include <fmt/os.h>

#include <cmath>
#include <filesystem>

#include "compiler/driver/choices.hpp"
#include "compiler/driver/front_end.hpp"
#include "compiler/driver/given_keys.hpp"
#include "compiler/driver/lower.hpp"
#include "compiler/driver/narrowed_ranges.hpp"
#include "compiler/driver/parties.hpp"
#include "compiler/ir/array/attained_sizes.hpp"
#include "compiler/ir/array/interpreter.hpp"
#include "compiler/ir/array/text.hpp"
#include "compiler/ir/word/attained_sizes.hpp"
#include "compiler/ir/word/text.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/plan/text.hpp"
#include "compiler/plan/verify.hpp"
#include "compiler/ring/array_search.hpp"
#include "compiler/units/modular/exactness.hpp"

namespace t2 {
namespace {

constexpr int kUsualPrecision = 20;
constexpr int kPrecisionWithFunctions = 10;

void write_dump(const std::string& text, const Options& options) {
  fmt::output_file((std::filesystem::path(options.scratch) / kDumpFile).string()).print("{}", text);
}

/// The packer tries more than the array layouts do, but only a program of this many products and inputs is unrolled
/// for it as well.
constexpr double kSizeOfASmallProgram = 20'000;
/// Unrolling more than this takes minutes, so it is not a way out for arrays that fit no ring.
constexpr double kLargestSizeToFallBack = 1'000'000;
/// A term without loops is often a copy, as in a running sum, which the unroller would make only once.
constexpr double kSizeOfALoneTerm = 1.0 / 16;

double size_of(const ArrayGraph& graph) {
  double size = 0;
  for (const ArrayNode& node : graph.nodes) {
    size += node.kind == ArrayNode::Kind::Input ? static_cast<double>(node.size) : 0;
    for (const ArrayTerm& term : node.terms)
      size += term.loops.empty() ? kSizeOfALoneTerm : static_cast<double>(count_turns(term.loops));
  }
  return size;
}

std::vector<long double> tolerances_for(std::vector<long double> sizes, const Options& options) {
  for (long double& size : sizes)
    size = options.tolerance ? *options.tolerance : std::ldexp(std::max(size, 1.0L), -options.precision);
  return sizes;
}

/// With several parties, half of each tolerance goes to the noise that decrypting adds, which may reach this many
/// standard deviations.
constexpr long double kDeviationsInHalf = 8;
/// Where results may be published, their own noise stays this far below one such deviation.
constexpr long double kRoomToPublish = 0x1p-12L;
/// The state may take this share of the least tolerance from approximations, over all its rounds.
constexpr long double kShareOfState = 1.0L / 32;

/// Sets the part of each printed value's tolerance that is left for the circuit's own noise.
void share_tolerances(Compiled& compiled, const FrontEnd& front_end, long double share, const Options& options) {
  std::vector<long double>& tolerances = compiled.accuracy.tolerances = compiled.tolerances;
  tolerances.resize(std::min(tolerances.size(), compiled.printed()));
  compiled.deviations.clear();
  for (long double& tolerance : tolerances) {
    tolerance *= share;
    if (!options.deployment || !options.deployment->hides) continue;
    const long double deviation = compiled.deviations.emplace_back(tolerance / 2 / kDeviationsInHalf);
    tolerance = options.leaves_room_to_publish && front_end.may_publish() ? deviation * kRoomToPublish : tolerance / 2;
  }
}

/// A score may stand this far above its row's mean before the sum of the exponentials grows too wide to divide by. The
/// bound is lower for samples, since the margin on a sampled exponential leaves its argument little room.
constexpr double kLongestProvenLead = 8;
constexpr double kLongestSampledLead = 4;

bool has_wide_softmax(const ArrayGraph& graph, const std::vector<Bounds>& estimated) {
  const auto is_softmax = [](const ArrayNode& node) {
    return node.function && node.function->kind == RealFunction::Kind::SoftmaxExp;
  };
  if (std::ranges::none_of(graph.nodes, is_softmax)) return false;
  const std::vector<Bounds> ranges = estimated.empty() ? proven_ranges(graph) : estimated;
  const double longest = estimated.empty() ? kLongestProvenLead : kLongestSampledLead;
  return std::ranges::any_of(
      graph.nodes, [&](const ArrayNode& node) { return is_softmax(node) && ranges[node.argument()].high > longest; });
}

/// Sets the errors that are allowed, and reads any samples. It checks the given secrets against the narrowed ranges
/// too. Returns the ranges that the samples gave.
std::vector<Bounds> settle_accuracy(Compiled& compiled, const ArrayGraph* arrays, bool is_unrolled,
                                    const Options& options) {
  const Unrolled& program = compiled.program;
  ValueGroups groups(program, arrays);
  std::vector<long double> sizes;
  if (!options.samples_path.empty()) {
    options.announce("running the samples");
    compiled.accuracy.samples = std::make_shared<Samples>(groups.take_samples(options, sizes));
  }
  if (arrays != nullptr && has_wide_softmax(*arrays, groups.estimated_ranges()))
    throw NeedsSoftmaxCap(softmax_cap_for(options.tolerance.value_or(std::ldexp(1.0, -options.precision))));
  if (!compiled.accuracy.samples && program.graph.domain == Domain::Real) {
    // Probing a large graph is slow, and a tolerance that the user gave does not depend on sizes.
    sizes.resize(is_unrolled ? program.graph.outputs.size() : arrays->outputs.size());
    if (!options.tolerance) sizes = is_unrolled ? attained_sizes(program.graph) : attained_sizes(*arrays);
  }
  compiled.tolerances = tolerances_for(std::move(sizes), options);
  if (options.wants_reference && program.has_all_secrets) groups.check_secrets();
  return groups.estimated_ranges();
}

/// Replaces a graph's functions by polynomials, which take their share of the tolerances.
template <typename AnyGraph>
AnyGraph without_functions(const AnyGraph& graph, std::vector<Bounds> estimated_ranges, Compiled& compiled,
                           const FrontEnd& front_end, Options& options) {
  options.announce("sharing out the error");
  const bool has_secrets = options.wants_reference && compiled.program.has_all_secrets;
  share_tolerances(compiled, front_end, 1 - kShareOfApproximations, options);
  if (const size_t printed = compiled.printed(); printed > 0 && approximates_state(graph, printed)) {
    auto deployment = std::make_shared<Deployment>(*options.deployment);
    const long double each_round =
        std::ranges::min(std::span(compiled.tolerances).first(printed)) * kShareOfState / deployment->rounds;
    std::ranges::fill(std::span(compiled.tolerances).subspan(printed), each_round);
    deployment->state_error = static_cast<double>(each_round * kShareOfApproximations);
    options.deployment = std::move(deployment);
  }
  const auto sample = compiled.accuracy.samples ? compiled.accuracy.samples->secrets[0] : std::span<const double>();
  return approximated(graph,
                      {options, compiled.tolerances, std::move(estimated_ranges), sample,
                       has_secrets ? &compiled.program.secrets : nullptr},
                      compiled.approximations);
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

std::optional<Vectorised> keep_arrays(FrontEnd& front_end, Compiled& compiled, const Source& source,
                                      const Options& options) {
  if (front_end.has_arrays()) {
    options.announce("finding the arrays");
    std::variant<Vectorised, Diagnostic> found = front_end.run_on_arrays();
    if (auto* arrays = std::get_if<Vectorised>(&found)) {
      if (options.dump == Stage::Arrays) write_dump(text_of(arrays->graph, source), options);
      return std::move(*arrays);
    }
    compiled.unrolled_because = std::get<Diagnostic>(found);
  }
  if (options.dump == Stage::Arrays) write_dump("the program has no array graph\n", options);
  return std::nullopt;
}

void unroll(FrontEnd& front_end, Compiled& compiled, const Source& source, const Options& options,
            std::vector<Diagnostic>& warnings) {
  options.announce("unrolling the program");
  compiled.program = front_end.run(warnings);
  const Graph& graph = compiled.program.graph;
  if (options.dump == Stage::Words) write_dump(text_of(graph, source), options);
}

std::optional<Lowered> lay_out(const ArrayGraph& graph, Scheme scheme, Compiled& compiled, const FrontEnd& front_end,
                               const Options& options) {
  const RingCapabilities& library = compiled.target.rings.at(scheme);
  std::variant<Lowered, Diagnostic> found = lower_arrays(graph, scheme, library, compiled.accuracy, options);
  // Ordinary sizes give more accuracy than --precision promises, which is not worth unrolling a large program for.
  const bool is_relative =
      graph.domain == Domain::Real && !options.tolerance && !compiled.accuracy.samples && !graph.has_functions();
  if (is_relative && std::holds_alternative<Diagnostic>(found) && size_of(graph) > kSizeOfASmallProgram) {
    compiled.tolerances = tolerances_for(climbed_sizes(graph), options);
    share_tolerances(compiled, front_end, 1, options);
    found = lower_arrays(graph, scheme, library, compiled.accuracy, options);
  }
  if (auto* lowered = std::get_if<Lowered>(&found)) return std::move(*lowered);
  const Diagnostic& obstacle = compiled.unrolled_because.emplace(std::get<Diagnostic>(found));
  // Unrolled, the functions would be no shallower.
  if (size_of(graph) > kLargestSizeToFallBack || graph.has_functions())
    throw CompileError(obstacle.where, obstacle.message, obstacle.note, Failure::Infeasible);
  return std::nullopt;
}

Compiled run_steps(const Source& source, const std::vector<Target>& targets, Options options,
                   std::vector<Diagnostic>& warnings) {
  FrontEnd front_end(source, targets, options);
  if (options.precision == 0) options.precision = front_end.approximates() ? kPrecisionWithFunctions : kUsualPrecision;
  const Encoding encoding = front_end.encoding();
  const auto [target, scheme] = choose_target(targets, encoding, options);
  reject_idle_flags(target, encoding, scheme, options, front_end.takes_any_width());

  Compiled result{.target = target, .encoding = encoding, .syntax = front_end.syntax()};
  std::optional<Vectorised> arrays = keep_arrays(front_end, result, source, options);
  const bool is_large = arrays && (size_of(arrays->graph) > kSizeOfASmallProgram || arrays->graph.has_functions());
  if (!is_large || options.dump == Stage::Words || options.dump == Stage::Simplified)
    unroll(front_end, result, source, options, warnings);
  if (options.dump == Stage::Simplified) {
    const Graph graph = forms_of(result.program.graph, result.program, scheme, options).back();
    write_dump(text_of(tidy(graph, options.optimises()), source), options);
  }
  if (is_large) {
    result.program = std::move(arrays->program);
    front_end.read_secrets(result.program);
  }
  read_inputs_like(result, options);
  result.deployment = options.deployment = deployment_of(result, scheme, options);
  const std::vector<Bounds> estimated = settle_accuracy(result, arrays ? &arrays->graph : nullptr, !is_large, options);
  share_tolerances(result, front_end, 1, options);

  options.announce("building the circuit");
  std::optional<Lowered> whole;
  if (arrays && arrays->graph.has_functions()) {
    whole = lay_out(without_functions(arrays->graph, estimated, result, front_end, options), scheme, result, front_end,
                    options);
  } else if (arrays) {
    whole = lay_out(arrays->graph, scheme, result, front_end, options);
  }
  if (is_large && whole) {
    result.plans.push_back(std::move(*whole));
    result.arrays = std::move(arrays->graph);
  } else {
    if (is_large) unroll(front_end, result, source, options, warnings);
    const Graph& graph = result.program.graph;
    if (std::ranges::count(graph.nodes, Op::Function, &Node::op) > 0) {
      lower(result, without_functions(graph, arrays ? std::vector<Bounds>() : estimated, result, front_end, options),
            scheme, false, std::move(whole), options);
    } else {
      lower(result, graph, scheme, front_end.names_residues(), std::move(whole), options);
    }
  }
  if (const std::optional<Diagnostic>& warning = result.approximations.inside_gap) warnings.push_back(*warning);
  const Lowered& first = result.plans[0];
  if (first.dump) write_dump(first.dump(source), options);
  if (options.dump == Stage::Plan) write_dump(text_of(first.plan, source), options);

  options.announce("verifying the plan");
  const RingCapabilities library = scheme == Scheme::Cggi ? RingCapabilities() : target.rings.at(scheme);
  for (const Lowered& lowered : result.plans) {
    check_failure(lowered.plan, library.log2_failure - std::log2(static_cast<double>(result.plans.size())));
    verify(lowered.plan, {library, options.insecure ? 0 : options.security_bits, result.accuracy.tolerances});
  }
  return result;
}

}  // namespace

Compiled compile(const Source& source, const std::vector<Target>& targets, Options options,
                 std::vector<Diagnostic>& warnings) {
  for (const size_t earlier = warnings.size();; warnings.resize(earlier)) {
    try {
      return run_steps(source, targets, options, warnings);
    } catch (const NeedsSoftmaxCap& need) {
      options.softmax_cap = need.cap;
    }
  }
}

Meaning meaning_of(const Source& source, const std::vector<Target>& targets, const Options& options) {
  FrontEnd front_end(source, targets, options);
  const Encoding encoding = front_end.encoding();
  if (encoding != Encoding::Int) return {encoding, encoding == Encoding::Fp ? 0 : front_end.width()};
  if (front_end.has_arrays()) {
    // Words would have to be unrolled, so they are no choice for a very large program.
    const std::variant<Vectorised, Diagnostic> found = front_end.run_on_arrays();
    const auto* arrays = std::get_if<Vectorised>(&found);
    if (arrays != nullptr && size_of(arrays->graph) > kLargestSizeToFallBack) return {encoding};
  }
  std::vector<Diagnostic> warnings;
  const Graph graph = front_end.run(warnings).graph;
  return {encoding, 0, least_exact_width(graph), fits_exact_words(graph)};
}

}  // namespace t2
