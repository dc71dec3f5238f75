// Slot packing, from the outputs down. Outputs of one shape share a ciphertext; so, slot for slot, do their operands.
// The terms of a sum, or the factors of a product, are spread along the row and folded by rotations. The client may
// place and repeat inputs as it likes, so an input is never moved into position. Every layout repeats with a period
// that is a power of two, which a fold preserves: no slot ever holds a stray value that could overflow.
//
// The weak point: a value needed in two layouts is computed in both, unless the packing moves every shared value.
#include <bit>
#include <set>

#include "compiler/layout/diagonals.hpp"
#include "compiler/layout/layout.hpp"
#include "compiler/layout/pack_costs.hpp"
#include "compiler/layout/stages.hpp"
#include "compiler/plan/work.hpp"

namespace t2 {
namespace {

/// These limits guard against programs whose shared work would be repeated exponentially often.
constexpr size_t kSlotsForEachNode = 64;
constexpr size_t kDeepestRecursion = 10'000;

class Packer {
 public:
  struct TooCostly : std::exception {};

  Packer(const Terms& terms, SlotShape shape, const Packing& packing, const Allowance& allowance)
      : graph_(terms.graph()),
        terms_(terms),
        builder_(graph_.modulus, graph_.size_limit, terms.ranges(), Repeats::Shared),
        shape_(shape),
        packing_(packing),
        allowance_(allowance),
        costs_(terms, allowance.ring.scheme, packing.repeats_shared_work),
        layout_(packing.moves ? lay_out_stages(terms, shape.row_length, packing.scans) : StagedLayout{output_packs()}) {
  }

  std::optional<Circuit> run() {
    if (layout_.packs.empty()) return std::nullopt;
    std::unordered_map<NodeId, Reading> found;
    for (Pack& pack : layout_.packs) {
      if (const auto stride = layout_.scans.find(wires_.size()); stride != layout_.scans.end()) {
        wires_.push_back(scan(pack, stride->second));
      } else {
        wires_.push_back(is_empty(pack) ? kNoWire : compute(pack, 0));
      }
      for (size_t i = 0; i < pack.slots.size(); ++i)
        found.try_emplace(pack.slots[i], Reading{wires_.back(), i / pack.period(), i % pack.period()});
    }
    std::vector<Reading> readings;
    readings.reserve(graph_.outputs.size());
    for (const Output& output : graph_.outputs) {
      const Lanes* constant = graph_.constant(output.node);
      readings.push_back(constant != nullptr ? Reading{.constant = constant->fill} : found.at(output.node));
    }
    return builder_.finish(std::move(readings));
  }

 private:
  std::vector<Pack> output_packs() const {
    std::set<NodeId> seen;
    std::map<uint32_t, std::vector<NodeId>> by_shape;
    for (const Output& output : graph_.outputs) {
      if (graph_.constant(output.node) == nullptr && seen.insert(output.node).second)
        by_shape[packing_.merges_shapes ? 0 : terms_.shape(output.node)].push_back(output.node);
    }
    std::vector<Pack> packs;
    const size_t capacity = shape_.rows * shape_.row_length;
    for (const auto& [shape, nodes] : by_shape) {
      for (size_t first = 0; first < nodes.size(); first += capacity) {
        const size_t count = std::min(capacity, nodes.size() - first);
        packs.push_back({std::vector(std::max(std::bit_ceil(count), shape_.rows), nodes[first]), shape_.rows});
        std::ranges::copy(std::span(nodes).subspan(first, count), packs.back().slots.begin());
      }
    }
    return packs;
  }

  /// Returns a node's home, or null unless the node is to be moved and has already been computed.
  const Home* home_of(NodeId id) const {
    const auto found = layout_.homes.find(id);
    return found != layout_.homes.end() && found->second.pack < wires_.size() ? &found->second : nullptr;
  }

  bool holds_only(const Pack& pack, Role role) const {
    return std::ranges::all_of(
        pack.slots, [&](NodeId id) { return id == kNoNode || (terms_.role(id) == role && home_of(id) == nullptr); });
  }
  void locate(const Pack& pack) { builder_.locate(graph_[std::ranges::min(pack.slots)].where); }

  void spend(size_t slots, size_t depth) {
    slots_visited_ += slots;
    if (depth > kDeepestRecursion || builder_.size() > 2 * size_t{graph_.size()} ||
        slots_visited_ > kSlotsForEachNode * (graph_.size() + shape_.row_length)) {
      throw TooCostly();
    }
    allowance_.budget.spend(slots);
    afford(0, 0);
  }

  /// Throws unless the circuit so far, plus `cost` and `slots`, stays within the allowance.
  void afford(double cost, size_t slots) {
    const Circuit& circuit = builder_.circuit();
    for (; priced_ < circuit.operations.size(); ++priced_)
      cost_ += cost_of(circuit.operations[priced_], circuit, allowance_.ring, allowance_.library);
    if (cost_ + cost > allowance_.ceiling) throw TooCostly();
    allowance_.budget.hold(builder_.slots() + slots);
  }

