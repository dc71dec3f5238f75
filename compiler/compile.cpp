// The pipeline, from source text to a planned circuit.
#include "compiler/compile.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <cmath>
#include <filesystem>

#include "compiler/bridge_search.hpp"
#include "compiler/cggi_search.hpp"
#include "compiler/frontend/unroll.hpp"
#include "compiler/graph/ranges.hpp"
#include "compiler/juliet/juliet.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/radix_lowering.hpp"
#include "compiler/ring_search.hpp"
#include "compiler/units/comparisons.hpp"
#include "compiler/verilog/verilog.hpp"
#include "t2dsl/check.hpp"
#include "t2dsl/parse.hpp"

namespace t2 {
namespace {

constexpr uint32_t kDefaultWidth = 8;

[[noreturn]] void unsupported(const std::string& message, const std::string& note = "") {
  throw CompileError({}, message, note, Failure::Unsupported);
}

bool is_juliet(const std::filesystem::path& path) { return strcasecmp(path.extension().c_str(), ".jal") == 0; }

Domain domain_of(Encoding encoding) {
  return encoding == Encoding::Int ? Domain::Integer : (encoding == Encoding::Fp ? Domain::Real : Domain::Word);
}

Encoding choose_encoding(const Program& program, const std::vector<Target>& targets, const Options& options) {
  if (options.encoding) return *options.encoding;
  if (program.mentions(Base::EncMod)) return Encoding::Bridged;
  if (program.mentions(Base::EncDouble) && !options.width) return Encoding::Fp;
  if (options.scheme == Scheme::Ckks && !options.width) return Encoding::Fp;
  const bool has_words =
      program.mentions(Base::EncUint) || program.mentions(Base::EncSint) || program.mentions(Base::EncBool);
  const bool only_words = options.scheme == Scheme::Cggi || !targets.front().encodings.contains(Encoding::Int);
  return options.width || has_words || only_words ? Encoding::Bin : Encoding::Int;
}

std::pair<Target, Scheme> choose_target(const std::vector<Target>& targets, Encoding encoding, const Options& options) {
  for (const Target& target : targets) {
    const auto schemes = target.encodings.find(encoding);
    if (schemes == target.encodings.end()) continue;
    const Scheme scheme = options.scheme.value_or(schemes->second.front());
    if (std::ranges::count(schemes->second, scheme) > 0) return {target, scheme};
  }
  std::vector<std::string> offered;
  for (const auto& [held, schemes] : targets.front().encodings) {
    for (const Scheme scheme : schemes) offered.push_back(fmt::format("{} ({})", name_of(held), name_of(scheme)));
  }
  unsupported(fmt::format("{} cannot run the {} encoding{}", targets.front().name, name_of(encoding),
                          options.scheme ? " under " + name_of(*options.scheme) : ""),
              fmt::format("it has {}", fmt::join(offered, ", ")));
}

void reject_idle_flags(const Target& target, Encoding encoding, Scheme scheme, const Options& options) {
  if (options.plain_modulus != 0 && (scheme == Scheme::Ckks || scheme == Scheme::Cggi)) {
    unsupported(fmt::format("--plain-modulus applies to BFV and BGV, but this run uses {}", name_of(scheme)));
  }
  if (options.width && (encoding == Encoding::Int || encoding == Encoding::Fp))
    unsupported(fmt::format("-w applies to words, but this run uses the {} encoding", name_of(encoding)));
  if ((options.units.carries || options.units.divider != Divider::Restoring) &&
      (domain_of(encoding) != Domain::Word || encoding == Encoding::Radix))
    unsupported(fmt::format("--adder and --divider apply to words of bits, but this run uses the {} encoding",
                            name_of(encoding)));
  if (scheme == Scheme::Cggi ? !target.cggi.contains(options.device) : options.device != "cpu") {
    unsupported(fmt::format("{} cannot run {} on the {}", target.name, name_of(scheme), options.device));
  }
  if (options.abc && (scheme != Scheme::Cggi || encoding == Encoding::Radix || options.optimisation == 0))
    unsupported("--abc applies to CGGI, in bin or lut, at -O1 and above");
  if (scheme == Scheme::Cggi && options.security_bits != 128)
    unsupported("CGGI has published parameters for 128-bit security only");
}

void warn_of_wide_conditions(const Graph& graph, std::vector<Diagnostic>& warnings) {
  const auto is_ternary = [](const Node& node) { return node.op == Op::Select && node.immediate == 1; };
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

/// A program in any of the languages, with its encoding settled. T2DSL is also parsed and checked.
class FrontEnd {
 public:
  FrontEnd(const Source& source, const std::vector<Target>& targets, const Options& options)
      : source_(source), options_(options), width_(options.width.value_or(kDefaultWidth)) {
    options.limits.width.enforce(width_, {}, "-w");
    if (!options.netlist_path.empty() || is_juliet(source.path())) {
      encoding_ = options.encoding.value_or(options.scheme == Scheme::Ckks ? Encoding::Radix : Encoding::Bin);
      if (domain_of(encoding_) != Domain::Word) {
        unsupported(fmt::format("Verilog and Juliet assembly work on words, which the {} encoding does not have",
                                name_of(encoding_)),
                    "use bin, lut, bridged or radix");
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
    if (options_.lanes != 0 || !options_.defines.empty()) unsupported("Juliet assembly has no use for --lanes or -D");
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

  Compiled result{target, encoding, front_end.run(warnings)};
  const Graph& graph = result.program.graph;
  warn_of_wide_conditions(graph, warnings);
  if (encoding == Encoding::Fp) {
    for (const long double size : attained_sizes(graph))
      result.tolerances.push_back(std::ldexp(std::max(size, 1.0L), -options.precision));
  }

  Lowered lowered;
  if (encoding == Encoding::Radix) {
    lowered = scheme == Scheme::Cggi ? lower_to_cggi_digits(graph, target.cggi.at(options.device), options)
                                     : lower_to_ckks_digits(graph, target.rings.at(scheme).digits, options);
  } else if (scheme == Scheme::Cggi) {
    lowered = lower_to_cggi(graph, encoding, target.cggi.at(options.device), options);
  } else if (encoding == Encoding::Bridged) {
    std::tie(lowered, result.bridged) =
        lower_bridged(graph, front_end.names_residues(), scheme, target.rings.at(scheme), options);
  } else {
    lowered = lower_to_ring(graph, scheme, target.rings.at(scheme), result.tolerances, options);
  }
  result.hash = std::move(lowered.hash);
  result.plan = std::move(lowered.plan);
  result.layout = lowered.layout;
  return result;
}

}  // namespace t2
