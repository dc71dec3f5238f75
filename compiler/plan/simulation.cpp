// Estimates from samples. The circuit runs forwards in the clear, for the sizes of its wires, and its derivatives run
// backwards from a random mix of the outputs, for the typical influence of each wire. Errors then run forwards once
// more, to see by how much the worst output passes the typical one.
#include <numeric>
#include <random>

#include "compiler/plan/sensitivity.hpp"

namespace t2 {
namespace {

using Slots = std::vector<double>;

/// With few samples, each serves for several random mixes. A large circuit gets only as many as fit `kMostSlotSteps`.
constexpr size_t kFewestDraws = 8;
constexpr double kMostSlotSteps = 4e8;
/// Derivatives need the factors of every product. If those have more slots than this, only the sizes are estimated.
constexpr double kMostKeptSlots = 0x1p27;
/// The worst output is taken to pass the typical one at least by the first of these. The second allows for inputs and
/// keys that are worse than those seen, and for the long tail of rounding noise.
constexpr double kLeastPeak = 2;
constexpr double kSafety = 4;

class Simulation {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same plan on every run
  Simulation(const Circuit& circuit, const Accuracy& accuracy)
      : circuit_(circuit),
        accuracy_(accuracy),
        period_(circuit.longest_period()),
        last_(last_uses(circuit)),
        is_factor_(last_.size()) {
    for (const Operation& operation : circuit.operations) {
      for (const WireId operand : operation.operands())
        is_factor_[operand] =
            is_factor_[operand] || operation.multiplies() || operation.primitive == Primitive::MultiplyPlain;
    }
    // The slopes of a sign are steep in a few places that samples would miss.
    has_derivatives_ = circuit.absorbed.empty() &&
                       static_cast<double>(std::ranges::count(is_factor_, true) * period_) <= kMostKeptSlots;
    for (const auto& constant : circuit.constants)
      constants_.push_back(slots_of(constant->values, constant->values.period()));
    std::normal_distribution<double> normal;
    noise_.resize(2 * std::max<size_t>(period_, 1024));
    for (double& value : noise_) value = normal(random_);
  }

  void run(Sensitivity& found) {
    const Samples& samples = *accuracy_.samples;
    const auto affordable = static_cast<size_t>(kMostSlotSteps / static_cast<double>(last_.size() * period_ + 1));
    const size_t draws = std::min(std::max(samples.secrets.size(), kFewestDraws), std::max<size_t>(affordable, 2));
    sizes_.resize(last_.size());
    influences_.resize(last_.size());
    for (size_t draw = 0; draw < draws; ++draw) {
      evaluate(samples.secrets[draw % samples.secrets.size()]);
      if (has_derivatives_) differentiate();
    }
    for (double& size : sizes_) size *= 2 * samples.margin;
    for (size_t i = 0; i < circuit_.readings.size(); ++i) {
      if (const WireId wire = circuit_.readings[i].wire; wire != kNoWire)
        sizes_[wire] = std::max(sizes_[wire], samples.output_sizes[i]);
    }
    // Some libraries are told the bounds, so those are rounded up, and say little of any one sample.
    for (WireId wire = 0; wire < sizes_.size(); ++wire)
      found.bounds[wire] = std::fmin(found.bounds[wire], std::exp2(std::ceil(std::log2(sizes_[wire]))));
    if (!has_derivatives_) return;

    double peak = kLeastPeak;
    for (size_t draw = 0; draw < std::min(draws, kFewestDraws); ++draw) {
      evaluate(samples.secrets[draw % samples.secrets.size()]);
      peak = std::max(peak, worst_output());
    }
    for (const auto [of_slots, of_one_slot, of_constant] : influences_)
      found.influences.push_back(
          {kSafety * peak * of_slots, kSafety * kLeastPeak * of_one_slot, kSafety * peak * of_constant});
    found.is_estimated = true;
  }

 private:
  template <typename ValueAt>
  Slots made_by(ValueAt value_at) const {
    Slots slots(period_);
    for (size_t slot = 0; slot < period_; ++slot) slots[slot] = value_at(slot);
    return slots;
  }
  Slots rotated(const Slots& a, int64_t steps) const {
    return made_by([&](size_t slot) { return a[(slot + steps) & (period_ - 1)]; });
  }
  Slots times(const Slots& a, const Slots& repeating) const {
    return made_by([&, mask = repeating.size() - 1](size_t slot) { return a[slot] * repeating[slot & mask]; });
  }
  Slots plus(const Slots& a, const Slots& repeating, double sign = 1) const {
    return made_by([&, mask = repeating.size() - 1](size_t slot) { return a[slot] + sign * repeating[slot & mask]; });
  }
  const Slots& constant(const Operation& operation) const { return constants_[operation.immediate]; }

  /// Applies what is linear in an operation, which is the same for values and for their errors.
  Slots linear_part(const Operation& operation, const std::vector<Slots>& wires) const {
    const auto [a, b, unused] = operation.args;
    switch (operation.primitive) {
      case Primitive::Add: return plus(wires[a], wires[b]);
      case Primitive::Subtract: return plus(wires[a], wires[b], -1);
      case Primitive::Negate: return times(wires[a], {-1});
      case Primitive::AddPlain: return wires[a];
      case Primitive::MultiplyPlain: return times(wires[a], constant(operation));
      case Primitive::Rotate: return rotated(wires[a], operation.immediate);
      default: return Slots(period_);
    }
  }

