#include "compiler/ring/shared_look_ups.hpp"

#include <bit>

namespace t2::radix {
namespace {

/// An encoded mask is within 2^-44 of zero outside its block, so blocks of this total size keep to kSharingError.
constexpr long double kLargestMasked = 0x1p24L;
constexpr long double kLargestDigit = 15;

/// Operations that can run once all earlier waves have. Its look-ups come first, and are independent of each other.
struct Wave {
  std::vector<WireId> look_ups;
  std::vector<WireId> others;
};

std::vector<Wave> waves_of(const Circuit& circuit) {
  std::vector<Wave> waves(1);
  std::vector<size_t> wave_of;
  size_t after_barrier = 0;
  for (const Operation& operation : circuit.operations) {
    if (operation.primitive == Primitive::Barrier) after_barrier = waves.size();
    size_t wave = after_barrier;
    for (const WireId operand : operation.operands()) wave = std::max(wave, wave_of[operand]);
    wave += operation.rotates_blindly() ? 1 : 0;
    waves.resize(std::max(waves.size(), wave + 1));
    (operation.rotates_blindly() ? waves[wave].look_ups : waves[wave].others).push_back(wave_of.size());
    wave_of.push_back(wave);
  }
  return waves;
}

/// Bounds each wire in all its slots, where the digits of unrelated look-ups meet and nothing cancels.
std::vector<long double> sizes_of(const Circuit& circuit) {
  std::vector<long double> sizes;
  const auto size_of = [&](const Operation& operation) -> long double {
    if (operation.operands().empty() || operation.primitive == Primitive::Extract) return kLargestDigit;
    const long double first = sizes[operation.args[0]];
    const long double last = sizes[operation.operands().back()];
    if (operation.multiplies()) return first * last;
    if (operation.primitive == Primitive::MultiplyPlain) return first * circuit.constant_size(operation);
    if (operation.primitive == Primitive::AddPlain) return first + circuit.constant_size(operation);
    return operation.operands().size() == 2 ? first + last : first;
  };
  for (const Operation& operation : circuit.operations) sizes.push_back(size_of(operation));
  return sizes;
}

class Sharer {
 public:
  Sharer(const Circuit& from, const Parameters& parameters, size_t blocks)
      : from_(from), parameters_(parameters), blocks_(blocks), to_(from), renamed_(from.operations.size()) {
    to_.operations.clear();
    std::vector<Number> mask(blocks * period_, 0.0);
    std::fill_n(mask.begin(), period_, 1.0);
    Interner().constant(to_, {std::move(mask)});
    for (WireId wire = 0; wire < from.operations.size(); ++wire) {
      const Operation& operation = from.operations[wire];
      if (operation.primitive == Primitive::Extract) tables_[operation.args[0]].emplace(operation.immediate, wire);
    }
  }

  std::optional<Circuit> run(std::vector<Wave> waves) {
    const std::vector<long double> sizes = sizes_of(from_);
    for (auto& [look_ups, others] : waves) {
      // A table is evaluated once for a whole group, so look-ups with the same tables go together.
      std::ranges::stable_sort(look_ups, [&](WireId a, WireId b) {
        using Table = std::pair<const int64_t, WireId>;
        return std::ranges::lexicographical_compare(tables_[a], tables_[b], {}, &Table::first, &Table::first);
      });
      for (size_t first = 0; first < look_ups.size(); first += blocks_) {
        const auto group = std::span(look_ups).subspan(first, std::min(blocks_, look_ups.size() - first));
        long double masked = 0;
        for (const WireId wire : group) masked += sizes[from_.operations[wire].args[0]];
        if (masked > kLargestMasked) return std::nullopt;
        look_up(group);
      }
      for (const WireId wire : others) copy(wire);
    }
    for (Reading& reading : to_.readings) {
      if (reading.wire != kNoWire) reading.wire = renamed_[reading.wire];
      // A value repeated along its row, but now only the first block holds it.
      reading.column %= period_;
    }
    return std::move(to_);
  }

 private:
  void copy(WireId wire) {
    Operation operation = from_.operations[wire];
    if (operation.primitive == Primitive::Extract) return;
    for (WireId& operand : operation.args) operand = operand == kNoWire ? kNoWire : renamed_[operand];
    renamed_[wire] = to_.add(operation);
  }

  /// Adds an operation whose result has the level and the scale of its first operand.
  WireId after(WireId first, Primitive primitive, int64_t immediate, WireId second = kNoWire) {
    Operation operation = to_.operations[first];
    operation.primitive = primitive;
    operation.args = {first, second, kNoWire};
    operation.immediate = immediate;
    return to_.add(operation);
  }

  WireId rotated(WireId wire, size_t blocks) {
    return after(wire, Primitive::Rotate, static_cast<int64_t>(blocks * period_));
  }

  /// Returns the masked operands, with the one at position i moved i blocks to the left.
  WireId joined(std::span<const WireId> group) {
    if (group.size() == 1) {
      const WireId masked = after(renamed_[from_.operations[group[0]].args[0]], Primitive::MultiplyPlain, mask_);
      to_.operations[masked].scale *= parameters_.primes[to_.operations[masked].level];
      return masked;
    }
    const size_t half = std::bit_ceil(group.size()) / 2;
    const WireId first = joined(group.first(half));
    return after(first, Primitive::Add, 0, rotated(joined(group.subspan(half)), half));
  }

  /// Returns `moved[0]`, rotated by some blocks. It goes by powers of two, so that `joined` and it have the same keys.
  WireId rotated_from(std::map<size_t, WireId>& moved, size_t blocks) {
    if (const auto known = moved.find(blocks); known != moved.end()) return known->second;
    const size_t step = size_t{1} << std::countr_zero(blocks);
    const WireId result = rotated(rotated_from(moved, blocks - step), step);
    return moved[blocks] = result;
  }

  void look_up(std::span<const WireId> group) {
    const Operation& first = from_.operations[group[0]];
    const WireId operand = after(joined(group), Primitive::Rescale, 0);
    to_.operations[operand].level -= 1;
    to_.operations[operand].scale = from_.operations[first.args[0]].scale;
    Operation shared = first;
    shared.args[0] = operand;
    const WireId raised = to_.add(shared);

    std::map<int64_t, std::map<size_t, WireId>> results;
    for (size_t i = 0; i < group.size(); ++i) {
      for (const auto& [table, wire] : tables_[group[i]]) {
        if (!results.contains(table)) results[table][0] = after(raised, Primitive::Extract, table);
        renamed_[wire] = rotated_from(results[table], (blocks_ - i) % blocks_);
      }
    }
  }

  const Circuit& from_;
  const Parameters& parameters_;
  size_t period_ = from_.longest_period();
  size_t blocks_;
  Circuit to_;
  std::vector<WireId> renamed_;
  int64_t mask_ = std::ssize(from_.constants);
  /// For each look-up, the wires that hold its results, by their tables.
  std::map<WireId, std::multimap<int64_t, WireId>> tables_;
};

}  // namespace

std::optional<Circuit> share_look_ups(const Circuit& circuit, const Parameters& parameters) {
  std::vector<Wave> waves = waves_of(circuit);
  size_t widest = 1;
  for (const Wave& wave : waves) widest = std::max(widest, wave.look_ups.size());
  const size_t room = parameters.slots() / circuit.longest_period();
  const size_t blocks = std::min({std::bit_ceil(widest), room, size_t{1} << kLog2MostBlocks});
  return blocks > 1 ? Sharer(circuit, parameters, blocks).run(std::move(waves)) : std::nullopt;
}

}  // namespace t2::radix
