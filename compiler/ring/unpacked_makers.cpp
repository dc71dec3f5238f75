// The candidates in which each value has a ciphertext to itself.
#include <bit>

#include "compiler/layout/layout.hpp"
#include "compiler/passes/passes.hpp"
#include "compiler/ring/makers.hpp"

namespace t2 {
namespace {

constexpr Layout kOneValueEach{Layout::Kind::OneValueEach, "one value in each ciphertext"};
constexpr Layout kLanesInSlots{Layout::Kind::LanesInSlots, "one value in each ciphertext, with its lanes in the slots"};

}  // namespace

void offer_one_value_each(RingTask& task, Pricer& pricer) {
  task.options.announce("planning one value in each ciphertext");
  const uint64_t modulus = task.modulus_for(std::max<uint64_t>(task.library().modulus_step, 1));
  for (const ArithmeticGraph& variant : task.arithmetic(task.graph, modulus)) {
    const auto offer = [&](const Circuit& circuit) {
      for (uint32_t ring = task.first_ring(); ring <= task.last_ring(); ring *= 2) {
        if (pricer.offer({variant.graph, circuit, kOneValueEach, ring}) != Verdict::NeedsLargerRing) return;
      }
    };
    offer(*lower_node_by_node(variant.graph, 1));
    if (!task.options.optimises()) continue;
    // With one slot, the packer only collects like terms. That work grows with the graph alone, and needs no budget.
    SearchBudget unbounded(UINT32_MAX);
    const Allowance allowance{{task.scheme(), task.first_ring()}, task.library(), pricer.ceiling(), unbounded};
    if (const auto collected = pack(Terms(variant.graph, Terms::kShortSum), {}, {}, allowance)) offer(*collected);
  }
}

void offer_lanes_in_slots(RingTask& task, Pricer& pricer) {
  task.options.announce("planning lanes in slots");
  const Graph graph = expand_lane_sums(task.graph);
  bool needs_larger_ring = true;
  for (uint32_t ring = task.first_ring(); ring <= task.last_ring() && needs_larger_ring; ring *= 2) {
    const std::optional<uint64_t> modulus = task.modulus_with_slots(ring);
    if (!modulus) continue;
    needs_larger_ring = false;
    for (const ArithmeticGraph& variant : task.arithmetic(graph, *modulus)) {
      task.least_depth_in_lanes = std::min(task.least_depth_in_lanes.value_or(variant.depth), variant.depth);
      std::optional<Circuit> circuit = lower_node_by_node(variant.graph, ring / 2);
      if (!circuit && task.longest_row(ring) > ring / 2)
        circuit = lower_node_by_node(variant.graph, task.longest_row(ring));
      if (!circuit || pricer.offer({variant.graph, *circuit, kLanesInSlots, ring}) == Verdict::NeedsLargerRing)
        needs_larger_ring = true;
    }
  }
}

void offer_lanes_in_bit_slots(RingTask& task, Pricer& pricer) {
  const std::vector<BitRing>& rings = task.library().bit_rings;
  const auto moves_lanes = [](const Node& node) { return node.op == Op::Rotate || node.op == Op::SumLanes; };
  if (rings.empty() || task.modulus_for(1) != 2 || task.options.ring_degree != 0 ||
      std::ranges::any_of(task.graph.nodes, moves_lanes))
    return;
  // An odd prime has far more slots, which is better for throughput.
  if (task.options.batch && task.options.plain_modulus == 0) return;
  const auto has_too_few_slots = [&](const BitRing& ring) {
    return std::ranges::any_of(task.graph.outputs, [&](const Output& output) { return output.lane >= ring.slots; });
  };
  for (const ArithmeticGraph& variant : task.arithmetic(task.graph, 2)) {
    const std::optional<Circuit> circuit = lower_node_by_node(variant.graph, std::bit_ceil(rings.back().slots));
    for (auto ring = std::ranges::find_if_not(rings, has_too_few_slots); circuit && ring != rings.end(); ++ring) {
      if (pricer.offer({variant.graph, *circuit, kLanesInSlots, *ring}) != Verdict::NeedsLargerRing) break;
    }
  }
}

std::optional<Obstacle> offer_bootstrapped(RingTask& task, Pricer& pricer) {
  if (const std::optional<Obstacle> obstacle = task.obstacle_to_bootstrapping()) return obstacle;
  const Bootstrapping& chain = task.library().bootstrapping;
  const bool has_slots = task.scheme() == Scheme::Ckks;
  const Layout layout = has_slots && task.graph.uses_lanes() ? kLanesInSlots : kOneValueEach;
  const Graph graph = has_slots ? expand_lane_sums(task.graph) : task.tidied(separate_lanes(task.graph));
  for (const ArithmeticGraph& variant : task.arithmetic(graph, chain.plain_modulus)) {
    const std::optional<Circuit> circuit = lower_node_by_node(variant.graph, chain.most_slots);
    if (!circuit) return Obstacle::Lanes;
    pricer.offer({variant.graph, *circuit, layout, BootstrappingRing()});
  }
  return pricer.has_plan() ? std::nullopt : std::optional(Obstacle::Noise);
}

}  // namespace t2
