#include "compiler/curves/afresh.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "compiler/curves/series.hpp"

namespace t2 {
namespace {

constexpr size_t kHighestDegree = 255;
/// Powers need no level to map their variable onto -1..1, but their terms cancel, which magnifies errors. They are
/// used while their terms together are at most this many times the size of the polynomial.
constexpr long double kMostCancelling = 64;

/// The steps by which one step is a polynomial in an earlier one, its base.
struct Piece {
  uint32_t base = 0;
  /// The steps after the base, in order.
  std::vector<uint32_t> steps;
  size_t degree = 0;
  uint32_t levels = 0;
  /// The products that nothing outside the piece needs.
  size_t own_products = 0;
};

class Reviser {
 public:
  Reviser(const Curve& curve, const std::vector<bool>& is_read, Bounds domain, Aim aim)
      : curve_(curve),
        is_read_(is_read),
        domain_(domain),
        aim_(aim),
        dominators_(curve.size()),
        uses_(curve.size()),
        renamed_(curve.size()) {
    renamed_[0] = 0;
    for (uint32_t i = 1; i < curve.size(); ++i) {
      uint32_t& common = dominators_[i] = curve[i].terms[0].step;
      for (auto [operand, weight] : curve[i].terms) {
        ++uses_[operand];
        while (operand != common) {
          uint32_t& later = operand > common ? operand : common;
          later = dominators_[later];
        }
      }
    }
  }

  std::optional<FreshCurve> run() {
    for (uint32_t i = 1; i < curve_.size(); ++i) {
      if (is_read_[i]) build(i);
    }
    if (!has_gained_) return std::nullopt;
    return FreshCurve{builder_.curve(), std::move(renamed_)};
  }

 private:
  uint32_t build(uint32_t step) {
    if (const std::optional<uint32_t> known = renamed_[step]) return *known;
    std::optional<uint32_t> made = afresh(step);
    if (!made) {
      CurveStep copy = curve_[step];
      for (CurveStep::Term& term : copy.terms) term.step = build(term.step);
      made = builder_.add(std::move(copy));
    }
    renamed_[step] = made;
    return *made;
  }

  Piece piece_of(uint32_t last, uint32_t base) const {
    std::vector<uint32_t> inner_uses(last + 1);
    std::vector<bool> is_shared(last + 1);
    Piece piece{base};
    for (uint32_t i = last; i > base; --i) {
      if (i != last && inner_uses[i] == 0) continue;
      is_shared[i] = i != last && (is_shared[i] || is_read_[i] || inner_uses[i] < uses_[i]);
      piece.steps.push_back(i);
      if (curve_[i].is_product && !is_shared[i]) ++piece.own_products;
      for (const CurveStep::Term& term : curve_[i].terms) {
        ++inner_uses[term.step];
        is_shared[term.step] = is_shared[term.step] || is_shared[i];
      }
    }
    std::ranges::reverse(piece.steps);
    std::vector<size_t> degrees(last + 1, 1);
    std::vector<uint32_t> levels(last + 1);
    for (const uint32_t i : piece.steps) {
      size_t degree = 0;
      for (const CurveStep::Term& term : curve_[i].terms)
        degree = curve_[i].is_product ? degree + degrees[term.step] : std::max(degree, degrees[term.step]);
      piece.degree = degrees[i] = std::min(degree, kHighestDegree + 1);
      piece.levels = levels[i] = levels_after(curve_[i], levels);
    }
    return piece;
  }

  /// `variable` is the piece's base as a series.
  Series series_of(const Piece& piece, const Series& variable) const {
    std::map<uint32_t, Series> values = {{piece.base, variable}};
    for (const uint32_t i : piece.steps) {
      const CurveStep& step = curve_[i];
      Series value{variable.basis, {step.offset}};
      if (step.is_product) {
        value = values.at(step.terms[0].step) * values.at(step.terms[1].step);
      } else {
        for (const auto [operand, weight] : step.terms) value.add(values.at(operand), weight);
      }
      values[i] = std::move(value);
    }
    return values.at(piece.steps.back());
  }

  /// Returns the nearest piece that ends at `last` and is no straight line, if there is one.
  std::optional<Piece> nearest_piece(uint32_t last) const {
    for (uint32_t base = last; base != 0;) {
      base = dominators_[base];
      Piece piece = piece_of(last, base);
      if (piece.degree < 2) continue;
      // A plain multiple of the variable, as in (2 y) (2 y), can go into the coefficients.
      while (base != 0 && curve_[base].terms.size() == 1 && curve_[base].offset == 0 && !is_read_[base])
        base = dominators_[base];
      return base == piece.base ? piece : piece_of(last, base);
    }
    return std::nullopt;
  }

  std::optional<uint32_t> afresh(uint32_t last) {
    const std::optional<Piece> piece = nearest_piece(last);
    if (!piece || piece->degree > kHighestDegree || std::cmp_less_equal(piece->levels, std::bit_width(piece->degree)))
      return std::nullopt;
    const uint32_t base = build(piece->base);
    const Bounds range = ranges_of(builder_.curve(), domain_)[base];
    const double middle = std::midpoint(range.low, range.high);
    const double radius = range.high - middle;
    if (!std::isnormal(radius)) return std::nullopt;
    const Series powers = series_of(*piece, {Basis::Powers, {0, 1}});
    const Series chebyshev = series_of(*piece, {Basis::Chebyshev, {middle, radius}});
    const long double size = size_of(chebyshev, 1);
    if (chebyshev.degree() == 0 || powers.degree() == 0 || !std::isfinite(static_cast<double>(size)))
      return std::nullopt;

    const bool suits_powers = size_of(powers, range.magnitude()) <= kMostCancelling * size;
    CurveBuilder trial = builder_;
    const uint32_t made = suits_powers ? trial.evaluate(powers, base)
                                       : trial.evaluate(chebyshev, trial.add({{{base, 1 / radius}}, -middle / radius}));
    const auto products = [](const CurveBuilder& builder) {
      return static_cast<size_t>(std::ranges::count_if(builder.curve(), &CurveStep::is_product));
    };
    if (trial.levels(made) - trial.levels(base) >= piece->levels ||
        (aim_ == Aim::NoMoreProducts && products(trial) - products(builder_) > piece->own_products))
      return std::nullopt;
    builder_ = std::move(trial);
    has_gained_ = true;
    return made;
  }

  /// Adds up the sizes of a series' terms, where the i-th element reaches `reach` to the power i.
  static long double size_of(const Series& series, long double reach) {
    long double size = 0;
    for (size_t i = series.coefficients.size(); i-- > 0;) size = size * reach + std::abs(series.coefficients[i]);
    return size;
  }

  const Curve& curve_;
  const std::vector<bool>& is_read_;
  Bounds domain_;
  Aim aim_;
  /// For each step, the last earlier step through which every path from the variable passes.
  std::vector<uint32_t> dominators_;
  std::vector<uint32_t> uses_;
  std::vector<std::optional<uint32_t>> renamed_;
  CurveBuilder builder_;
  bool has_gained_ = false;
};

}  // namespace

std::optional<FreshCurve> evaluate_afresh(const Curve& curve, const std::vector<bool>& is_read, Bounds domain,
                                          Aim aim) {
  return Reviser(curve, is_read, domain, aim).run();
}

}  // namespace t2
