#include "compiler/ir/array/interpreter.hpp"

#include <array>
#include <cmath>

#include "compiler/support/bounds.hpp"

namespace t2 {
namespace {

/// One element's value on each of several samples, which then share one walk of the terms.
struct Batch {
  static constexpr size_t kSamples = 16;
  std::array<double, kSamples> values{};
  bool is_made = false;

  template <typename ValueAt>
  static Batch of(ValueAt value_at) {
    Batch made{.is_made = true};
    for (size_t i = 0; i < kSamples; ++i) made.values[i] = value_at(i);  // NOLINT(*-constant-array-index)
    return made;
  }
  double operator[](size_t i) const { return values[i]; }  // NOLINT(*-constant-array-index)
  Batch operator+(const Batch& other) const {
    return of([&](size_t i) { return (*this)[i] + other[i]; });
  }
  Batch operator*(const Batch& other) const {
    return of([&](size_t i) { return (*this)[i] * other[i]; });
  }
};

// Integers are computed modulo 2^64, which is exact for results that fit.
template <typename Value>
Value value_of(double weight) {
  if constexpr (std::is_same_v<Value, Bounds>) {
    return {weight, weight};
  } else if constexpr (std::is_same_v<Value, Batch>) {
    return Batch::of([&](size_t) { return weight; });
  } else if constexpr (std::is_same_v<Value, uint64_t>) {
    return static_cast<uint64_t>(static_cast<int64_t>(weight));
  } else {
    return weight;
  }
}

double times(double value, double weight) { return value * weight; }
Bounds times(Bounds value, double weight) { return value * weight; }
Batch times(const Batch& value, double weight) { return value * value_of<Batch>(weight); }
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

template <typename Value>
void apply_function(const ArrayNode& node, std::vector<Value>& elements) {
  const RealFunction& function = node.function.value();
  if constexpr (std::is_same_v<Value, Bounds>) {
    Bounds domain{HUGE_VAL, -HUGE_VAL};
    node.for_each_argument([&](size_t i) { domain = domain.joined(elements[i]); });
    const Bounds image = function.image(domain);
    node.for_each_argument([&](size_t i) { elements[i] = image; });
  } else if constexpr (std::is_same_v<Value, Batch>) {
    node.for_each_argument(
        [&](size_t i) { elements[i] = Batch::of([&](size_t k) { return function(elements[i][k]); }); });
  } else if constexpr (std::is_same_v<Value, double>) {
    node.for_each_argument([&](size_t i) { elements[i] = function(elements[i]); });
  }
}

/// Returns every element of every node. `secret` takes an input's node, its number among the inputs, and a position.
template <typename Value, bool kKeepsAssumptions = false, typename Secret>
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
    if (node.function) apply_function(node, own);
    if constexpr (std::is_same_v<Value, Bounds>) {
      for (Bounds& element : own) element = element.narrowed(node.known);
    } else if constexpr (kKeepsAssumptions) {
      for (double& element : own) element = std::clamp(element, node.known.low, node.known.high);
    }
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

std::vector<std::vector<double>> element_values(const ArrayGraph& graph, const std::vector<Number>& secrets) {
  return evaluate<double>(graph, [&](const ArrayNode& input, size_t, size_t i) {
    return std::get<double>(secrets[input.first_secret + i]);
  });
}

std::vector<std::vector<Bounds>> element_ranges(const ArrayGraph& graph) {
  return evaluate<Bounds>(graph, [](const ArrayNode& input, size_t, size_t) { return Bounds{input.low, input.high}; });
}

std::vector<Number> interpret(const ArrayGraph& graph, const std::vector<Number>& secrets) {
  std::vector<Number> outputs;
  if (graph.domain == Domain::Real) {
    const auto values = element_values(graph, secrets);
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

std::vector<std::vector<double>> probe(const ArrayGraph& graph, const std::function<double(size_t, size_t)>& fraction) {
  return evaluate<double, true>(graph, [&](const ArrayNode& input, size_t number, size_t element) {
    return std::lerp(input.low, input.high, fraction(number, element));
  });
}

std::vector<std::vector<Bounds>> reached_ranges(const ArrayGraph& graph, std::span<const std::vector<double>> samples) {
  std::vector ranges(samples.size(), std::vector<Bounds>(graph.size(), {HUGE_VAL, -HUGE_VAL}));
  for (size_t first = 0; first < samples.size(); first += Batch::kSamples) {
    const size_t count = std::min(Batch::kSamples, samples.size() - first);
    const auto values = evaluate<Batch>(graph, [&](const ArrayNode& input, size_t, size_t element) {
      const auto [secret, part] = input.secret_at(element);
      return Batch::of([&, secret = secret, part = part](size_t i) {
        const double value = samples[first + i % count][secret];
        return input.digit ? static_cast<double>(OneHot::of_code(part).holds(Integer(value))) : value;
      });
    });
    for (ArrayId id = 0; id < graph.size(); ++id) {
      for (const Batch& element : values[id]) {
        for (size_t i = 0; element.is_made && i < count; ++i)
          ranges[first + i][id] = ranges[first + i][id].joined({element[i], element[i]});
      }
    }
  }
  return ranges;
}

std::vector<Bounds> proven_ranges(const ArrayGraph& graph) {
  std::vector<Bounds> ranges;
  for (const std::vector<Bounds>& elements : element_ranges(graph)) {
    Bounds& range = ranges.emplace_back(elements.empty() ? Bounds() : elements[0]);
    for (const Bounds element : elements) range = range.joined(element);
  }
  return ranges;
}

std::vector<double> largest_sizes(const ArrayGraph& graph) {
  std::vector<double> sizes;
  std::ranges::transform(proven_ranges(graph), std::back_inserter(sizes), &Bounds::magnitude);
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
