// The pipeline, from source text to a planned circuit.
#include "compiler/driver/compile.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <cmath>
#include <filesystem>

#include "compiler/cggi/search.hpp"
#include "compiler/driver/choices.hpp"
#include "compiler/frontend/juliet/juliet.hpp"
#include "compiler/frontend/t2dsl/check.hpp"
#include "compiler/frontend/t2dsl/parse.hpp"
#include "compiler/frontend/unroll/unroll.hpp"
#include "compiler/frontend/verilog/verilog.hpp"
#include "compiler/ir/word/attained_sizes.hpp"
#include "compiler/ir/word/ranges.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/ring/bridge_search.hpp"
#include "compiler/ring/radix_lowering.hpp"
#include "compiler/ring/search.hpp"
#include "compiler/units/modular/exactness.hpp"

namespace t2 {
namespace {

constexpr uint32_t kDefaultWidth = 8;

bool is_juliet(const std::filesystem::path& path) { return strcasecmp(path.extension().c_str(), ".jal") == 0; }

void warn_of_wide_conditions(const Graph& graph, std::vector<Diagnostic>& warnings) {
  const auto is_ternary = [](const Node& node) { return node.op == Op::Select && node.immediate == kWrittenAsTernary; };
  if (std::ranges::none_of(graph.nodes, is_ternary)) return;
  const std::vector<Interval> ranges = analyse_ranges(graph);
  std::map<uint32_t, Location> places;
  for (const Node& node : graph.nodes) {
    if (is_ternary(node) && !ranges[node.args[0]].within(0, 1)) places[node.where.begin] = node.where;
  }
  for (const auto& [begin, where] : places) {
    warnings.push_back(
        {where,
         fmt::format("this condition can be other than 0 or 1, and an encrypted '?:' {}",
                     graph.domain == Domain::Word ? "tests only its lowest bit" : "computes c*x + (1-c)*y"),
         "for C's meaning, write (CONDITION != 0)"});
  }
}

/// The planner keeps noise within its share of the chance. That leaves too many bootstraps, or too weak a set.
void check_failure(const Plan& plan, double allowed) {
  if (plan.log2_failure <= allowed) return;
  throw CompileError({},
                     fmt::format("the program's {} bootstraps may fail with a chance of 2^{:.1f}, and T2 allows 2^{}",
                                 plan.circuit.bootstraps(), plan.log2_failure, allowed),
                     "", Failure::Infeasible);
}

/// A program in any of the languages, with its encoding settled. T2DSL is also parsed and checked.
class FrontEnd {
 public:
  FrontEnd(const Source& source, const std::vector<Target>& targets, const Options& options)
      : source_(source), options_(options), width_(options.width.value_or(kDefaultWidth)) {
    options.limits.width.enforce(width_, {}, "-w");
    if (!options.netlist_path.empty() || is_juliet(source.path())) {
      encoding_ = options.encoding.value_or(options.scheme == Scheme::Ckks ? Encoding::Radix : Encoding::Bin);
      if (domain_of(encoding_) != Domain::Word) {
        throw CompileError({},
                           fmt::format("Verilog and Juliet assembly work on words, which the {} encoding does not have",
                                       name_of(encoding_)),
                           "use bin, lut, bridged or radix", Failure::Unsupported);
      }
      return;
    }
    program_ = parse(source, options.limits);
    encoding_ = choose_encoding(*program_, targets, options);
    check(*program_,
          {domain_of(encoding_), width_, options.lanes != 0, options.defines, encoding_ == Encoding::Bridged},
          options.limits);
  }

  Encoding encoding() const { return encoding_; }
  uint32_t width() const { return width_; }
  bool names_residues() const { return program_ && program_->mentions(Base::EncMod); }

