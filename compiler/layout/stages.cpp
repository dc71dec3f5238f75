#include "compiler/layout/stages.hpp"

#include <bit>
#include <set>

#include "compiler/layout/diagonals.hpp"
#include "compiler/layout/running_sums.hpp"

namespace t2 {
namespace {

constexpr size_t kDiagonalsInAFold = 4;
/// The few powers of a short polynomial can gain by sharing a ciphertext, and so are still moved.
constexpr uint32_t kMostMovedPowers = 6;

class Stages {
 public:
  Stages(const Terms& terms, size_t row_length, std::unordered_map<NodeId, NodeId> previous)
      : terms_(terms), row_length_(row_length), below_(terms.graph().size()), previous_(std::move(previous)) {
    for (const auto& [sum, before] : previous_) is_running_.insert({sum, before});
    find_shared();
  }

  StagedLayout run() {
    std::vector<bool> is_output(below_.size());
    for (const Output& output : terms_.graph().outputs) is_output[output.node] = true;
    std::map<uint32_t, std::vector<NodeId>> stages;
    for (NodeId id = 0; id < below_.size(); ++id) {
      const auto link = previous_.find(id);
      terms_.for_each_operand(id, [&](NodeId operand) {
        if (link == previous_.end() || link->second != operand)
          below_[id] = std::max(below_[id], below_[operand] + (is_moved(operand) ? 1 : 0));
      });
      if (is_running_.contains(id)) {
        extend_chain(id);
        stages.try_emplace(below_[id]);
      } else if (is_moved(id) || (is_output[id] && terms_.role(id) != Role::Other)) {
        stages[below_[id]].push_back(id);
      }
    }
    if (stages.size() < 2 && chains_.empty()) return {};
    for (auto& [stage, nodes] : stages) {
      lay_out_chains(stage, nodes);
      if (!nodes.empty()) lay_out(nodes);
    }
    return {std::move(packs_), std::move(homes_), std::move(scans_), std::move(previous_)};
  }

 private:
  /// A slot for each node of a stage, numbered as if the row of slots had no end.
  using Layout = std::vector<size_t>;

  /// The steps of a polynomial are read several times, but all in one slot, so they need not move. A node counts as
  /// shared if several users read it beside other variables, or if several such results are functions of it alone.
  void find_shared() {
    std::vector<uint32_t> outside_users(below_.size());
    std::vector<uint32_t> results(below_.size());
    std::vector<uint32_t> products(below_.size());
    for (NodeId id = 0; id < below_.size(); ++id) {
      if (terms_.role(id) == Role::Product && terms_.variable(id) != id) ++products[terms_.variable(id)];
      terms_.for_each_operand(id, [&](NodeId operand) {
        if (terms_.variable(id) == id && outside_users[operand]++ == 0) ++results[terms_.variable(operand)];
      });
    }
    for (const Output& output : terms_.graph().outputs) {
      if (terms_.role(output.node) != Role::Other) ++results[terms_.variable(output.node)];
    }
    for (NodeId id = 0; id < below_.size(); ++id) {
      const bool is_in_polynomial =
          terms_.is_shared(id) && products[terms_.variable(id)] > (previous_.empty() ? kMostMovedPowers : 0);
      is_shared_.push_back(terms_.is_shared(id) && (!is_in_polynomial || outside_users[id] > 1 || results[id] > 2));
    }
  }

  bool is_moved(NodeId id) const {
    const bool is_long = terms_.role(id) == Role::Sum && terms_.sum(id).terms.size() > Terms::kShortSum;
    return is_running_.contains(id) || (is_shared_[id] && (terms_.depth(id) > 0 || below_[id] > 0 || is_long));
  }

  /// Adds a running sum to its chain. If that is full, or the sum needs a later stage, it starts a chain of its own.
  void extend_chain(NodeId id) {
    if (const auto link = previous_.find(id); link != previous_.end()) {
      const NodeId before = link->second;
      const size_t chain = chain_of_.at(before);
      if (below_[id] <= below_[before] && 2 * chains_[chain].size() < row_length_) {
        below_[id] = below_[before];
        chains_[chain_of_[id] = chain].push_back(id);
        return;
      }
      below_[id] = std::max(below_[id], below_[before] + 1);
      previous_.erase(link);
    }
    chain_of_[id] = chains_.size();
    chains_by_stage_[below_[id]].push_back(chains_.size());
    chains_.push_back({id});
  }

  /// Interleaves the chains of a stage that have about one length, so that they share their rotations. A chain of one
  /// joins the stage's other nodes.
  void lay_out_chains(uint32_t stage, std::vector<NodeId>& others) {
    std::map<size_t, std::vector<size_t>> by_length;
    for (const size_t chain : chains_by_stage_[stage]) by_length[std::bit_ceil(chains_[chain].size())].push_back(chain);
    for (const size_t chain : by_length[1])
      others.insert(std::ranges::lower_bound(others, chains_[chain][0]), chains_[chain][0]);
    by_length.erase(1);
    for (const auto& [length, alike] : by_length) {
      const size_t stride = std::min(std::bit_ceil(alike.size()), row_length_ / 2 / length);
      for (size_t i = 0; i < alike.size(); ++i) {
        if (i % stride == 0) {
          scans_[packs_.size()] = stride;
          packs_.push_back({std::vector(2 * length * stride, kNoNode)});
        }
        size_t slot = i % stride;
        for (const NodeId id : chains_[alike[i]]) {
          packs_.back().slots[slot] = id;
          homes_[id] = {packs_.size() - 1, std::exchange(slot, slot + stride)};
        }
      }
    }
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
  std::vector<bool> is_shared_;
  std::vector<Pack> packs_;
  std::unordered_map<NodeId, Home> homes_;

  std::unordered_map<NodeId, NodeId> previous_;
  std::set<NodeId> is_running_;
  std::vector<std::vector<NodeId>> chains_;
  std::unordered_map<NodeId, size_t> chain_of_;
  std::map<uint32_t, std::vector<size_t>> chains_by_stage_;
  std::map<size_t, size_t> scans_;
};

}  // namespace

StagedLayout lay_out_stages(const Terms& terms, size_t row_length, bool scans) {
  std::unordered_map<NodeId, NodeId> previous;
  if (scans) previous = find_running_sums(terms);
  return scans && previous.empty() ? StagedLayout() : Stages(terms, row_length, std::move(previous)).run();
}

}  // namespace t2
