#include "compiler/units/bits/exclusive_bits.hpp"

namespace t2 {
namespace {

/// The limit on the bits that one bit is found to imply. It is enough for an index of 16 bits.
constexpr size_t kMostImplied = 32;
/// A look-up in n entries compares n² / 2 pairs for each bit. Past this limit, the remaining gates stay as they are.
constexpr size_t kMostComparisons = size_t{1} << 21U;

class ExclusionFinder {
 public:
  explicit ExclusionFinder(const GateCircuit& circuit) : circuit_(circuit) {}

  std::unordered_map<uint32_t, ExclusiveSum> run() {
    for (uint32_t id = 1; id < circuit_.gates.size() && comparisons_ < kMostComparisons; ++id) {
      if (!circuit_.live[id]) continue;
      for (const ExclusiveSum& sum : readings(circuit_.gates[id])) {
        if (!excludes(sum.first, sum.second)) continue;
        sums_.emplace(id, sum);
        break;
      }
    }
    return std::move(sums_);
  }

 private:
  /// Lists the sums that the gate would equal if their two bits were never both true.
  static std::vector<ExclusiveSum> readings(const Gate& gate) {
    const auto [a, b, c] = gate.inputs;
    const Bit one = Bit::constant(true);
    switch (gate.kind) {
      case GateKind::And: return {{~a, ~b, one, true}};
      case GateKind::Xor: return {{a, b}, {~a, ~b}, {~a, b, one, true}, {a, ~b, one, true}};
      case GateKind::Select: return {{a, c, b}, {~a, b, c}};
      default: return {};
    }
  }

  /// Returns bits that are true whenever `bit` is.
  std::vector<Bit> implied_by(Bit bit) const {
    std::vector<Bit> implied = {bit};
    for (size_t i = 0; i < implied.size() && implied.size() < kMostImplied; ++i) {
      const Gate& gate = circuit_.gates[implied[i].gate()];
      if (gate.kind == GateKind::And && !implied[i].inverted())
        implied.insert(implied.end(), gate.operands().begin(), gate.operands().end());
    }
    return implied;
  }

  /// Splits `bit` into the terms of the exclusive sums found so far, and returns whether `test` holds for each term.
  template <typename Test>
  bool all_cases(Bit bit, Test test) const {
    std::vector<Bit> pending = {bit};
    while (!pending.empty()) {
      const Bit next = pending.back();
      pending.pop_back();
      const auto sum = sums_.find(next.gate());
      if (sum != sums_.end() && sum->second.inverted == next.inverted()) {
        pending.insert(pending.end(), {sum->second.first, sum->second.second});
      } else if (!test(next)) {
        return false;
      }
    }
    return true;
  }

  bool excludes(Bit a, Bit b) {
    return all_cases(a, [&](Bit first) {
      const std::vector<Bit> implied = implied_by(first);
      const auto conflicts = [&](Bit other) { return std::ranges::count(implied, ~other) > 0; };
      return all_cases(b, [&](Bit second) {
        return ++comparisons_ < kMostComparisons && std::ranges::any_of(implied_by(second), conflicts);
      });
    });
  }

  const GateCircuit& circuit_;
  std::unordered_map<uint32_t, ExclusiveSum> sums_;
  size_t comparisons_ = 0;
};

}  // namespace

std::unordered_map<uint32_t, ExclusiveSum> find_exclusive_sums(const GateCircuit& circuit) {
  return ExclusionFinder(circuit).run();
}

}  // namespace t2
