#include "compiler/units/modular/polynomial.hpp"

#include <bit>
#include <optional>
#include <set>

#include "compiler/support/primes.hpp"

namespace t2 {
namespace {

/// Estimates how many products the polynomial takes with this many baby steps.
size_t products(const std::vector<uint64_t>& coefficients, size_t baby_steps) {
  std::set<size_t> babies;
  std::set<size_t> giants;
  for (size_t i = 0; i < coefficients.size(); ++i) {
    if (coefficients[i] == 0) continue;
    if (!std::has_single_bit(i % baby_steps)) babies.insert(i % baby_steps);
    giants.insert(i / baby_steps);
  }
  return babies.size() + giants.size();
}

size_t best_baby_steps(const std::vector<uint64_t>& coefficients) {
  size_t best = 2;
  for (size_t steps = 4; steps < 2 * coefficients.size(); steps *= 2) {
    if (products(coefficients, steps) < products(coefficients, best)) best = steps;
  }
  return best;
}

/// Returns the depth and the number of products. Depth comes first, since it sets the cost of every product.
std::pair<size_t, size_t> cost(const Polynomial& polynomial) {
  const std::vector<uint64_t>& coefficients = polynomial.coefficients;
  return {std::bit_width(std::max<size_t>(coefficients.size(), 2) - 2),
          products(coefficients, best_baby_steps(coefficients))};
}

class PatersonStockmeyer {
 public:
  PatersonStockmeyer(Graph& graph, NodeId x, size_t baby_steps, Location where)
      : graph_(graph), where_(where), baby_steps_(baby_steps), powers_{{1, x}} {}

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

/// Returns the polynomial through `values`, with its centre at first + half_steps / 2.
Polynomial through(int64_t first, std::vector<uint64_t> values, int64_t half_steps, uint64_t prime) {
  // In Newton's interpolation at evenly spaced points, the k-th coefficient is the k-th forward difference over k!.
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
  // Horner's rule multiplies Newton's polynomial out, in place.
  const uint64_t offset = (to_residue(half_steps / 2, prime) + half_steps % 2 * (prime + 1) / 2) % prime;
  for (size_t k = count - 1; k-- > 0;) {
    const uint64_t root = (offset + to_residue(-static_cast<int64_t>(k), prime)) % prime;
    for (size_t i = k; i + 1 < count; ++i) values[i] = (values[i] + multiply_mod(values[i + 1], root, prime)) % prime;
  }
  while (values.size() > 1 && values.back() == 0) values.pop_back();
  return {(to_residue(first, prime) + offset) % prime, std::move(values)};
}

/// Extends the values until the point `mirror` / 2 is their middle. Returns nothing unless f(x) + sign f(mirror - x) is
/// a straight line.
std::optional<std::vector<uint64_t>> continued(const std::vector<uint64_t>& values, int64_t mirror, int sign,
                                               uint64_t prime) {
  const int64_t last = std::ssize(values) - 1;
  const auto at = [&](int64_t x) { return static_cast<int64_t>(values[static_cast<size_t>(x)]); };
  const auto pair = [&](int64_t x) { return to_residue(at(x) + sign * at(mirror - x), prime); };
  const int64_t start = std::max<int64_t>(mirror - last, 0);
  const uint64_t slope = (pair(start + 1) + prime - pair(start)) % prime;
  const auto line = [&](int64_t x) {
    return (pair(start) + multiply_mod(slope, to_residue(x - start, prime), prime)) % prime;
  };

  std::vector<uint64_t> result;
  for (int64_t x = std::min<int64_t>(mirror - last, 0); x <= std::max(last, mirror); ++x) {
    const bool is_given = x >= 0 && x <= last;
    if (x >= start && x <= mirror - start && pair(x) != line(x)) return std::nullopt;
    result.push_back(to_residue(is_given ? at(x) : static_cast<int64_t>(line(x)) - sign * at(mirror - x), prime));
  }
  return result.size() <= prime ? std::optional(result) : std::nullopt;
}

}  // namespace

Polynomial interpolate(int64_t first, const std::vector<uint64_t>& values, uint64_t prime) {
  const int64_t last = std::ssize(values) - 1;
  // The first try is centred on zero, so that polynomials of one value share their powers.
  Polynomial best = through(first, values, static_cast<int64_t>(2 * to_residue(-first, prime)), prime);
  for (int64_t mirror = last - 2; mirror <= last + 2 && last > 3; ++mirror) {
    for (const int sign : {1, -1}) {
      const std::optional<std::vector<uint64_t>> wider = continued(values, mirror, sign, prime);
      if (!wider) continue;
      Polynomial candidate =
          through(first + std::min<int64_t>(mirror - last, 0), *wider, std::ssize(*wider) - 1, prime);
      if (cost(candidate) < cost(best)) best = std::move(candidate);
    }
  }
  return best;
}

NodeId evaluate_polynomial(Graph& graph, const Polynomial& polynomial, NodeId x, Location where) {
  const NodeId centre = graph.add_constant(static_cast<int64_t>(polynomial.centre), {}, where);
  return PatersonStockmeyer(graph, graph.add(Op::Subtract, {}, {x, centre}, where),
                            best_baby_steps(polynomial.coefficients), where)
      .evaluate(polynomial.coefficients);
}

NodeId fermat_is_zero(Graph& graph, NodeId x, Location where) {
  NodeId power = kNoNode;
  for (uint64_t exponent = graph.modulus - 1; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) power = power == kNoNode ? x : graph.add(Op::Multiply, {}, {power, x}, where);
    if (exponent > 1) x = graph.add(Op::Multiply, {}, {x, x}, where);
  }
  return graph.add(Op::Subtract, {}, {graph.add_constant(1, {}, where), power}, where);
}

}  // namespace t2
