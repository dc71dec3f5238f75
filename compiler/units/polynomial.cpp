#include "compiler/units/polynomial.hpp"

#include <bit>

#include "compiler/plan/primes.hpp"

namespace t2 {
namespace {

class PatersonStockmeyer {
 public:
  PatersonStockmeyer(Graph& graph, NodeId x, size_t count, Location where)
      : graph_(graph), where_(where), baby_steps_(size_t{1} << ((std::bit_width(count) + 1) / 2)), powers_{{1, x}} {}

  NodeId evaluate(std::span<const uint64_t> coefficients) {
    if (coefficients.size() > baby_steps_) {
      const size_t split = std::bit_floor(coefficients.size() - 1);
      const NodeId low = evaluate(coefficients.first(split));
      const NodeId high = evaluate(coefficients.subspan(split));
      return apply(Op::Add, low, apply(Op::Multiply, high, power(split)));
    }
    NodeId sum = constant(coefficients[0]);
    for (size_t i = 1; i < coefficients.size(); ++i) {
      if (coefficients[i] == 0) continue;
      const NodeId term = power(i);
      sum = apply(Op::Add, sum, apply(Op::Multiply, term, constant(coefficients[i])));
    }
    return sum;
  }

 private:
  NodeId apply(Op op, NodeId a, NodeId b) { return graph_.add(op, {}, {a, b}, where_); }
  NodeId constant(uint64_t value) { return graph_.add_constant(static_cast<int64_t>(value), {}, where_); }

  NodeId power(size_t exponent) {
    if (!powers_.contains(exponent)) {
      const size_t half = std::bit_floor(exponent - 1);
      const NodeId left = power(half);
      const NodeId product = apply(Op::Multiply, left, power(exponent - half));
      powers_[exponent] = product;
    }
    return powers_[exponent];
  }

  Graph& graph_;
  Location where_;
  size_t baby_steps_;
  std::map<size_t, NodeId> powers_;
};

}  // namespace

std::vector<uint64_t> interpolate(int64_t first, std::vector<uint64_t> values, uint64_t prime) {
  // Newton's form: at evenly spaced points the k-th coefficient is the k-th forward difference over k!.
  const size_t count = values.size();
  for (size_t k = 1; k < count; ++k) {
    for (size_t i = count - 1; i >= k; --i) {
      values[i] += values[i] < values[i - 1] ? prime - values[i - 1] : -values[i - 1];
    }
  }
  uint64_t factorial = 1;
  for (size_t k = 1; k < count; ++k) {
    factorial = multiply_mod(factorial, k, prime);
    values[k] = multiply_mod(values[k], inverse_mod(factorial, prime), prime);
  }
  // Horner's rule, in place, multiplies it out.
  for (size_t k = count - 1; k-- > 0;) {
    const uint64_t root = to_residue(-first - static_cast<int64_t>(k), prime);
    for (size_t i = k; i + 1 < count; ++i) values[i] = (values[i] + multiply_mod(values[i + 1], root, prime)) % prime;
  }
  return values;
}

NodeId evaluate_polynomial(Graph& graph, const std::vector<uint64_t>& coefficients, NodeId x, Location where) {
  return PatersonStockmeyer(graph, x, coefficients.size(), where).evaluate(coefficients);
}

}  // namespace t2