  /// Multiplies the pack `from` by a matrix. The diagonals are priced first, since each is as long as the layout.
  WireId move(size_t from, std::span<const MatrixEntry> entries, size_t period, size_t depth) {
    const Pack& source = layout_.packs[from];
    const size_t length = std::max(period, source.period());
    const size_t diagonals = count_diagonals(entries, period, source.period());
    // A diagonal may be a scalar only if it has an entry for each value in the source.
    const auto values = source.slots.size() - static_cast<size_t>(std::ranges::count(source.slots, kNoNode));
    const size_t vectors = diagonals - std::min(diagonals, entries.size() / values);
    afford(static_cast<double>(vectors) * least_vector_product(allowance_.ring), vectors * length);
    allowance_.budget.spend(diagonals * length);

    const size_t before = builder_.size();
    const WireId moved = multiply_by_diagonals(builder_, terms_.weights(), wires_[from], source, entries, period);
    spend((builder_.size() - before) * length / kSlotsForEachNode, depth);
    return moved;
  }

  WireId compute(Pack wanted, size_t depth) {
    spend(wanted.slots.size(), depth);
    const Pack pack = std::move(wanted).shortest();
    if (const auto known = computed_.find(pack); known != computed_.end()) return known->second;

    WireId wire = kNoWire;
    if (holds_only(pack, Role::Input)) {
      locate(pack);
      wire = builder_.input(map_slots(pack, SecretSlot{}, [&](NodeId id) {
        const SecretInput& input = graph_.input(graph_[id]);
        return SecretSlot{static_cast<int32_t>(input.first), input.bit};
      }));
    } else {
      wire = holds_only(pack, Role::Product) ? products(unweighted(pack), depth) : sums(unweighted(pack), depth);
    }
    builder_.holds(wire, pack.slots);
    return computed_[pack] = wire;
  }

  /// Computes what each running sum adds to the one before. Each rotation then doubles the number of those in a slot.
  WireId scan(Pack& pack, size_t stride) {
    WireId wire = sums(unweighted(pack), 0, true);
    for (size_t steps = stride; steps < pack.period() / 2; steps *= 2)
      wire = builder_.add(wire, builder_.rotate(wire, -static_cast<int64_t>(steps)));
    // The empty slots now hold partial sums, so a later move must not take them for zero.
    std::ranges::replace(pack.slots, kNoNode, NodeId{pack.slots[0]});
    return wire;
  }

  /// Computes a pack of products. The weights are applied to the second factors.
  WireId products(const WeightedPack& pack, size_t depth) {
    const auto factors = [&](size_t side) {
      return map_slots(pack.nodes, kNoNode, [&](NodeId id) { return terms_.factors(id).at(side); });
    };
    const auto operand = [&](const WeightedPack& weighted) {
      return has_one_weight(weighted) ? compute(weighted.nodes, depth + 1) : sums(weighted, depth + 1);
    };
    const WeightedPack left = unweighted(factors(0));
    const WeightedPack right{factors(1), pack.weights};
    const bool is_square = left.nodes.slots == right.nodes.slots && has_one_weight(right);
    const size_t period = pack.nodes.period();
    if (!is_square && 2 * period <= shape_.row_length && gains_by_sharing(left.nodes, right.nodes)) {
      const WireId both = operand(side_by_side(left, right));
      locate(pack.nodes);
      return builder_.multiply(both, builder_.rotate(both, static_cast<int64_t>(period)));
    }
    const WireId a = operand(left);
    const WireId b = operand(right);
    locate(pack.nodes);
    return builder_.multiply(a, b);
  }

  /// Whether computing both packs in one ciphertext saves more than the rotation that parts them.
  bool gains_by_sharing(const Pack& left, const Pack& right) const {
    for (size_t i = 0; i < left.slots.size(); ++i) {
      const NodeId id = right.slots[i];
      if (id == kNoNode || home_of(id) != nullptr || costs_.as_operand(id) <= 1) continue;
      if (packing_.merges_shapes || terms_.shape(id) == terms_.shape(left.slots[i])) return true;
    }
    return false;
  }

