#include "compiler/ring/refusals.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "compiler/support/primes.hpp"
#include "compiler/units/modular/exactness.hpp"

namespace t2 {
namespace {

/// Each remedy keeps the program's results.
std::string remedy_for_depth(const Graph& graph, const Options& options) {
  const std::string pinned = options.ring_degree != 0 ? "leave out --ring-degree, " : "";
  if (graph.domain == Domain::Real) {
    return pinned +
           "lower --precision, narrow the inputs' ranges, use fewer dependent products, or use a backend that "
           "bootstraps CKKS";
  }
  const std::string fewer = pinned + "use fewer dependent products";
  if (graph.domain == Domain::Word && graph.modulus == 0) {
    return fmt::format("{}, or use --encoding bin --scheme cggi{}, which has no depth limit", fewer,
                       options.plain_modulus != 0 ? " without --plain-modulus" : "");
  }
  if (const std::string words = way_to_words(graph, "--encoding bin --scheme cggi"); !words.empty())
    return fmt::format("{}, or {}, which has no depth limit", fewer, words);
  return fewer + "; words have no depth limit under --scheme cggi, but they wrap at a power of two";
}

}  // namespace

void check_given_modulus(uint64_t given, const RingCapabilities& library) {
  const std::string form = library.modulus_step > 1 ? fmt::format(" of the form {}k + 1", library.modulus_step) : "";
  if (std::bit_width(given) > library.largest_modulus_bits) {
    throw CompileError({},
                       fmt::format("--plain-modulus has {} bits, and this library takes at most {}",
                                   std::bit_width(given), library.largest_modulus_bits),
                       "", Failure::Unsupported);
  }
  if (given != 0 && library.modulus_step != 0 && !(is_prime(given) && (given - 1) % library.modulus_step == 0)) {
    throw CompileError(
        {}, fmt::format("this library needs a plaintext modulus that is a prime{}, and {} is not", form, given),
        fmt::format("the next one is {}", prime_from(given, library.modulus_step)), Failure::Unsupported);
  }
}

void check_given_ring(uint32_t given, const RingCapabilities& library) {
  if (std::has_single_bit(given) && given >= kSmallestRing && given <= library.largest_ring) return;
  throw CompileError(
      {}, fmt::format("the ring degree must be a power of two from {} to {}", kSmallestRing, library.largest_ring), "",
      Failure::Unsupported);
}

void refuse_depth(const Graph& graph, uint32_t needed, Location where, PlanRequest request, const Options& options,
                  const std::string& more) {
  const bool is_real = request.scheme == Scheme::Ckks;
  request.tolerances = {std::ldexp(1.0L, -options.precision)};
  const uint32_t available = available_depth(request);
  std::string message = fmt::format("the program needs depth {}, and depth {} is available at {}-bit security with {}",
                                    needed, available, options.security_bits,
                                    is_real ? fmt::format("{} bits of precision", options.precision)
                                            : fmt::format("plaintext modulus {}", request.plain_modulus));
  if (needed <= available)
    message +=
        is_real ? "; its constants and the sizes of its values use the rest" : "; its constants and sums use the rest";
  throw CompileError(where, message + more, remedy_for_depth(graph, options), Failure::Infeasible);
}

void refuse_lanes(int64_t lanes, uint32_t largest_ring, const Options& options) {
  throw CompileError(
      {},
      fmt::format("{} lanes, with their rotations, do not fit in a row of slots; the longest has {}", lanes,
                  largest_ring / 2),
      options.plain_modulus != 0
          ? "a plaintext modulus gives slots only if it is a prime that is 1 modulo twice the ring degree"
          : "use fewer lanes; a power of two needs no room for rotations",
      Failure::Infeasible);
}

}  // namespace t2
