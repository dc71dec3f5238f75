#include "compiler/ir/array/interpreter.hpp"

#include <cmath>

#include "compiler/ir/array/bounds.hpp"
#include "compiler/support/probes.hpp"

namespace t2 {
namespace {

// Integers are computed modulo 2^64, which is exact for results that fit.
template <typename Value>
Value value_of(double weight) {
  if constexpr (std::is_same_v<Value, Bounds>) {
    return {weight, weight};
  } else if constexpr (std::is_same_v<Value, uint64_t>) {
    return static_cast<uint64_t>(static_cast<int64_t>(weight));
  } else {
    return weight;
  }
}

double times(double value, double weight) { return value * weight; }
Bounds times(Bounds value, double weight) { return value * weight; }
uint64_t times(uint64_t value, double weight) { return value * value_of<uint64_t>(weight); }

template <typename Value>
Value product_of(const Value& a, const Value& b) {
  if constexpr (std::is_same_v<Value, Bounds>) {
    if (&a == &b) return a.squared();
  }
  return a * b;
}

template <typename Value>
Value joined(const Value& sum, const Value& product, bool picks_one) {
  if constexpr (std::is_same_v<Value, Bounds>) {
    if (picks_one) return {std::min(sum.low, product.low), std::max(sum.high, product.high)};
  }
  return sum + product;
}

template <typename Value>
void add_term(const ArrayTerm& term, bool picks_one, const std::vector<std::vector<Value>>& earlier,
              std::vector<Value>& sums) {
  TermWalk walk(term);
  const auto add_each = [&](auto product) {
    for (size_t site = 0; site < walk.sites(); ++site) {
      walk.seek(site);
      if (walk.result() >= sums.size()) continue;
      Value sum = sums[walk.result()];
      walk.for_each_tap([&](size_t tap) { sum = joined(sum, product(tap), picks_one); });
      sums[walk.result()] = sum;
    }
  };
  if (term.reads.empty()) {
    add_each([&](size_t tap) { return value_of<Value>(walk.weight(tap)); });
    return;
  }
  const std::vector<Value>& first = earlier[term.reads.front().node];
  const std::vector<Value>& last = earlier[term.reads.back().node];
  if (term.reads.size() == 1) {
    add_each([&](size_t tap) { return times(first[walk.position(0, tap)], walk.weight(tap)); });
  } else {
    add_each([&](size_t tap) { return product_of(first[walk.position(0, tap)], last[walk.position(1, tap)]); });
  }
}

/// Returns every element of every node. `secret` takes an input's node, its number among the inputs, and a position.
template <typename Value, typename Secret>
std::vector<std::vector<Value>> evaluate(const ArrayGraph& graph, Secret secret) {
  std::vector<std::vector<Value>> values;
  size_t inputs = 0;
  for (const ArrayNode& node : graph.nodes) {
    std::vector<Value> own(node.size);
    if (node.kind == ArrayNode::Kind::Input) {
      for (size_t i = 0; i < own.size(); ++i) own[i] = secret(node, inputs, i);
      ++inputs;
    }
    for (const ArrayTerm& term : node.terms) add_term(term, node.picks_one, values, own);
    values.push_back(std::move(own));
  }
  return values;
}

/// Returns the largest sum, over one element's products, of the size of the weight times the term's own factor.
template <typename FactorOf>
double heaviest_sum(const ArrayNode& node, FactorOf factor_of) {
  std::vector<double> sums(node.size);
  for (const ArrayTerm& term : node.terms) {
    const double factor = factor_of(term);
    if (factor == 0) continue;
    TermWalk walk(term);
    walk.for_each_product([&](size_t tap) { sums[walk.result()] += std::abs(walk.weight(tap)) * factor; });
  }
  return std::ranges::max(sums);
}

}  // namespace

std::vector<Number> interpret(const ArrayGraph& graph, const std::vector<Number>& secrets) {
  std::vector<Number> outputs;
  if (graph.domain == Domain::Real) {
    const auto values = evaluate<double>(graph, [&](const ArrayNode& input, size_t, size_t i) {
      return std::get<double>(secrets[input.first_secret + i]);
    });
    for (const auto [node, position] : graph.outputs) outputs.emplace_back(values[node][position]);
    return outputs;
  }
  const auto values = evaluate<uint64_t>(graph, [&](const ArrayNode& input, size_t, size_t i) {
    const auto [secret, part] = input.secret_at(i);
    const Integer& value = integer_of(secrets[secret]);
    return static_cast<uint64_t>(input.digit ? (OneHot::of_code(part).holds(value) ? 1 : 0) : value.get_si());
  });
  for (const auto [node, position] : graph.outputs)
    outputs.emplace_back(Integer(static_cast<int64_t>(values[node][position])));
  return outputs;
}

std::vector<long double> attained_sizes(const ArrayGraph& graph) {
  std::vector<long double> sizes(graph.outputs.size());
  for_each_probe([&](auto fraction) {
    const auto values = evaluate<double>(graph, [&](const ArrayNode& input, size_t number, size_t) {
      return std::lerp(input.low, input.high, fraction(number));
    });
    for (size_t i = 0; i < sizes.size(); ++i)
      sizes[i] = std::max<long double>(sizes[i], std::abs(values[graph.outputs[i].node][graph.outputs[i].position]));
  });
  return sizes;
}

std::vector<double> largest_sizes(const ArrayGraph& graph) {
  std::vector<double> sizes;
  const auto range = [](const ArrayNode& input, size_t, size_t) { return Bounds{input.low, input.high}; };
  for (const std::vector<Bounds>& elements : evaluate<Bounds>(graph, range)) {
    double& largest = sizes.emplace_back(0);
    for (const Bounds element : elements) largest = std::max(largest, element.magnitude());
  }
  return sizes;
}

double error_growth(const ArrayGraph& graph) {
  const std::vector<double> sizes = largest_sizes(graph);
  std::vector<double> errors;
  for (const ArrayNode& node : graph.nodes) {
    double inherited = 0;
    if (node.kind == ArrayNode::Kind::Linear) {
      inherited = heaviest_sum(
          node, [&](const ArrayTerm& term) { return term.reads.empty() ? 0 : errors[term.reads[0].node]; });
    } else if (node.kind == ArrayNode::Kind::Product) {
      const ArrayId a = node.terms[0].reads[0].node;
      const ArrayId b = node.terms[0].reads[1].node;
      inherited = heaviest_sum(node, [&](const ArrayTerm&) { return errors[a] * sizes[b] + errors[b] * sizes[a]; });
    }
    errors.push_back(inherited + (std::ranges::any_of(node.terms, &ArrayTerm::takes_a_level) ? 1 : 0));
  }
  double growth = 0;
  for (const ArrayOutput output : graph.outputs) growth = std::max(growth, errors[output.node]);
  return growth;
}

bool has_exact_weights(const ArrayGraph& graph) {
  return std::ranges::all_of(graph.nodes, [](const ArrayNode& node) {
    return node.kind != ArrayNode::Kind::Linear || heaviest_sum(node, [](const ArrayTerm&) { return 1.0; }) < 0x1p53;
  });
}

}  // namespace t2