  /// Computes a pack of sums. Any other node counts as a sum of one term. With `increments`, a running sum leaves out
  /// the one before it.
  WireId sums(const WeightedPack& pack, size_t depth, bool increments = false) {
    const Weights& weights = terms_.weights();
    const size_t size = pack.nodes.slots.size();
    spend(size, depth);
    Pattern<Weight> constants{std::vector<Weight>(size), pack.nodes.rows};
    std::map<uint32_t, Group> by_shape;
    std::map<size_t, std::vector<MatrixEntry>> by_home;
    for (size_t slot = 0; slot < size; ++slot) {
      const NodeId id = pack.nodes.slots[slot];
      if (id == kNoNode) continue;
      const WeightedSum alone{0, {{1, id}}};
      const WeightedSum& sum = terms_.role(id) == Role::Sum && home_of(id) == nullptr ? terms_.sum(id) : alone;
      spend(sum.terms.size() / 2, depth);
      constants.slots[slot] = weights.product(pack.weights.slots[slot], sum.constant);
      const auto before = increments ? layout_.previous.find(id) : layout_.previous.end();
      for (Term term : sum.terms) {
        if (before != layout_.previous.end() && before->second == term.node) continue;
        term.weight = weights.product(pack.weights.slots[slot], term.weight);
        if (const Home* home = home_of(term.node)) {
          by_home[home->pack].push_back({slot, home->slot, term.weight});
        } else {
          const uint32_t key =
              packing_.merges_shapes ? static_cast<uint32_t>(terms_.role(term.node)) : terms_.shape(term.node);
          by_shape.try_emplace(key, size).first->second[slot].push_back(term);
        }
      }
    }

    // Parts of different widths share the rotations that fold them.
    const size_t period = pack.nodes.period();
    std::map<size_t, WireSum> by_fold;
    const auto part = [&](size_t fold) -> WireSum& {
      return by_fold.try_emplace(fold, builder_, weights).first->second;
    };
    part(1);
    for (const auto& [index, entries] : by_home) {
      locate(pack.nodes);
      const WireId moved = move(index, entries, period, depth);
      part(std::max<size_t>(layout_.packs[index].period() / period, 1)).add(moved);
    }
    for (const Group& group : in_order_of_cost(std::move(by_shape))) {
      const size_t fold = costs_.best_fold(longest(group), shape_.row_length / period, by_fold.rbegin()->first);
      for (size_t first = 0; first < longest(group).size(); first += fold)
        add_chunk(part(fold), chunk(group, pack.nodes.rows, first, fold), pack.nodes, depth);
    }

    locate(pack.nodes);
    for (size_t fold = by_fold.rbegin()->first; fold > 1; fold /= 2) {
      part(fold).fold(static_cast<int64_t>(period * fold / 2));
      part(fold / 2).add(std::move(part(fold)));
    }
    WireId wire = part(1).total();
    // There is no wire if every term cancelled.
    if (wire == kNoWire) wire = builder_.zero();
    const Pattern<Number> constant = weights.constant(std::move(constants));
    return largest_size(constant) == 0 ? wire : builder_.add_plain(wire, constant);
  }

  /// Puts the costliest group first, so that the others can use its rotations. It may split inputs by weight.
  std::vector<Group> in_order_of_cost(std::map<uint32_t, Group> by_shape) const {
    std::multimap<double, Group, std::greater<>> ordered;
    for (auto& [shape, group] : by_shape) {
      const bool splits = packing_.splits_inputs && terms_.role(longest(group)[0].node) == Role::Input;
      for (Group& part : splits ? split_by_weight(std::move(group)) : std::vector<Group>{std::move(group)}) {
        const double cost = costs_.of(longest(part));
        ordered.emplace(cost, std::move(part));
      }
    }
    std::vector<Group> groups;
    for (auto& [cost, group] : ordered) groups.push_back(std::move(group));
    return groups;
  }

  void add_chunk(WireSum& sum, WeightedPack terms, const Pack& user, size_t depth) {
    const bool hands_down = packing_.merges_shapes && !has_one_weight(terms) && !holds_only(terms.nodes, Role::Input);
    if (hands_down) {
      sum.add(holds_only(terms.nodes, Role::Product) ? products(terms, depth + 1) : sums(terms, depth + 1));
      return;
    }
    const WireId wire = compute(std::move(terms.nodes), depth + 1);
    locate(user);
    sum.add(wire, std::move(terms.weights));
  }

  const Graph& graph_;
  const Terms& terms_;
  RingBuilder builder_;
  SlotShape shape_;
  const Packing& packing_;
  const Allowance& allowance_;
  PackCosts costs_;
  StagedLayout layout_;
  /// The wires of the layout's packs that have been computed so far.
  std::vector<WireId> wires_;
  std::map<Pack, WireId> computed_;
  size_t slots_visited_ = 0;
  /// The cost of the first `priced_` operations, each at its cheapest.
  double cost_ = 0;
  size_t priced_ = 0;
};

}  // namespace

std::optional<Circuit> pack(const Terms& terms, SlotShape shape, const Packing& packing, const Allowance& allowance) {
  try {
    return Packer(terms, shape, packing, allowance).run();
  } catch (const Packer::TooCostly&) {
    return std::nullopt;
  }
}

}  // namespace t2
