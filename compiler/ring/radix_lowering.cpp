#include "compiler/ring/radix_lowering.hpp"

#include <fmt/core.h>

#include "compiler/layout/lane_windows.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/plan/failure.hpp"
#include "compiler/ring/ckks_digits.hpp"
#include "compiler/support/primes.hpp"
#include "compiler/units/radix/words_to_digits.hpp"

namespace t2 {
namespace {

/// Digits get levels for two dependent products, and one more for the fractional weights of their carries.
constexpr uint32_t kLevelsForDigits = 3;

/// The chance that a rescaling's error at one root exceeds twice what the builder allows for, which digits survive.
constexpr double kLog2NoisyDraw = -90;

}  // namespace

Lowered lower_to_ckks_digits(const Graph& graph, const DigitChain& chain, const Options& options) {
  if (options.security_bits != 128 || (options.ring_degree != 0 && options.ring_degree != chain.ring_degree)) {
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

  Parameters parameters{.scheme = Scheme::Ckks, .ring_degree = chain.ring_degree};
  if (options.insecure) parameters.ring_degree = std::max(kSmallestRing, static_cast<uint32_t>(2 * period));
  PrimeSupply supply(parameters.ring_degree, 0);
  const auto take = [&](uint32_t count, uint32_t bits) {
    std::vector<uint64_t> primes(count);
    for (uint64_t& prime : primes) prime = supply.of_bits(bits);
    return primes;
  };
  parameters.primes = take(1 + chain.levels_below + kLevelsForDigits, chain.prime_bits);
  parameters.look_up_primes = take(chain.levels_above, chain.prime_bits);
  parameters.special_primes = take(chain.special_primes, chain.special_bits);
  if (parameters.log_qp() > modulus_budget(chain.ring_degree, options.security_bits))
    throw std::runtime_error("the backend's chain for digits is too long to be secure");

  const auto builder = radix::ckks_digits(words, parameters, chain);
  parameters.digit_bits = builder->bits();
  Plan plan{parameters, radix::words_to_digits(words, *builder, {optimises, false})};
  plan.log2_failure = chance_of_either(
      chance_of_any(noise_draws(plan.circuit.operations.size(), parameters.ring_degree), kLog2NoisyDraw),
      chance_of_any(static_cast<double>(plan.circuit.bootstraps()), chain.log2_failure));
  return lowered_directly(std::move(plan), "one digit of 4 bits in each ciphertext, with its lanes in the slots",
                          options);
}

}  // namespace t2
