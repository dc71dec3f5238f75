// Slot packing, from the outputs down. Outputs of one shape share a ciphertext; so, slot for slot, do their operands.
// The terms of a sum are spread along the row and folded by rotations. The client may place and repeat inputs as it
// likes, so no operand is ever moved into position. Every layout repeats with a period that is a power of two, which a
// fold preserves: no slot ever holds a stray value that could overflow.
//
// The weak point: a value needed in two layouts is computed in both.
#include <bit>
#include <cmath>

#include "compiler/circuit/ring_builder.hpp"
#include "compiler/lower/lower.hpp"
#include "compiler/lower/terms.hpp"

namespace t2 {
namespace {

/// Each slot holds a node, or zero for kNoNode.
using Pack = Pattern<NodeId>;

/// Rough prices, in rotations. Only the width of each fold depends on them.
struct Prices {
  double product;
  double plain_product;
  double input = 0.15;
  double sum = 0.03;
};

/// Guards against programs whose shared work would be repeated exponentially often.
constexpr size_t kSlotsForEachNode = 64;
constexpr size_t kDeepestRecursion = 10'000;

class Packer {
 public:
  struct TooCostly : std::exception {};

  Packer(const Graph& graph, SlotShape shape, Scheme scheme, SharedWork shared)
      : graph_(graph),
        terms_(graph),
        builder_(graph),
        shape_(shape),
        shared_(shared),
        prices_(scheme == Scheme::Bfv ? Prices{3.5, 0.5} : Prices{0.4, 0.15}) {
    for (NodeId id = 0; id < graph.size(); ++id) costs_.push_back(own_cost(id));
  }

  Circuit run() {
    std::map<NodeId, Reading> found;
    std::map<uint32_t, std::vector<NodeId>> by_shape;
    for (const Tap& tap : graph_.taps) {
      const Row* constant = graph_.constant(tap.node);
      const bool is_new =
          found.try_emplace(tap.node, constant != nullptr ? Reading{.constant = constant->fill} : Reading{}).second;
      if (is_new && constant == nullptr) by_shape[terms_.shape(tap.node)].push_back(tap.node);
    }
    const size_t capacity = shape_.rows * shape_.row_length;
    for (const auto& [shape, nodes] : by_shape) {
      for (size_t first = 0; first < nodes.size(); first += capacity) {
        const size_t count = std::min(capacity, nodes.size() - first);
        Pack pack{std::vector<NodeId>(std::max(std::bit_ceil(count), shape_.rows), nodes[first]), shape_.rows};
        std::ranges::copy(std::span(nodes).subspan(first, count), pack.slots.begin());
        const WireId wire = compute(pack, 0);
        for (size_t i = 0; i < count; ++i) found[pack.slots[i]] = {wire, i / pack.period(), i % pack.period()};
      }
    }
    std::vector<Reading> readings;
    readings.reserve(graph_.taps.size());
    for (const Tap& tap : graph_.taps) readings.push_back(found[tap.node]);
    return builder_.finish(std::move(readings));
  }

 private:
  /// A signed wire, so that subtracting needs no negation.
  struct Partial {
    WireId wire = kNoWire;
    bool negative = false;
  };

  double cost_as_operand(NodeId id) const {
    return shared_ == SharedWork::Free && terms_.is_shared(id) ? 0 : costs_[id];
  }

  double term_cost(const Term& term) const {
    const Number weight = builder_.smallest(term.weight);
    return cost_as_operand(term.node) + prices_.sum +
           (equals(weight, 1) || equals(weight, -1) ? 0 : prices_.plain_product);
  }

  double own_cost(NodeId id) const {
    double cost = terms_.role(id) == Role::Input ? prices_.input : 0;
    if (terms_.role(id) == Role::Product) {
      const auto [a, b] = terms_.factors(id);
      cost = prices_.product + (a == b ? costs_[a] : cost_as_operand(a) + cost_as_operand(b));
    } else if (terms_.role(id) == Role::Sum) {
      for (const Term& term : terms_.sum(id).terms) cost += term_cost(term);
    }
    return std::min(cost, 1e12);
  }

  template <typename OfNode, typename Slot>
  static Pattern<Slot> map_slots(const Pack& pack, const Slot& zero, OfNode of_node) {
    Pattern<Slot> result{{}, pack.rows};
    result.slots.reserve(pack.slots.size());
    for (const NodeId id : pack.slots) result.slots.push_back(id == kNoNode ? zero : of_node(id));
    return result;
  }

  WireId compute(Pack wanted, size_t depth) {
    slots_visited_ += wanted.slots.size();
    if (depth > kDeepestRecursion || builder_.size() > 2 * size_t{graph_.size()} ||
        slots_visited_ > kSlotsForEachNode * (graph_.size() + shape_.row_length)) {
      throw TooCostly();
    }
    const Pack pack = std::move(wanted).shortest();
    if (const auto known = computed_.find(pack); known != computed_.end()) return known->second;

    const NodeId example = std::ranges::min(pack.slots);
    WireId wire = kNoWire;
    if (terms_.role(example) == Role::Sum) {
      wire = compute_sum(pack, graph_[example].where, depth);
    } else if (terms_.role(example) == Role::Product) {
      const WireId a = compute(map_slots(pack, kNoNode, [&](NodeId id) { return terms_.factors(id)[0]; }), depth + 1);
      const WireId b = compute(map_slots(pack, kNoNode, [&](NodeId id) { return terms_.factors(id)[1]; }), depth + 1);
      builder_.locate(graph_[example].where);
      wire = builder_.multiply(a, b);
    } else {
      builder_.locate(graph_[example].where);
      wire = builder_.input(map_slots(pack, SecretSlot{}, [&](NodeId id) {
        const SecretInput& input = graph_.input(graph_[id]);
        return SecretSlot{input.first, input.bit};
      }));
    }
    builder_.holds(wire, pack.slots);
    return computed_[pack] = wire;
  }

