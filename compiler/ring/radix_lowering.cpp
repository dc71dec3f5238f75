#include "compiler/ring/radix_lowering.hpp"

#include <fmt/core.h>

#include "compiler/layout/lane_windows.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/plan/failure.hpp"
#include "compiler/ring/ckks_digits.hpp"
#include "compiler/ring/shared_look_ups.hpp"
#include "compiler/support/primes.hpp"
#include "compiler/units/radix/words_to_digits.hpp"

namespace t2 {
namespace {

/// Digits get levels for two dependent products, and one more for the fractional weights of their carries.
constexpr uint32_t kLevelsForDigits = 3;
constexpr uint32_t kDigitSecurity = 128;

/// The chance that a rescaling's error at one root exceeds twice what the builder allows for, which digits survive.
constexpr double kLog2NoisyDraw = -90;

/// Spare levels speed up only the transforms of many slots.
constexpr size_t kFewestSlotsForSpareLevels = 1024;

struct DigitForm {
  radix::RadixOptions options;
  /// Whether independent look-ups share bootstraps, whose masks take one more level.
  bool shares = false;
  uint32_t levels = kLevelsForDigits;
};

/// Returns nothing if the chain is too long to be secure.
std::optional<Parameters> chain_of(const DigitChain& chain, uint32_t ring_degree, uint32_t levels, uint32_t spare) {
  Parameters parameters{.scheme = Scheme::Ckks, .ring_degree = ring_degree};
  PrimeSupply supply(parameters.ring_degree, 0);
  const auto take = [&](uint32_t count, uint32_t bits) {
    std::vector<uint64_t> primes(count);
    for (uint64_t& prime : primes) prime = supply.of_bits(bits);
    return primes;
  };
  parameters.primes = take(1 + chain.levels_below + levels, chain.prime_bits);
  parameters.look_up_primes = take(chain.levels_above + spare, chain.prime_bits);
  parameters.special_primes = take(chain.special_primes, chain.special_bits);
  if (parameters.log_qp() > modulus_budget(chain.ring_degree, kDigitSecurity)) return std::nullopt;
  return parameters;
}

/// Returns nothing if look-ups should share and cannot.
std::optional<Plan> plan_digits(const Graph& words, const DigitChain& chain, uint32_t ring_degree, DigitForm form) {
  const uint32_t levels = form.levels + (form.shares ? 1 : 0);
  std::optional<Parameters> parameters = chain_of(chain, ring_degree, levels, 0);
  if (!parameters && form.shares) return std::nullopt;
  if (!parameters) throw std::runtime_error("the backend's chain for digits is too long to be secure");

  const auto builder = radix::ckks_digits(words, *parameters, chain, form.shares);
  std::optional<Circuit> circuit = radix::words_to_digits(words, *builder, form.options);
  if (form.levels > 1 && form.options.optimises && std::ranges::none_of(circuit->operations, &Operation::multiplies)) {
    // Without products, digits need only the level of their carries, and each prime less speeds the bootstrap up.
    form.levels = 1;
    return plan_digits(words, chain, ring_degree, form);
  }
  if (form.shares) circuit = radix::share_look_ups(*circuit, *parameters);
  if (!circuit) return std::nullopt;
  if (circuit->bootstraps() > 0 && circuit->longest_period() >= kFewestSlotsForSpareLevels)
    parameters = chain_of(chain, ring_degree, levels, chain.spare_levels).value_or(*parameters);
  parameters->digit_bits = builder->bits();
  Plan plan{*parameters, std::move(*circuit)};
  plan.log2_failure =
      chance_of_either(chance_of_any(noise_draws(plan.circuit.operations.size(), ring_degree), kLog2NoisyDraw),
                       chance_of_any(static_cast<double>(plan.circuit.bootstraps()), chain.log2_failure));
  return plan;
}

}  // namespace

Lowered lower_to_ckks_digits(const Graph& graph, const DigitChain& chain, const Options& options) {
  if (options.security_bits != kDigitSecurity ||
      (options.ring_degree != 0 && options.ring_degree != chain.ring_degree)) {
    throw CompileError(
        {}, fmt::format("discrete CKKS has one set of parameters, for 128 bits in the ring {}", chain.ring_degree),
        "leave out --security and --ring-degree", Failure::Unsupported);
  }
  const bool optimises = options.optimisation > 0;
  const Graph words = tidy(expand_lane_sums(tidy(graph, optimises)), optimises);
  const size_t period = LaneWindows(words).longest_period();
  if (period > chain.ring_degree / 2) {
    throw CompileError({},
                       fmt::format("the lanes, with their rotations, need {} slots, and {} are available", period,
                                   chain.ring_degree / 2),
                       "use fewer lanes; a power of two needs no room for rotations", Failure::Infeasible);
  }

  const uint32_t ring_degree =
      options.insecure ? std::max(kSmallestRing, static_cast<uint32_t>(2 * period)) : chain.ring_degree;
  Plan plan = plan_digits(words, chain, ring_degree, {{optimises, false}}).value();
  std::string_view layout = "one digit of 4 bits in each ciphertext, with its lanes in the slots";
  const bool rotates_lanes = std::ranges::count(words.nodes, Op::Rotate, &Node::op) > 0;
  if (options.optimisation >= 2 && !options.batch && !rotates_lanes && period < ring_degree / 2) {
    for (const bool looks_ahead : {false, true}) {
      try {
        std::optional<Plan> shared = plan_digits(words, chain, ring_degree, {{true, false, looks_ahead}, true});
        if (!shared || shared->cost() >= plan.cost()) continue;
        plan = std::move(*shared);
        layout = "one digit of 4 bits in each ciphertext; several lie side by side in the slots for each bootstrap";
      } catch (const CompileError&) {
        // This form passed a limit that the first did not.
        break;
      }
    }
  }
  return lowered_directly(std::move(plan), layout, options);
}

}  // namespace t2
