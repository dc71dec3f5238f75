#include "compiler/plan/text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compiler/ir/circuit/text.hpp"

namespace t2 {

std::string text_of(const Plan& plan, const Source& source) {
  const Parameters& parameters = plan.parameters;
  if (parameters.scheme == Scheme::Cggi)
    return fmt::format("parameter set {}\n{}", parameters.published.parameter_set, text_of(plan.circuit, source));
  const auto bits = [](long double size) { return static_cast<double>(std::log2(size)); };
  const auto remark = [&](WireId wire) {
    const Operation& operation = plan.circuit.operations[wire];
    std::string text;
    if (operation.primitive == Primitive::Barrier) return text;
    if (!parameters.primes.empty()) text += fmt::format(", level {}", operation.level);
    if (parameters.scheme == Scheme::Ckks) {
      text += fmt::format(", scale 2^{:.1f}", bits(operation.scale));
    } else if (operation.scale != 1) {
      text += fmt::format(", scale {}", static_cast<uint64_t>(operation.scale));
    }
    return plan.noise.empty() ? text : fmt::format("{}, noise 2^{:.1f}", text, bits(plan.noise[wire]));
  };
  const std::string primes = parameters.primes.empty() ? fmt::format("{} bits of primes", parameters.modulus_bits)
                                                       : fmt::format("primes {}", fmt::join(parameters.primes, " "));
  return fmt::format("ring {}, {}\n{}", parameters.ring_degree, primes, text_of(plan.circuit, source, remark));
}

}  // namespace t2
