#include "compiler/frontend/vectorise/array_builder.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/ir/array/interpreter.hpp"

namespace t2::vectorising {
namespace {

/// A program that passes these works on single values more than on arrays, which suits the unroller better.
constexpr size_t kMostNodes = 400;
constexpr size_t kMostTerms = 200'000;
constexpr size_t kMostElements = size_t{1} << 26U;

bool is_within(const Loops& part, const Loops& whole) { return std::ranges::includes(whole, part); }

bool is_plain_read(const ArrayTerm& term) {
  return term.reads.size() == 1 && term.guards.empty() && term.weights.empty();
}

/// Numbers a term's loops from 0, so that equal terms compare equal wherever they were written.
void renumber_loops(ArrayTerm& term) {
  std::erase_if(term.loops, [](Loop loop) { return loop.length == 1; });
  ArrayTerm::for_each_part(term, [&](Varying& part) {
    for (auto& [loop, stride] : part.at.strides)
      loop.id = static_cast<uint32_t>(std::ranges::lower_bound(term.loops, loop) - term.loops.begin());
  });
  for (uint32_t id = 0; id < term.loops.size(); ++id) term.loops[id].id = id;
}

void extend(std::vector<Varying>& list, const std::vector<Varying>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace

Loops loops_of(const Formula& formula) {
  Loops loops;
  for (const ArrayTerm& term : formula)
    ArrayTerm::for_each_part(term,
                             [&](const Varying& part) { loops = united(loops, without(part.loops(), term.loops)); });
  return loops;
}

void append(Formula& formula, Formula more, Location where) {
  if (formula.size() + more.size() > kMostTerms) throw Obstacle(where, "this runs one element at a time");
  std::ranges::move(more, std::back_inserter(formula));
}

Formula guarded(Formula formula, const Varying& condition) {
  if (never(condition)) return {};
  for (ArrayTerm& term : formula) {
    if (!always(condition) && std::ranges::count(term.guards, condition) == 0) term.guards.push_back(condition);
  }
  return formula;
}

Formula on_turn(Formula formula, Loop loop, size_t turn) {
  for (ArrayTerm& term : formula) {
    ArrayTerm::for_each_part(term, [&](Varying& part) { part = part.on_turn(loop, turn); });
    std::erase_if(term.guards, always);
  }
  std::erase_if(formula, [](const ArrayTerm& term) { return std::ranges::any_of(term.guards, never); });
  return formula;
}

ArrayId ArrayBuilder::add(ArrayNode node) {
  std::ranges::for_each(node.terms, renumber_loops);
  const auto known = std::ranges::find_if(graph_.nodes, [&](const ArrayNode& other) {
    return other.kind == node.kind && other.kind != ArrayNode::Kind::Input && other.size == node.size &&
           other.known == node.known && other.function == node.function && other.terms == node.terms;
  });
  if (known != graph_.nodes.end()) return static_cast<ArrayId>(known - graph_.nodes.begin());
  if (graph_.size() == kMostNodes) throw Obstacle(node.where, "each turn of a long loop needs the turn before it");
  elements_ += node.size;
  if (elements_ > kMostElements) throw TooLarge();
  graph_.nodes.push_back(std::move(node));
  return graph_.size() - 1;
}

Formula ArrayBuilder::times(Formula formula, const Varying& factor, Location where) {
  // Under a factor with loops of its own, the formula's work would be repeated on each of their turns.
  const auto work = [](const ArrayTerm& term) { return term.reads.size() * (term.loops.empty() ? 1 : 2); };
  size_t total = 0;
  for (const ArrayTerm& term : formula) total += work(term);
  if (total > 1 && !is_within(factor.loops(), loops_of(formula))) formula = {as_factor(std::move(formula), where)};
  for (ArrayTerm& term : formula) {
    if (factor.is_constant()) {
      term.scale *= factor.number(factor.at.constant);
      if (!std::isfinite(term.scale)) throw Obstacle(where, "the result is too large for a double");
    } else {
      term.weights.push_back(factor);
    }
  }
  std::erase_if(formula, [](const ArrayTerm& term) { return term.scale == 0; });
  return formula;
}

Formula ArrayBuilder::times(Formula a, Formula b, Location where) {
  if (a.empty() || b.empty()) return {};
  const auto is_public = [](const Formula& formula) {
    return formula.size() == 1 && formula[0].reads.empty() && formula[0].loops.empty();
  };
  if (is_public(a)) std::swap(a, b);
  const ArrayTerm factor = as_factor(std::move(b), where);
  if (!factor.reads.empty()) {
    a = {as_factor(std::move(a), where)};
    a[0].reads.push_back(factor.reads[0]);
    extend(a[0].weights, factor.weights);
  } else {
    for (const Varying& weight : factor.weights) a = times(std::move(a), weight, where);
  }
  for (const Varying& guard : factor.guards) a = guarded(std::move(a), guard);
  return times(std::move(a), Varying::of_real(factor.scale), where);
}

ArrayTerm ArrayBuilder::as_factor(Formula formula, Location where) {
  if (formula.size() == 1 && formula[0].loops.empty() && formula[0].reads.size() < 2) return std::move(formula[0]);
  const Loops loops = loops_of(formula);
  const auto [node, scale] = close(std::move(formula), loops, where);
  return {.scale = scale, .reads = {{node, {Affine::turn_of(loops)}}}};
}

void ArrayBuilder::split_product(ArrayTerm& term, Location where) {
  // The product can be summed over any loop on which no weight depends.
  Loops inner = term.summed();
  for (const Varying& weight : term.weights) inner = without(inner, weight.loops());
  const auto is_inner = [&](const Varying& guard) { return without(guard.loops(), inner) != guard.loops(); };

  ArrayTerm product{.loops = united(inner, united(term.reads[0].position.loops(), term.reads[1].position.loops()))};
  for (const Varying& guard : term.guards) {
    if (is_inner(guard)) product.loops = united(product.loops, guard.loops());
  }
  std::ranges::copy_if(term.guards, std::back_inserter(product.guards),
                       [&](const Varying& guard) { return is_within(guard.loops(), product.loops); });
  const Loops kept = without(product.loops, inner);
  const Varying position{Affine::turn_of(kept)};
  product.result = position;
  product.reads = term.reads;

  std::erase_if(term.guards, is_inner);
  term.loops = without(term.loops, inner);
  term.reads = {{add({ArrayNode::Kind::Product, table_size(kept), {std::move(product)}, where}), position}};
}

ScaledNode ArrayBuilder::close(std::vector<ArrayTerm> terms, size_t size, Location where) {
  for (ArrayTerm& term : terms) {
    if (term.reads.size() == 2) split_product(term, where);
  }
  if (terms.size() == 1 && is_plain_read(terms[0]) && graph_[terms[0].reads[0].node].size == size &&
      terms[0].copies_in_place(size))
    return {terms[0].reads[0].node, terms[0].scale};

  double scale = terms.empty() ? 1 : std::abs(terms[0].scale);
  for (const ArrayTerm& term : terms) {
    if (term.reads.empty() || !term.weights.empty() || std::abs(term.scale) != scale) scale = 1;
  }
  for (ArrayTerm& term : terms) term.scale /= scale;
  return {add({ArrayNode::Kind::Linear, size, std::move(terms), where}), scale};
}

ScaledNode ArrayBuilder::close(Formula formula, const Loops& loops, Location where) {
  for (ArrayTerm& term : formula) {
    term.loops = united(term.loops, loops);
    term.result = {Affine::turn_of(loops)};
  }
  return close(std::move(formula), table_size(loops), where);
}

ArrayNode ArrayBuilder::node_of(Formula formula, const Loops& loops, Bounds known, Location where) {
  for (ArrayTerm& term : formula) {
    term.loops = united(term.loops, loops);
    term.result = {Affine::turn_of(loops)};
    if (term.reads.size() == 2) split_product(term, where);
  }
  return {.size = table_size(loops), .terms = std::move(formula), .where = where, .known = known};
}

Formula ArrayBuilder::assumed(Formula formula, Bounds range, Location where) {
  if (formula.empty()) return {};
  const Loops loops = loops_of(formula);
  ArrayNode node = node_of(std::move(formula), loops, range, where);
  node.is_assumed = true;
  return {{.reads = {{add(std::move(node)), {Affine::turn_of(loops)}}}}};
}

Formula ArrayBuilder::bounded(Formula formula, Bounds range, Location where, bool is_extreme) {
  if (formula.empty()) return {};
  const Loops loops = loops_of(formula);
  ArrayNode node = node_of(std::move(formula), loops, range, where);
  node.is_extreme = is_extreme;
  return {{.reads = {{add(std::move(node)), {Affine::turn_of(loops)}}}}};
}

Formula ArrayBuilder::applied(const RealFunction& function, Formula argument, const Varying& condition, Bounds known,
                              Location where) {
  // A term of zero makes each element present, since the function of zero need not be zero.
  argument.push_back({.scale = 0});
  argument = guarded(std::move(argument), condition);
  const Loops loops = loops_of(argument);
  const auto read = [&](ArrayNode node) {
    return guarded({{.reads = {{add(std::move(node)), {Affine::turn_of(loops)}}}}}, condition);
  };
  ArrayNode node =
      node_of(read(node_of(std::move(argument), loops, known, where)), loops, {-HUGE_VAL, HUGE_VAL}, where);
  if (node.terms.empty()) return {};
  node.function = function;
  return read(std::move(node));
}

std::optional<Formula> ArrayBuilder::inverse_of_root(Formula formula) {
  if (formula.size() != 1 || !formula[0].loops.empty() || !is_plain_read(formula[0])) return std::nullopt;
  ArrayNode node = graph_[formula[0].reads[0].node];
  if (node.function != RealFunction{RealFunction::Kind::Sqrt}) return std::nullopt;
  node.function = {RealFunction::Kind::Power, -0.5};
  formula[0].reads[0].node = add(std::move(node));
  formula[0].scale = 1 / formula[0].scale;
  return formula;
}

Bounds ArrayBuilder::range_of(const std::vector<Formula>& formulas, Location where) {
  std::vector<ArrayId> nodes;
  nodes.reserve(formulas.size());
  for (const Formula& formula : formulas)
    nodes.push_back(add(node_of(formula, loops_of(formula), {-HUGE_VAL, HUGE_VAL}, where)));
  const std::vector<Bounds> ranges = proven_ranges(graph_);
  Bounds range{HUGE_VAL, -HUGE_VAL};
  for (const ArrayId node : nodes) range = range.joined(ranges[node]);
  return range;
}

Read ArrayBuilder::settle(Formula formula, Location where) {
  if (formula.size() != 1 || !formula[0].loops.empty() || !is_plain_read(formula[0])) {
    const Loops loops = loops_of(formula);
    const auto [node, scale] = close(std::move(formula), loops, where);
    formula = {{.scale = scale, .reads = {{node, {Affine::turn_of(loops)}}}}};
  }
  Read read = formula[0].reads[0];
  if (formula[0].scale == 1) return read;
  // The whole node is scaled, so that prints of its other elements share the result.
  const Loop all = new_loop(graph_[read.node].size);
  const Varying each{Affine::counter_of(all)};
  ArrayTerm scaled{.loops = {all}, .result = each, .scale = formula[0].scale, .reads = {{read.node, each}}};
  read.node = add({ArrayNode::Kind::Linear, all.length, {std::move(scaled)}, where, graph_[read.node].name});
  return read;
}

}  // namespace t2::vectorising
