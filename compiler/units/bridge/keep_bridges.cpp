#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "compiler/ir/word/ranges.hpp"
#include "compiler/units/bridge/bridged.hpp"
#include "compiler/units/bridge/residue_lowering.hpp"

namespace t2 {

Bridged keep_bridges(const Graph& graph, uint64_t largest_modulus) {
  const std::vector<Interval> ranges = analyse_ranges(graph);
  Bridged result{graph};
  // Sums and products may wrap on the way. What is printed, compared or converted must not.
  const auto tell_apart = [&](Interval range, Location where) -> int64_t {
    if (graph.modulus != 0) return 0;
    if (!range.within(-kLargestExactResidue, kLargestExactResidue) || range.span() >= largest_modulus) {
      const long double bits = std::ceil(std::log2(std::max(range.span(), range.magnitude()) + 1));
      throw CompileError(
          where,
          fmt::format("this EncMod can outgrow the plaintext modulus: exact results need {} bits, and {} "
                      "are available",
                      std::isfinite(bits) ? fmt::format("{:.0f}", bits) : "over 16,000",
                      std::bit_width(largest_modulus)),
          "narrow the inputs' ranges, or let it wrap with --plain-modulus T", Failure::Infeasible);
    }
    result.least_modulus = std::max(result.least_modulus, static_cast<uint64_t>(range.span()) + 1);
    return static_cast<int64_t>(range.low);
  };
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const std::optional<Interval> read = range_read_as_bits(graph, id, ranges)) tell_apart(*read, graph[id].where);
  }
  for (const Output& output : graph.outputs) {
    result.least.emplace_back();
    if (graph.is_residue(output.node)) result.least.back() = tell_apart(ranges[output.node], graph[output.node].where);
  }
  return result;
}

}  // namespace t2
