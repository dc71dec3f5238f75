#include "compiler/approximation/budget.hpp"

#include <fmt/core.h>

#include <numbers>

#include "compiler/approximation/methods.hpp"

namespace t2 {
namespace {

using Kind = RealFunction::Kind;

constexpr double kUsualGap = 1.0 / 128;
/// An error lies between these shares of its function's size. Below the first, doubles are too coarse.
constexpr double kFinestError = 0x1p-44;
constexpr double kCoarsestError = 0x1p-3;
constexpr int kHalvingsOfASearch = 8;
constexpr int kPointsForASlope = 1024;
/// Inside the gap, a sign rises at most this many times as steeply as a straight line would.
constexpr double kSteepestSign = 8;
constexpr std::string_view kWaysToNarrow =
    "narrow the range with assume(x, LOW, HIGH), or give samples of the inputs with --ranges-from FILE";

/// An error may take an argument just past the end of the function's own domain, as that of a square root.
double value_near(const Site& site, double x) {
  const double value = site.function(x);
  return std::isnan(value) ? site.function(std::clamp(x, site.domain.low, site.domain.high)) : value;
}

/// Returns the most by which a function moves when its argument moves by `step`.
double longest_move(const Site& site, double step) {
  const Bounds domain = site.domain;
  double longest = 0;
  for (int i = -1; i <= kPointsForASlope; ++i) {
    // Most functions are steepest at zero or at an end.
    const double fraction = (1 - std::cos(std::numbers::pi * i / kPointsForASlope)) / 2;
    const double x = i < 0 ? std::clamp(0.0, domain.low, domain.high) : std::lerp(domain.low, domain.high, fraction);
    for (const double moved : {x - step, x + step}) {
      const double move = std::abs(value_near(site, moved) - site.function(x));
      longest = std::isnan(move) ? HUGE_VAL : std::max(longest, move);
    }
  }
  return 1.05 * longest;
}

double distance_from_zero(Bounds domain) { return std::max({domain.low, -domain.high, 0.0}); }

/// Returns how much of its room an argument's error takes, before it reaches a pole or closes a gap.
double strain(const Site& site) {
  if (site.inherited == 0) return 0;
  if (site.function.compares()) return 2 * site.inherited / site.gap;
  return site.function.has_pole_at_zero() ? 4 * site.inherited / distance_from_zero(site.domain) : 0;
}

void check_domain(const Site& site) {
  if (std::isfinite(site.domain.magnitude()) && std::isfinite(site.function.image(site.domain).magnitude())) return;
  const bool has_pole = site.function.has_pole_at_zero() && distance_from_zero(site.domain) == 0;
  const std::string subject =
      site.function.kind == Kind::Reciprocal ? "this divisor" : "the argument of " + site.function.name();
  throw CompileError(
      site.where,
      fmt::format("{} ranges over {:.6g}..{:.6g}, {}", subject, site.domain.low, site.domain.high,
                  has_pole ? "which holds zero" : "and the function has no finite value on part of that"),
      std::string(kWaysToNarrow), Failure::Infeasible);
}

[[noreturn]] void refuse_error(const Site& site, double reached, const Options& options) {
  if (!std::isfinite(reached)) {
    throw CompileError(site.where,
                       fmt::format("{} has no finite value on part of {:.6g}..{:.6g}", site.function.name(),
                                   site.domain.low, site.domain.high),
                       std::string(kWaysToNarrow), Failure::Infeasible);
  }
  const int doublings = static_cast<int>(std::ceil(std::log2(reached / site.error) + 0.25));
  std::string remedy;
  if (options.tolerance) {
    remedy = fmt::format("pass --tolerance {:.2g}, or ", 1.05 * std::ldexp(*options.tolerance, doublings));
  } else if (options.precision > doublings) {
    remedy = fmt::format("pass --precision {}, or ", options.precision - doublings);
  }
  throw CompileError(
      site.where,
      fmt::format("{} must be within {:.2g} over {:.6g}..{:.6g}, and the nearest polynomial is within {:.2g}",
                  site.function.name(), site.error, site.domain.low, site.domain.high, reached),
      remedy + std::string(kWaysToNarrow), Failure::Infeasible);
}

/// A level makes all the work before it dearer, and uses up the ring.
double price_of(const Approximation& approximation) {
  return (approximation.work() + 4) * (approximation.levels() + 2);
}

Approximation cheapest(const Site& site) {
  const Bounds domain = site.domain + Bounds{-site.inherited, site.inherited};
  const Kind kind = site.function.kind;
  if (site.function.compares()) {
    // An argument that stays on one side, or inside the gap, settles the result.
    if (distance_from_zero(site.domain) > 0 || site.domain.magnitude() == 0)
      return by_series([&](double) { return site.function(site.domain.high); }, domain, site.error);
    return by_sign(kind, domain, site.gap - site.inherited, site.error);
  }
  Approximation series = by_series([&](double x) { return value_near(site, x); }, domain, site.error);
  const bool has_corner = (kind == Kind::Relu || kind == Kind::Abs) && domain.low < 0 && domain.high > 0;
  if (series.degrees == std::vector<size_t>{0} || (!has_corner && kind != Kind::Reciprocal)) return series;
  Approximation other = has_corner ? by_sign(kind, domain, 0, site.error) : by_goldschmidt(domain, site.error);
  const auto rank = [&](const Approximation& each) {
    return std::pair(std::max(each.error, site.error), price_of(each));
  };
  return rank(other) < rank(series) ? other : series;
}

}  // namespace

double Site::pass_on(double in_argument) {
  inherited = absorbs_noise ? in_argument / kShareOfApproximations : in_argument;
  if (inherited == 0 || function.kind == Kind::Step) return error;
  if (function.kind == Kind::IsZero) return error + std::pow(kSteepestSign * inherited / gap, 2);
  if (function.kind == Kind::Relu || function.kind == Kind::Abs) return error + inherited;
  if (function.kind != Kind::Own) return error + longest_move(*this, inherited);
  // The program's own function is slow to call, so its slope is found once for errors of about one size.
  const double step = std::exp2(4 * std::floor(std::log2(inherited) / 4));
  const auto [known, is_new] = moves.try_emplace(step);
  if (is_new) known->second = longest_move(*this, step);
  return error + known->second * inherited / step;
}

bool Site::is_in_gap(double argument) const {
  const bool is_settled = distance_from_zero(domain) > 0 || domain.magnitude() == 0;
  // A difference that is meant to equal the gap may fall short of it by a rounding.
  return function.compares() && function.parameter == 0 && !is_settled && std::abs(argument) < gap * (1 - 0x1p-30) &&
         (function.kind == Kind::Step || argument != 0);
}

Diagnostic inside_gap(const Site& site, double argument) {
  return {site.where,
          fmt::format("these inputs bring two compared values within {:.3g} of each other, and the gap is {:.3g}, so "
                      "the result may be wrong and is not checked",
                      std::abs(argument), site.gap),
          argument == 0 ? "a tie counts as about one half; compare with a threshold that no value meets exactly"
                        : "pass a smaller --gap"};
}

void approximate_sites(std::vector<Site>& sites, const std::function<double()>& follow_errors, const Options& options) {
  for (Site& site : sites) {
    check_domain(site);
    // Samples give a better estimate of the noise, except through a sign.
    const bool has_corner = site.function.kind == Kind::Relu || site.function.kind == Kind::Abs;
    site.absorbs_noise = options.samples_path.empty() || has_corner || site.function.compares();
    if (!site.function.compares()) continue;
    site.gap = site.function.parameter != 0 ? site.function.parameter
                                            : options.gap.value_or(kUsualGap * site.domain.magnitude());
  }
  const auto exceeds = [&](double share) {
    const double ratio = follow_errors();
    return !(ratio <= share) || std::ranges::any_of(sites, [&](const Site& site) { return !(strain(site) <= share); });
  };

  // Each site first gets the error with which it alone would take an equal share.
  std::vector<double> errors;
  errors.reserve(sites.size());
  for (Site& site : sites) {
    const double largest = site.function.image(site.domain).magnitude();
    const double size = largest > 0 ? largest : 1;
    Bounds range{kFinestError * size, kCoarsestError * size};
    for (int i = 0; i < kHalvingsOfASearch; ++i) {
      site.error = std::sqrt(range.low * range.high);
      (exceeds(kShareOfApproximations / static_cast<double>(sites.size())) ? range.high : range.low) = site.error;
    }
    errors.push_back(range.low);
    site.error = 0;
  }
  for (size_t i = 0; i < sites.size(); ++i) sites[i].error = errors[i];
  for (int halvings = 0; exceeds(kShareOfApproximations); ++halvings) {
    if (halvings == kHalvingsOfASearch) {
      throw CompileError(sites[0].where,
                         "the rest of the program magnifies the error of this function past what doubles can hold",
                         "lower --precision, or " + std::string(kWaysToNarrow), Failure::Infeasible);
    }
    for (Site& site : sites) site.error /= 2;
  }
  for (Site& site : sites) {
    options.announce(fmt::format("approximating {}", site.function.name()));
    Approximation made = cheapest(site);
    if (!(made.error <= site.error)) refuse_error(site, made.error, options);
    const double noise = site.inherited * (1 - kShareOfApproximations) * std::abs(made.scale);
    if (site.absorbs_noise && noise > kFinestError) made.absorbed[0] = noise;
    site.approximation = std::make_shared<Approximation>(std::move(made));
  }
}

}  // namespace t2
