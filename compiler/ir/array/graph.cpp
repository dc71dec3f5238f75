#include "compiler/ir/array/graph.hpp"

#include <algorithm>
#include <cmath>

namespace t2 {
namespace {

std::vector<const Varying*> parts_of(const ArrayTerm& term) {
  std::vector<const Varying*> parts;
  ArrayTerm::for_each_part(term, [&](const Varying& part) { parts.push_back(&part); });
  return parts;
}

}  // namespace

bool ArrayTerm::copies_in_place(size_t size) const {
  if (!result.is_affine() || result.at.constant != 0 || count_turns(loops) != size) return false;
  auto strides = result.at.strides;
  std::ranges::sort(strides, {}, &std::pair<Loop, int64_t>::second);
  int64_t covered = 1;
  for (const auto& [loop, stride] : strides)
    covered = stride == covered ? covered * static_cast<int64_t>(loop.length) : 0;
  return std::cmp_equal(covered, size) &&
         std::ranges::all_of(reads, [&](const Read& read) { return read.position == result; });
}

bool ArrayTerm::takes_a_level() const {
  return reads.size() == 2 || (reads.size() == 1 && (!weights.empty() || scale != std::floor(scale)));
}

std::vector<ArrayId> ArrayNode::sources() const {
  std::vector<ArrayId> sources;
  for (const ArrayTerm& term : terms) {
    for (const Read& read : term.reads) {
      if (std::ranges::count(sources, read.node) == 0) sources.push_back(read.node);
    }
  }
  return sources;
}

void ArrayNode::for_each_argument(const std::function<void(size_t)>& visit) const {
  TermWalk walk(terms[0]);
  walk.for_each_product([&](size_t) { visit(walk.result()); });
}

bool ArrayGraph::has_functions() const {
  return std::ranges::any_of(nodes, [](const ArrayNode& node) { return node.function.has_value(); });
}

double ArrayGraph::turns() const {
  double turns = 0;
  for (const ArrayNode& node : nodes) {
    for (const ArrayTerm& term : node.terms) turns += static_cast<double>(count_turns(term.loops));
  }
  return turns;
}

void ArrayGraph::prune() {
  std::vector<bool> is_needed(size());
  for (const ArrayOutput output : outputs) is_needed[output.node] = true;
  for (ArrayId id = size(); id-- > 0;) {
    if (nodes[id].kind == ArrayNode::Kind::Input) is_needed[id] = true;
    for (const ArrayId source : nodes[id].sources()) is_needed[source] = is_needed[source] || is_needed[id];
  }
  std::vector<ArrayId> renamed(size());
  std::vector<ArrayNode> kept;
  for (ArrayId id = 0; id < size(); ++id) {
    if (!is_needed[id]) continue;
    renamed[id] = static_cast<ArrayId>(kept.size());
    for (ArrayTerm& term : kept.emplace_back(std::move(nodes[id])).terms) {
      for (Read& read : term.reads) read.node = renamed[read.node];
    }
  }
  nodes = std::move(kept);
  for (ArrayOutput& output : outputs) output.node = renamed[output.node];
}

TermWalk::TermWalk(const ArrayTerm& term)
    : term_(term),
      parts_(parts_of(term)),
      cursor_(term.result.loops(), parts_),
      taps_(count_turns(term.summed())),
      first_weight_(1 + term.guards.size()),
      first_read_(first_weight_ + term.weights.size()) {
  for (const Varying* part : parts_) tables_.push_back(part->table ? part->table->data() : nullptr);
  offsets_.reserve(taps_ * parts_.size());
  for_each_turn(term.summed(), parts_, [&](const Cursor& tap) {
    for (size_t part = 0; part < parts_.size(); ++part)
      offsets_.push_back(tap.position(part) - parts_[part]->at.constant);
  });
}

}  // namespace t2
