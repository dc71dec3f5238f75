#include <algorithm>

#include "compiler/curves/curve.hpp"

namespace t2 {
namespace {

/// Gains take a table of every pair of steps, so a longer curve is cut, and its rest is a curve of its own.
constexpr size_t kLongestCurve = 2000;

/// A lone square, with any sums of one term around it, is already exact in intervals.
bool is_worth_bounding(const Curve& curve) {
  const auto joins = [](const CurveStep& step) {
    return step.terms.size() > 1 && step.terms.front().step != step.terms.back().step;
  };
  const auto products = std::ranges::count_if(curve, &CurveStep::is_product);
  return products > 1 || (products == 1 && std::ranges::any_of(curve, joins));
}

}  // namespace

void CurveFinder::add(uint32_t node, CurveStep step) {
  std::optional<uint32_t> variable;
  for (CurveStep::Term& term : step.terms) {
    const auto known = places_.find(term.step);
    const Place place = known != places_.end() ? known->second : Place{term.step, 0};
    if (variable.value_or(place.variable) != place.variable) return;
    variable = place.variable;
    term.step = place.step;
  }
  if (!variable) return;
  FoundCurve& curve = by_variable_[*variable];
  if (curve.nodes.empty()) curve = {{*variable}, {{}}};
  if (curve.nodes.size() == kLongestCurve) return;
  places_[node] = {*variable, static_cast<uint32_t>(curve.nodes.size())};
  curve.nodes.push_back(node);
  curve.steps.push_back(std::move(step));
}

std::vector<FoundCurve> CurveFinder::take() {
  std::vector<FoundCurve> curves;
  for (auto& [variable, curve] : by_variable_) {
    if (is_worth_bounding(curve.steps)) curves.push_back(std::move(curve));
  }
  std::ranges::sort(curves, {}, [](const FoundCurve& curve) { return curve.nodes[0]; });
  return curves;
}

}  // namespace t2