  Unrolled run(std::vector<Diagnostic>& warnings) const {
    Graph blank;
    blank.domain = domain_of(encoding_);
    blank.modulus = encoding_ == Encoding::Int || names_residues() ? options_.plain_modulus : 0;
    blank.lanes = options_.lanes;
    blank.size_limit = options_.limits.operations;
    Unrolled result = fill(std::move(blank), warnings);
    if (options_.optimisation > 0) result.graph.timed.clear();
    result.graph = prune(result.graph);
    return result;
  }

 private:
  Unrolled fill(Graph blank, std::vector<Diagnostic>& warnings) const {
    const Limits& limits = options_.limits;
    Inputs inputs(options_.inputs_path, options_.wants_reference && !options_.secrets_optional);
    if (program_) return unroll(*program_, source_, std::move(blank), inputs, limits, warnings);
    if (!options_.netlist_path.empty())
      return verilog::simulate(verilog::read_netlist(options_.netlist_path, source_), std::move(blank), inputs, limits,
                               warnings);
    if (options_.lanes != 0 || !options_.defines.empty())
      throw CompileError({}, "Juliet assembly has no use for --lanes or -D", "", Failure::Unsupported);
    return juliet::execute(juliet::assemble(source_, width_, warnings), width_, std::move(blank), inputs, limits,
                           warnings);
  }

  const Source& source_;
  const Options& options_;
  uint32_t width_;
  Encoding encoding_ = Encoding::Bin;
  std::optional<Program> program_;
};

}  // namespace

Meaning meaning_of(const Source& source, const std::vector<Target>& targets, const Options& options) {
  const FrontEnd front_end(source, targets, options);
  const Encoding encoding = front_end.encoding();
  if (encoding != Encoding::Int) return {encoding, encoding == Encoding::Fp ? 0 : front_end.width()};
  std::vector<Diagnostic> warnings;
  return {encoding, 0, least_exact_width(front_end.run(warnings).graph)};
}

Compiled compile(const Source& source, const std::vector<Target>& targets, const Options& options,
                 std::vector<Diagnostic>& warnings) {
  const FrontEnd front_end(source, targets, options);
  const Encoding encoding = front_end.encoding();
  const auto [target, scheme] = choose_target(targets, encoding, options);
  reject_idle_flags(target, encoding, scheme, options);

  options.announce("unrolling the program");
  Compiled result{target, encoding, front_end.run(warnings)};
  const Graph& graph = result.program.graph;
  warn_of_wide_conditions(graph, warnings);
  if (options.for_a_server && result.program.sized_secret) {
    warnings.push_back({*result.program.sized_secret,
                        "this literal is a secret, but the circuit and its parameters follow from its size, so the "
                        "server can tell about how large it is",
                        "declare the secrets with their ranges, as in `input EncInt x in 0..100000;`, and pass them "
                        "with --input"});
  }
  if (encoding == Encoding::Fp) {
    for (const long double size : attained_sizes(graph))
      result.tolerances.push_back(std::ldexp(std::max(size, 1.0L), -options.precision));
  }

  options.announce("building the circuit");
  Lowered lowered;
  SearchState search(options);
  if (encoding == Encoding::Radix) {
    lowered = scheme == Scheme::Cggi ? lower_to_cggi_digits(graph, target.cggi.at(options.device), options)
                                     : lower_to_ckks_digits(graph, target.rings.at(scheme).digits, options);
  } else if (scheme == Scheme::Cggi) {
    lowered = lower_to_cggi(graph, encoding, target.cggi.at(options.device), options);
  } else if (encoding == Encoding::Bridged) {
    std::tie(lowered, result.bridged) =
        lower_bridged(graph, front_end.names_residues(), scheme, target.rings.at(scheme), options, search);
  } else {
    lowered = lower_to_ring(graph, scheme, target.rings.at(scheme), result.tolerances, options, search).value();
  }
  check_failure(lowered.plan, scheme == Scheme::Cggi ? kLog2Failure : target.rings.at(scheme).log2_failure);
  result.hash = std::move(lowered.hash);
  result.plan = std::move(lowered.plan);
  result.layout = lowered.layout;
  result.untried = std::move(search.untried);
  return result;
}

}  // namespace t2
