#include "compiler/units/modular/comparisons.hpp"

#include <fmt/core.h>

#include <cmath>

#include "compiler/ir/word/ranges.hpp"
#include "compiler/support/primes.hpp"
#include "compiler/units/modular/exactness.hpp"

namespace t2 {

bool is_comparison(Op op) {
  return op == Op::Equal || op == Op::Less || op == Op::Min || op == Op::Max || op == Op::Abs;
}

bool has_comparisons(const Graph& graph) { return std::ranges::any_of(graph.nodes, is_comparison, &Node::op); }

Interval compared_difference(const Node& node, const std::vector<Interval>& ranges) {
  return node.op == Op::Abs ? ranges[node.args[0]] : ranges[node.args[0]] - ranges[node.args[1]];
}

Residues::Residues(Interval range, uint64_t modulus)
    : count(static_cast<uint64_t>(std::min<long double>(range.high - range.low + 1, modulus))) {
  first = count == modulus ? -static_cast<int64_t>(modulus / 2)
                           : static_cast<int64_t>(std::fmod(range.low, static_cast<long double>(modulus)));
}

void check_comparable(const Graph& graph, const Node& node, Residues differences, uint64_t modulus) {
  if (!is_prime(modulus)) {
    throw CompileError(node.where, fmt::format("comparing needs a prime plaintext modulus, and {} is not one", modulus),
                       fmt::format("the next one is {}", prime_from(modulus, 1)), Failure::Unsupported);
  }
  if (node.op != Op::Equal && differences.count > kMostDifferences) {
    const std::string words = way_to_words(graph, "--encoding bin --scheme cggi");
    throw CompileError(
        node.where,
        fmt::format("this comparison has {} possible differences, but the int encoding can order at most {}",
                    differences.count, kMostDifferences),
        "narrow the inputs' ranges" + (words.empty() ? "" : ", or " + words), Failure::Infeasible);
  }
}

}  // namespace t2