  WireId compute_sum(const Pack& pack, Location where, size_t depth) {
    // For each shape, each slot's terms of that shape.
    std::map<uint32_t, std::vector<std::vector<const Term*>>> groups;
    for (size_t slot = 0; slot < pack.slots.size(); ++slot) {
      if (pack.slots[slot] == kNoNode) continue;
      for (const Term& term : terms_.sum(pack.slots[slot]).terms) {
        groups.try_emplace(terms_.shape(term.node), pack.slots.size()).first->second[slot].push_back(&term);
      }
    }

    std::map<size_t, Partial> by_fold;
    for (const auto& [shape, terms] : groups) {
      const auto& longest = *std::ranges::max_element(terms, {}, &std::vector<const Term*>::size);
      const size_t fold = best_fold(longest, shape_.row_length / pack.period());
      for (size_t first = 0; first < longest.size(); first += fold) {
        const Partial part = compute_terms(pack, terms, first, fold, where, depth);
        by_fold[fold] = combine(by_fold[fold], part);
      }
    }

    Partial total;
    for (size_t fold = by_fold.rbegin()->first; fold > 0; fold /= 2) {
      total = combine(total, by_fold[fold]);
      if (fold > 1)
        total.wire =
            builder_.add(total.wire, builder_.rotate(total.wire, static_cast<int64_t>(pack.period() * fold / 2)));
    }
    const WireId wire = total.negative ? builder_.negate(total.wire) : total.wire;
    const auto constant =
        map_slots(pack, number_in(graph_.domain, 0), [&](NodeId id) { return terms_.sum(id).constant; });
    return largest_size(constant) == 0 ? wire : builder_.add_plain(wire, constant);
  }

  /// How many terms to lay side by side: each doubling halves their work and costs a rotation.
  size_t best_fold(const std::vector<const Term*>& terms, size_t room) const {
    double each = 0;
    for (const Term* term : terms) each += term_cost(*term) / static_cast<double>(terms.size());
    const auto cost = [&](size_t fold) {
      const size_t chunks = (terms.size() + fold - 1) / fold;
      return static_cast<double>(chunks) * each + std::log2(fold);
    };
    size_t best = 1;
    for (size_t fold = 2; fold <= room; fold *= 2) {
      if (cost(fold) < cost(best)) best = fold;
    }
    return best;
  }

  /// Terms first..first+fold-1 of every slot, weighted, one period apart.
  Partial compute_terms(const Pack& pack, const std::vector<std::vector<const Term*>>& terms, size_t first, size_t fold,
                        Location where, size_t depth) {
    const size_t period = pack.period();
    Pack operands{std::vector<NodeId>(pack.slots.size() * fold, kNoNode), pack.rows};
    Pattern<Number> weights{{}, pack.rows};
    bool same_weights = true;
    for (size_t slot = 0; slot < terms.size(); ++slot) {
      for (size_t i = 0; i < fold && first + i < terms[slot].size(); ++i) {
        const Term& term = *terms[slot][first + i];
        const size_t position = (slot / period * fold + i) * period + slot % period;
        // Slots without a term hold zero, so they may take any weight; the first keeps the constant a scalar.
        if (weights.slots.empty()) weights.slots.assign(operands.slots.size(), builder_.smallest(term.weight));
        same_weights = same_weights && builder_.smallest(term.weight) == weights.slots[position];
        weights.slots[position] = builder_.smallest(term.weight);
        operands.slots[position] = term.node;
      }
    }
    const WireId wire = compute(std::move(operands), depth + 1);
    builder_.locate(where);
    if (same_weights && equals(weights.slots[0], 1)) return {wire, false};
    if (same_weights && equals(weights.slots[0], -1)) return {wire, true};
    return {builder_.multiply_plain(wire, std::move(weights)), false};
  }

  Partial combine(Partial a, Partial b) {
    if (a.wire == kNoWire || b.wire == kNoWire) return a.wire == kNoWire ? b : a;
    if (a.negative == b.negative) return {builder_.add(a.wire, b.wire), a.negative};
    return {a.negative ? builder_.subtract(b.wire, a.wire) : builder_.subtract(a.wire, b.wire), false};
  }

  const Graph& graph_;
  Terms terms_;
  RingBuilder builder_;
  SlotShape shape_;
  SharedWork shared_;
  Prices prices_;
  std::vector<double> costs_;
  std::map<Pack, WireId> computed_;
  size_t slots_visited_ = 0;
};

}  // namespace

std::optional<Circuit> pack(const Graph& graph, SlotShape shape, Scheme scheme, SharedWork shared) {
  try {
    return Packer(graph, shape, scheme, shared).run();
  } catch (const Packer::TooCostly&) {
    return std::nullopt;
  }
}

}  // namespace t2
