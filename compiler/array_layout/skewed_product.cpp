#include "compiler/array_layout/skewed_product.hpp"

#include <cmath>

namespace t2 {
namespace {

size_t parts_of(size_t length, size_t part) { return (length + part - 1) / part; }

}  // namespace

std::vector<SkewedProduct> SkewedProduct::propose(const ArrayNode& node, Geometry geometry) {
  const ArrayTerm& term = node.terms[0];
  const size_t taps = count_turns(term.summed());
  const Loops rows = without(term.result.loops(), term.reads[1].position.loops());
  const Loops columns = without(without(term.result.loops(), term.reads[0].position.loops()), rows);
  if (geometry.rows > 1 || !term.guards.empty() || taps == 1 || rows.empty() || columns.empty()) return {};

  SkewedProduct product(term, geometry);
  const std::array axes = {without(term.result.loops(), united(rows, columns)), rows, columns};
  for (size_t axis = 0; axis < 3; ++axis) {
    for_each_turn(axes.at(axis), {&term.result},
                  [&](const Cursor& x) { product.sites_.at(axis).push_back(static_cast<size_t>(x.word(0))); });
  }
  std::vector<SkewedProduct> proposed;
  const auto propose = [&](size_t blocks, size_t reach, size_t longest_side) {
    product.blocks_ = blocks;
    product.steps_ = parts_of(taps, blocks);
    product.reach_ = parts_of(product.steps_, parts_of(product.steps_, reach));
    const auto cut = [&](size_t axis, size_t most) {
      product.tiles_.at(axis) = parts_of(product.sites_.at(axis).size(), most);
      product.tile_.at(axis) = parts_of(product.sites_.at(axis).size(), product.tiles_.at(axis));
    };
    const size_t room = geometry.slots() / blocks;
    cut(2, longest_side);
    for (const bool pads : {false, true}) {
      if (pads && std::has_single_bit(product.width())) break;
      product.pads_ = pads;
      if (room / product.width() < product.reach_) break;
      cut(1, room / product.width() - product.reach_ + 1);
      cut(0, room / (product.width() * product.height()));
      if (blocks == 1 || product.ciphertexts() == 1) proposed.push_back(product);
    }
  };
  for (size_t blocks = 1; blocks < 2 * taps && blocks <= geometry.slots(); blocks *= 2) {
    for (const size_t rounds : {1U, 2U}) propose(blocks, parts_of(parts_of(taps, blocks), rounds), SIZE_MAX / 2);
  }
  const auto side = static_cast<size_t>(std::sqrt(geometry.slots()));
  for (const size_t reach : {side / 8, side / 4, side / 2}) propose(1, reach, side - reach + 1);
  return proposed;
}

ArrayLayout SkewedProduct::result() const {
  ArrayLayout layout{std::vector(count_turns(term_->result.loops()), kNowhere)};
  for (size_t item = 0; item < sites_[0].size(); ++item) {
    for (size_t row = 0; row < sites_[1].size(); ++row) {
      for (size_t column = 0; column < sites_[2].size(); ++column) {
        const size_t ciphertext = (item / tile_[0] * tiles_[1] + row / tile_[1]) * tiles_[2] + column / tile_[2];
        const size_t slot = (item % tile_[0] * height() + row % tile_[1]) * width() + column % tile_[2];
        layout.places[site({item, row, column})] = static_cast<uint32_t>(ciphertext * geometry_.slots() + slot);
      }
    }
  }
  layout.measure(geometry_);
  layout.copies = folds();
  return layout;
}

Wanted SkewedProduct::operand(size_t read, size_t ciphertext, size_t round) const {
  const Index first = {ciphertext / (tiles_[1] * tiles_[2]) * tile_[0], ciphertext / tiles_[2] % tiles_[1] * tile_[1],
                       ciphertext % tiles_[2] * tile_[2]};
  // The first operand keeps its row and slides along the columns, and the second does the opposite.
  const size_t kept = 1 + read;
  const size_t slid = 2 - read;
  const auto length = [&](size_t axis) { return std::min(tile_.at(axis), sites_.at(axis).size() - first.at(axis)); };
  Wanted wanted(geometry_.slots(), kAnything);
  TermWalk walk(*term_);
  for (size_t item = 0; item < length(0); ++item) {
    for (size_t line = 0; line < length(kept); ++line) {
      Index index = {first[0] + item, 0, 0};
      index.at(kept) = first.at(kept) + line;
      walk.seek(site(index));
      for (size_t block = 0; block < blocks_; ++block) {
        for (size_t along = 0; along < length(slid) + steps_in(round) - 1; ++along) {
          const size_t tap = (line + along + round * reach_ + block * steps_) % (blocks_ * steps_);
          const size_t slot = read == 0 ? line * width() + along : along * width() + line;
          wanted[block * (geometry_.slots() / blocks_) + item * width() * height() + slot] =
              tap < walk.taps() ? static_cast<int32_t>(walk.position(read, tap)) : kZero;
        }
      }
    }
  }
  return wanted;
}

}  // namespace t2