  void evaluate(const std::vector<double>& secrets) {
    values_.assign(last_.size(), {});
    for (WireId wire = 0; wire < last_.size(); ++wire) {
      const Operation& operation = circuit_.operations[wire];
      Slots& value = values_[wire];
      if (operation.primitive == Primitive::Input) {
        const std::vector<SecretSlot>& layout = circuit_.inputs[operation.immediate].slots;
        value = made_by([&](size_t slot) {
          const int32_t secret = layout[slot % layout.size()].secret;
          return secret < 0 ? 0 : secrets[secret];
        });
      } else if (operation.multiplies()) {
        value = times(values_[operation.args[0]], values_[operation.operands().back()]);
      } else if (operation.primitive == Primitive::AddPlain) {
        value = plus(values_[operation.args[0]], constant(operation));
      } else {
        value = linear_part(operation, values_);
      }
      sizes_[wire] = std::max(sizes_[wire], largest(value));
      for (const WireId operand : operation.operands()) {
        if (last_[operand] == wire && !(has_derivatives_ && is_factor_[operand])) values_[operand] = Slots();
      }
    }
  }

  static double largest(const Slots& slots) {
    double size = 0;
    for (const double value : slots) size = std::max(size, std::abs(value));
    return size;
  }
  static double length(const Slots& slots) {
    return std::sqrt(std::transform_reduce(slots.begin(), slots.end(), slots.begin(), 0.0));
  }

  void differentiate() {
    std::vector<Slots> derivatives(last_.size());
    const auto add = [&](WireId wire, Slots more) {
      derivatives[wire] = derivatives[wire].empty() ? std::move(more) : plus(derivatives[wire], more);
    };
    const double root_of_outputs = std::sqrt(circuit_.readings.size());
    for (size_t i = 0; i < circuit_.readings.size(); ++i) {
      const Reading& reading = circuit_.readings[i];
      if (reading.wire == kNoWire) continue;
      derivatives[reading.wire].resize(period_);
      derivatives[reading.wire][reading.column % period_] +=
          static_cast<double>((random_() % 2 == 0 ? 1 : -1) / accuracy_.tolerances[i] / root_of_outputs);
    }
    for (auto wire = static_cast<WireId>(last_.size()); wire-- > 0;) {
      const Slots own = std::move(derivatives[wire]);
      if (own.empty()) continue;
      const Operation& operation = circuit_.operations[wire];
      const auto [a, b, unused] = operation.args;
      Influence& influence = influences_[wire];
      influence.of_slots = std::max(influence.of_slots, length(own));
      influence.of_one_slot = std::max(influence.of_one_slot, largest(own) * root_of_outputs);
      if (operation.multiplies()) {
        add(a, times(own, values_[operation.operands().back()]));
        add(operation.operands().back(), times(own, values_[a]));
      } else if (operation.primitive == Primitive::MultiplyPlain) {
        // A scalar has one rounding for all slots, and a vector one for each.
        const Slots effects = times(own, values_[a]);
        const bool is_scalar = constant(operation).size() == 1;
        const double effect = is_scalar ? std::abs(std::reduce(effects.begin(), effects.end())) : length(effects);
        influence.of_constant = std::max(influence.of_constant, effect);
        add(a, times(own, constant(operation)));
      } else if (operation.primitive == Primitive::Rotate) {
        add(a, rotated(own, -operation.immediate));
      } else if (a != kNoWire) {
        add(a, operation.primitive == Primitive::Negate ? times(own, {-1}) : own);
        if (b != kNoWire) add(b, operation.primitive == Primitive::Subtract ? times(own, {-1}) : own);
      }
    }
  }

  /// Gives each wire an error whose typical effect is the same, and returns the worst output's share of that effect.
  double worst_output() {
    std::vector<Slots> errors(last_.size());
    double sources = 0;
    for (WireId wire = 0; wire < last_.size(); ++wire) {
      const Operation& operation = circuit_.operations[wire];
      if (operation.multiplies()) {
        const WireId a = operation.args[0];
        const WireId b = operation.operands().back();
        errors[wire] = plus(times(errors[a], values_[b]), times(errors[b], values_[a]));
      } else {
        errors[wire] = linear_part(operation, errors);
      }
      if (const double influence = influences_[wire].of_slots; std::isnormal(influence)) {
        const size_t first = random_() % (noise_.size() - period_);
        for (size_t slot = 0; slot < period_; ++slot) errors[wire][slot] += noise_[first + slot] / influence;
        ++sources;
      }
      for (const WireId operand : operation.operands()) {
        if (last_[operand] == wire) errors[operand] = Slots();
      }
    }
    double worst = 0;
    for (size_t i = 0; i < circuit_.readings.size(); ++i) {
      const Reading& reading = circuit_.readings[i];
      if (reading.wire != kNoWire)
        worst = std::max(worst, static_cast<double>(std::abs(errors[reading.wire][reading.column % period_]) /
                                                    accuracy_.tolerances[i]));
    }
    return worst / std::sqrt(std::max(sources, 1.0));
  }

  const Circuit& circuit_;
  const Accuracy& accuracy_;
  size_t period_;
  std::vector<WireId> last_;
  std::vector<bool> is_factor_;
  bool has_derivatives_ = false;
  std::vector<Slots> constants_;
  std::mt19937 random_;
  Slots noise_;

  std::vector<Slots> values_;
  std::vector<double> sizes_;
  std::vector<Influence> influences_;
};

}  // namespace

void estimate_from_samples(const Circuit& circuit, const Accuracy& accuracy, Sensitivity& found) {
  Simulation(circuit, accuracy).run(found);
}

}  // namespace t2
