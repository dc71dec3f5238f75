#include "compiler/curves/series.hpp"

#include <bit>
#include <tuple>
#include <utility>

namespace t2 {

size_t Series::degree() const {
  size_t length = coefficients.size();
  while (length > 1 && coefficients[length - 1] == 0) --length;
  return std::max<size_t>(length, 1) - 1;
}

void Series::add(const Series& other, long double weight) {
  coefficients.resize(std::max(coefficients.size(), other.coefficients.size()));
  for (size_t i = 0; i < other.coefficients.size(); ++i) coefficients[i] += weight * other.coefficients[i];
}

Series Series::operator*(const Series& other) const {
  Series result{basis, std::vector<long double>(coefficients.size() + other.coefficients.size() - 1)};
  for (size_t i = 0; i < coefficients.size(); ++i) {
    for (size_t j = 0; j < other.coefficients.size(); ++j) {
      // 2 T(i) T(j) = T(i + j) + T(|i - j|)
      const long double half = coefficients[i] * other.coefficients[j] / 2;
      result.coefficients[i + j] += half;
      result.coefficients[basis == Basis::Powers ? i + j : std::max(i, j) - std::min(i, j)] += half;
    }
  }
  return result;
}

uint32_t levels_after(const CurveStep& step, const std::vector<uint32_t>& earlier) {
  uint32_t levels = 0;
  for (const auto [operand, weight] : step.terms)
    levels = std::max(levels, earlier[operand] + (step.is_product || weight != std::floor(weight) ? 1 : 0));
  return levels;
}

uint32_t CurveBuilder::add(CurveStep step) {
  if (step.terms.size() == 1 && step.terms[0].weight == 1 && step.offset == 0) return step.terms[0].step;
  std::ranges::sort(step.terms);
  const auto [known, is_new] = known_.try_emplace(step, curve_.size());
  if (is_new) {
    levels_.push_back(levels_after(step, levels_));
    curve_.push_back(std::move(step));
  }
  return known->second;
}

uint32_t CurveBuilder::element(Basis basis, size_t index, uint32_t variable) {
  if (index == 1) return variable;
  const uint32_t lower = element(basis, index / 2, variable);
  const uint32_t upper = index % 2 == 0 ? lower : element(basis, index / 2 + 1, variable);
  const uint32_t product = add(CurveStep::product(lower, upper));
  if (basis == Basis::Powers) return product;
  return add(index % 2 == 0 ? CurveStep{{{product, 2}}, -1} : CurveStep{{{product, 2}, {variable, -1}}});
}

CurveStep CurveBuilder::as_sum(const Series& series, uint32_t variable, size_t babies, int levels) {
  const size_t degree = series.degree();
  const std::vector<long double>& all = series.coefficients;
  if (degree <= 1 || (degree < babies && std::cmp_less(std::bit_width(degree - 1), levels))) {
    CurveStep sum{.offset = static_cast<double>(all[0])};
    for (size_t i = 1; i <= degree; ++i) {
      if (all[i] != 0) sum.terms.push_back({element(series.basis, i, variable), static_cast<double>(all[i])});
    }
    return sum;
  }
  // The series is quotient * element(giant) + rest.
  const size_t giant = std::bit_floor(degree);
  const auto split = all.begin() + static_cast<ptrdiff_t>(giant);
  Series quotient{series.basis, {split, all.end()}};
  Series rest{series.basis, {all.begin(), split}};
  for (size_t i = 1; series.basis == Basis::Chebyshev && giant + i <= degree; ++i) {
    rest.coefficients[giant - i] -= quotient.coefficients[i];
    quotient.coefficients[i] *= 2;
  }
  const uint32_t factor = element(series.basis, giant, variable);
  const CurveStep upper = as_sum(quotient, variable, babies, levels - 1);
  CurveStep sum = as_sum(rest, variable, babies, levels);
  sum.terms.push_back(upper.terms.empty() ? CurveStep::Term{factor, upper.offset}
                                          : CurveStep::Term{add(CurveStep::product(add(upper), factor))});
  return sum;
}

uint32_t CurveBuilder::evaluate(const Series& series, uint32_t variable) {
  const auto levels = static_cast<int>(std::bit_width(series.degree()));
  const auto with_babies = [&](int doublings) {
    CurveBuilder trial = *this;
    const uint32_t result =
        trial.add(trial.as_sum(series, variable, size_t{1} << static_cast<unsigned>(doublings), levels));
    return std::tuple(std::ranges::count_if(trial.curve_, &CurveStep::is_product), result, trial);
  };
  auto fewer = with_babies(levels / 2);
  auto more = with_babies(levels / 2 + 1);
  auto& [products, result, builder] = std::get<0>(more) < std::get<0>(fewer) ? more : fewer;
  *this = std::move(builder);
  return result;
}

}  // namespace t2
