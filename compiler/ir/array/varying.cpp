#include "compiler/ir/array/varying.hpp"

#include <algorithm>

namespace t2 {
namespace {

int64_t wrapping_multiply_add(int64_t a, int64_t b, int64_t c) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b) + static_cast<uint64_t>(c));
}

}  // namespace

Loops united(const Loops& a, const Loops& b) {
  Loops both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

Loops without(const Loops& a, const Loops& b) {
  Loops rest;
  std::ranges::set_difference(a, b, std::back_inserter(rest));
  return rest;
}

size_t count_turns(const Loops& loops) {
  size_t turns = 1;
  for (const Loop loop : loops) {
    if (__builtin_mul_overflow(turns, loop.length, &turns)) return SIZE_MAX;
  }
  return turns;
}

Affine Affine::counter_of(Loop loop) { return loop.length > 1 ? Affine{0, {{loop, 1}}} : Affine{}; }

Affine Affine::turn_of(const Loops& loops) {
  Affine turn;
  for (const Loop loop : loops) turn = turn * static_cast<int64_t>(loop.length) + counter_of(loop);
  return turn;
}

int64_t Affine::stride_of(Loop loop) const {
  const auto found = std::ranges::find(strides, loop, &std::pair<Loop, int64_t>::first);
  return found == strides.end() ? 0 : found->second;
}

Affine operator+(const Affine& a, const Affine& b) {
  Affine sum{wrapping_multiply_add(a.constant, 1, b.constant), a.strides};
  for (const auto& [loop, stride] : b.strides) {
    auto place = std::ranges::lower_bound(sum.strides, loop, {}, &std::pair<Loop, int64_t>::first);
    if (place == sum.strides.end() || place->first != loop) place = sum.strides.insert(place, {loop, 0});
    place->second = wrapping_multiply_add(place->second, 1, stride);
    if (place->second == 0) sum.strides.erase(place);
  }
  return sum;
}

Affine operator*(const Affine& a, int64_t factor) {
  Affine product{wrapping_multiply_add(a.constant, factor, 0)};
  for (const auto& [loop, stride] : a.strides) {
    if (const int64_t scaled = wrapping_multiply_add(stride, factor, 0)) product.strides.emplace_back(loop, scaled);
  }
  return product;
}

Varying Varying::of_words(const Loops& loops, Words words, bool is_real) {
  if (std::ranges::adjacent_find(words, std::not_equal_to()) == words.end()) return {{words.at(0)}, nullptr, is_real};
  return {Affine::turn_of(loops), std::make_shared<const Words>(std::move(words)), is_real};
}

Loops Varying::loops() const {
  Loops loops;
  loops.reserve(at.strides.size());
  for (const auto& [loop, stride] : at.strides) loops.push_back(loop);
  return loops;
}

Varying Varying::on_turn(Loop loop, size_t turn) const {
  const Affine moved = (Affine{static_cast<int64_t>(turn)} + Affine::counter_of(loop) * -1) * at.stride_of(loop);
  return Varying{at + moved, table, is_real}.simplified();
}

Varying Varying::simplified() && {
  if (table && at.strides.empty()) return {{(*table)[static_cast<size_t>(at.constant)]}, nullptr, is_real};
  return std::move(*this);
}

bool Varying::operator==(const Varying& other) const {
  return at == other.at && is_real == other.is_real &&
         (table == other.table || (table && other.table && *table == *other.table));
}

Cursor::Cursor(const Loops& loops, std::span<const Varying* const> values)
    : counters_(loops.size()), turns_(count_turns(loops)) {
  for (const Loop loop : loops) {
    lengths_.push_back(loop.length);
    for (const Varying* value : values) strides_.push_back(value->at.stride_of(loop));
  }
  for (const Varying* value : values) {
    positions_.push_back(value->at.constant);
    tables_.push_back(value->table ? value->table->data() : nullptr);
  }
}

void Cursor::move(size_t loop, size_t counter) {
  const auto steps = static_cast<int64_t>(counter - counters_[loop]);
  counters_[loop] = counter;
  for (size_t i = 0; i < positions_.size(); ++i)
    positions_[i] = wrapping_multiply_add(strides_[loop * positions_.size() + i], steps, positions_[i]);
}

void Cursor::seek(size_t turn) {
  const size_t before = std::exchange(turn_, turn);
  if (turn == before) return;
  if (turn == before + 1 && counters_.back() + 1 < lengths_.back()) {
    move(lengths_.size() - 1, counters_.back() + 1);
    return;
  }
  for (size_t loop = lengths_.size(); loop-- > 0; turn /= lengths_[loop]) move(loop, turn % lengths_[loop]);
}

}  // namespace t2
