#include "compiler/plan/refreshes.hpp"

#include "compiler/plan/levels.hpp"

namespace t2 {

Refreshes place_refreshes(const Circuit& circuit, const Sensitivity& sensitivity, uint32_t levels,
                          double price_of_error) {
  const size_t count = circuit.operations.size();
  const std::vector<uint32_t> depths = levels_before(circuit);
  const uint32_t deepest = count == 0 ? 0 : std::ranges::max(depths);
  std::vector<uint32_t> deepest_uses(count);
  std::vector<std::vector<WireId>> by_depth(deepest + 1);
  for (WireId wire = 0; wire < count; ++wire) {
    by_depth[depths[wire]].push_back(wire);
    for (const WireId operand : circuit.operations[wire].operands())
      deepest_uses[operand] = std::max(deepest_uses[operand], depths[wire]);
  }
  // A wire of depth zero has all its levels, wherever it is used.
  const auto for_each_crossing = [&](uint32_t start, uint32_t cut, auto visit) {
    for (uint32_t depth = start + 1; depth <= cut; ++depth) {
      for (const WireId wire : by_depth[depth]) {
        if (deepest_uses[wire] > cut) visit(wire);
      }
    }
  };
  const auto price_of = [&](WireId wire) {
    const auto absorbed = circuit.absorbed.find(wire);
    const double influence =
        absorbed != circuit.absorbed.end() ? 1 / absorbed->second : sensitivity.influences[wire].of_slots;
    return 1 + price_of_error * std::fmin(std::max(sensitivity.bounds[wire], 1.0) * influence, 1e12);
  };

  std::vector<std::pair<double, uint32_t>> best(deepest + 1, {HUGE_VAL, 0});
  best[0].first = 0;
  for (uint32_t cut = 1; cut <= deepest; ++cut) {
    for (uint32_t start = cut - std::min(cut, levels); start < cut; ++start) {
      double price = best[start].first;
      for_each_crossing(start, cut, [&](WireId wire) { price += price_of(wire); });
      if (price <= best[cut].first) best[cut] = {price, start};
    }
  }
  Refreshes found{std::vector<uint32_t>(count), std::vector<bool>(count)};
  std::vector<uint32_t> cuts;
  for (uint32_t cut = deepest; cut > 0; cut = best[cut].second) {
    for_each_crossing(best[cut].second, cut, [&](WireId wire) { found.is_refreshed[wire] = true; });
    cuts.insert(cuts.begin(), cut);
  }
  for (WireId wire = 0; wire < count; ++wire)
    found.segments[wire] = static_cast<uint32_t>(std::ranges::lower_bound(cuts, depths[wire]) - cuts.begin());
  return found;
}

}  // namespace t2
