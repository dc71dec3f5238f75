#include "compiler/layout/stages.hpp"

#include <bit>
#include <set>

#include "compiler/layout/diagonals.hpp"

namespace t2 {
namespace {

constexpr size_t kDiagonalsInAFold = 4;

class Stages {
 public:
  Stages(const Terms& terms, size_t row_length)
      : terms_(terms), row_length_(row_length), below_(terms.graph().size()) {}

  StagedLayout run() {
    std::vector<bool> is_output(below_.size());
    for (const Output& output : terms_.graph().outputs) is_output[output.node] = true;
    std::map<uint32_t, std::vector<NodeId>> stages;
    for (NodeId id = 0; id < below_.size(); ++id) {
      terms_.for_each_operand(id, [&](NodeId operand) {
        below_[id] = std::max(below_[id], below_[operand] + (is_moved(operand) ? 1 : 0));
      });
      if (is_moved(id) || (is_output[id] && terms_.role(id) != Role::Other)) stages[below_[id]].push_back(id);
    }
    if (stages.size() < 2) return {};
    for (const auto& [stage, nodes] : stages) lay_out(nodes);
    return {std::move(packs_), std::move(homes_)};
  }

 private:
  /// A slot for each node of a stage, numbered as if the row of slots had no end.
  using Layout = std::vector<size_t>;

  bool is_moved(NodeId id) const {
    const bool is_long = terms_.role(id) == Role::Sum && terms_.sum(id).terms.size() > Terms::kShortSum;
    return terms_.is_shared(id) && (terms_.depth(id) > 0 || below_[id] > 0 || is_long);
  }

  /// Returns the homes of the values that a node reads from earlier stages.
  std::vector<Home> sources(NodeId id) const {
    std::vector<Home> found;
    for (std::vector<NodeId> pending = {id}; !pending.empty();) {
      const NodeId node = pending.back();
      pending.pop_back();
      terms_.for_each_operand(node, [&](NodeId operand) {
        if (const auto home = homes_.find(operand); home != homes_.end()) {
          found.push_back(home->second);
        } else if (below_[operand] > 0) {
          pending.push_back(operand);
        }
      });
    }
    return found;
  }

  /// Puts each node in the slot of its first source, or a period further on if that is taken. This suits a stencil.
  Layout above_sources(const std::vector<std::vector<Home>>& read) const {
    Layout layout;
    std::map<size_t, size_t> taken;
    size_t period = 1;
    for (const std::vector<Home>& homes : read) {
      const Home first = std::ranges::min(homes, {}, [](Home home) { return std::pair(~home.pack, home.slot); });
      layout.push_back(first.slot);
      period = std::max(period, packs_[first.pack].period());
    }
    for (size_t& slot : layout) slot += period * taken[slot]++;
    return layout;
  }

  size_t period_of(const Layout& layout) const {
    return std::min(std::bit_ceil(std::ranges::max(layout) + 1), row_length_);
  }

  /// Returns a layout's cost in diagonals. A longer period costs more, since the next stage must fold it again.
  size_t cost(const Layout& layout, const std::vector<std::vector<Home>>& read) const {
    const size_t period = period_of(layout);
    std::set<std::tuple<size_t, size_t, int64_t>> used;
    for (size_t i = 0; i < layout.size(); ++i) {
      for (const Home home : read[i]) {
        used.emplace(layout[i] / period, home.pack,
                     diagonal_of({layout[i] % period, home.slot}, period, packs_[home.pack].period()));
      }
    }
    return used.size() + kDiagonalsInAFold * std::bit_width(period);
  }

  void lay_out(const std::vector<NodeId>& nodes) {
    Layout layout;
    std::vector<std::vector<Home>> read;
    for (const NodeId id : nodes) {
      layout.push_back(layout.size());
      read.push_back(sources(id));
    }
    if (below_[nodes[0]] > 0) {
      Layout other = above_sources(read);
      if (cost(other, read) < cost(layout, read)) layout = std::move(other);
    }
    const size_t period = period_of(layout);
    const size_t first = packs_.size();
    packs_.resize(first + std::ranges::max(layout) / period + 1, {std::vector(period, kNoNode)});
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Home home{first + layout[i] / period, layout[i] % period};
      packs_[home.pack].slots[home.slot] = nodes[i];
      if (is_moved(nodes[i])) homes_[nodes[i]] = home;
    }
  }

  const Terms& terms_;
  size_t row_length_;
  /// The longest chain of moved nodes under each node.
  std::vector<uint32_t> below_;
  std::vector<Pack> packs_;
  std::unordered_map<NodeId, Home> homes_;
};

}  // namespace

StagedLayout lay_out_stages(const Terms& terms, size_t row_length) { return Stages(terms, row_length).run(); }

}  // namespace t2
