#include "compiler/ring/real_refusals.hpp"

#include <fmt/core.h>

#include <cmath>

namespace t2 {
namespace {

/// A bound that passes the size of the outputs by this many bits is the likelier cause than the precision.
constexpr long double kBitsOfALooseBound = 16;
constexpr int kMostDoublingsOfATolerance = 60;

/// Follows the largest quantity back from the wire where it is largest, and returns the place where it grew the most.
Location where_it_grew(const Circuit& circuit, const std::vector<long double>& sizes) {
  std::map<uint32_t, std::pair<long double, Location>> growth;
  for (auto wire = static_cast<WireId>(std::ranges::max_element(sizes) - sizes.begin()); wire != kNoWire;) {
    const Operation& operation = circuit.operations[wire];
    const WireId before = operation.operands().empty()
                              ? kNoWire
                              : std::ranges::max(operation.operands(), {}, [&](WireId each) { return sizes[each]; });
    auto& [bits, where] = growth[operation.where.begin];
    where = operation.where;
    // An input's size counts as its own growth, and its noise as none.
    const long double earlier = before == kNoWire ? 1 : sizes[before];
    if (sizes[wire] > earlier && earlier > 0) bits += std::log2(sizes[wire] / earlier);
    wire = before;
  }
  return std::ranges::max_element(growth, {}, [](const auto& entry) { return entry.second.first; })->second.second;
}

/// Returns the flag with the tightest accuracy at which the circuit fits, or nothing if it fits at none.
std::string looser_accuracy(const Circuit& circuit, const RingTask& task) {
  const Options& options = task.options;
  const auto fits = [&](int doublings) {
    PlanRequest request = task.request(0);
    for (long double& tolerance : request.accuracy.tolerances) tolerance = std::ldexp(tolerance, doublings);
    return plan_in_ring(circuit, request, task.last_ring()).has_value();
  };
  int enough = options.tolerance ? kMostDoublingsOfATolerance : options.precision - 1;
  if (enough == 0 || !fits(enough)) return "";
  for (int too_few = 0; too_few + 1 < enough;) {
    const int middle = (too_few + enough) / 2;
    (fits(middle) ? enough : too_few) = middle;
  }
  if (!options.tolerance) return fmt::format("--precision {}", options.precision - enough);
  const double tolerance = std::ldexp(*options.tolerance, enough);
  const double unit = std::pow(10, std::floor(std::log10(tolerance)));
  return fmt::format("--tolerance {:g}", std::ceil(tolerance / unit) * unit);
}

std::string power_text(long double size) {
  return std::isfinite(size) ? fmt::format("2^{:.0f}", std::ceil(std::log2(size))) : "over 2^1000";
}

}  // namespace

std::optional<Diagnostic> blame_sizes_or_errors(const Circuit& circuit, const RingTask& task) {
  PlanRequest loosest = task.request(0);
  loosest.accuracy.tolerances = {0.5L};
  if (circuit.operations.empty() || !holds_depth(loosest, task.last_ring(), count_levels(circuit))) return std::nullopt;
  const Options& options = task.options;
  const PlanRequest request = with_sensitivity(circuit, task.request(0));
  const std::vector<long double> bounds(request.sensitivity->bounds.begin(), request.sensitivity->bounds.end());
  const long double largest = std::ranges::max(bounds);
  const long double output_size = std::ldexp(std::ranges::max(request.accuracy.tolerances), options.precision);
  const std::string looser = looser_accuracy(circuit, task);
  const std::string accuracy = options.tolerance ? fmt::format("--tolerance {:g}", *options.tolerance)
                                                 : fmt::format("--precision {}", options.precision);
  const auto levels = count_levels(circuit);
  const std::string room =
      fmt::format("{} {} too few of the ring's {} bits", levels, levels == 1 ? "level leaves" : "levels leave",
                  modulus_budget(task.last_ring(), request.security_bits));
  const bool has_samples = request.accuracy.samples != nullptr;
  std::string remedies = looser.empty() ? "" : fmt::format("pass {}, ", looser);
  if (options.ring_degree != 0) remedies += "leave out --ring-degree, ";

  const long double usual_size = looser.empty() ? 1 : std::max(output_size, 1.0L);
  if ((looser.empty() || !has_samples) && largest > usual_size * std::exp2(kBitsOfALooseBound)) {
    remedies += has_samples ? "scale the values down"
                            : "state the true range here with assume(x, LOW, HIGH), or give samples of the inputs with "
                              "--ranges-from FILE";
    return Diagnostic{where_it_grew(circuit, bounds),
                      fmt::format("{} grows here, and reaches {}; {} for that at {}",
                                  has_samples ? "the estimated size of the values" : "the proven bound on the values",
                                  power_text(largest), room, accuracy),
                      remedies};
  }
  // No accuracy helps, and the values are small, so it is the depth itself.
  if (looser.empty()) return std::nullopt;
  const std::optional<Plan> survey = survey_ckks(circuit, request);
  const bool has_errors = survey && !survey->noise.empty();
  return Diagnostic{
      has_errors ? where_it_grew(survey->circuit, survey->noise) : where_it_grew(circuit, bounds),
      fmt::format("the {} error grows most here; {} to meet {}", has_samples ? "estimated" : "proven bound on the",
                  room, accuracy),
      remedies + (has_samples ? "or use fewer dependent products"
                              : "or have the error estimated from samples of the inputs with --ranges-from FILE")};
}

}  // namespace t2
