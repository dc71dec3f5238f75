#include "compiler/ir/array/fold_scalings.hpp"

#include <algorithm>

namespace t2 {
namespace {

/// Adds to each element the public factors of the products that a term makes for it.
void add_weights(const ArrayTerm& term, std::vector<double>& sums) {
  TermWalk walk(term);
  walk.for_each_product([&](size_t tap) { sums[walk.result()] += walk.weight(tap); });
}

/// Returns the term with one more weight, `values[position]`.
ArrayTerm weighted(ArrayTerm term, const std::vector<double>& values, const Varying& position) {
  Words words;
  for_each_turn(position.loops(), {&position}, [&](const Cursor& x) {
    // A position is out of range only where a guard fails.
    const auto at = static_cast<size_t>(x.word(0));
    words.push_back(std::bit_cast<int64_t>(at < values.size() ? values[at] : 0));
  });
  term.weights.push_back(Varying::of_words(position.loops(), std::move(words), true));
  return term;
}

class Folder {
 public:
  explicit Folder(ArrayGraph& graph) : graph_(graph), readers_(graph.size()), is_printed_(graph.size()) {
    for (const ArrayOutput output : graph.outputs) is_printed_[output.node] = true;
    for (ArrayId id = 0; id < graph.size(); ++id) {
      for (const ArrayTerm& term : graph[id].terms) {
        for (const Read& read : term.reads) readers_[read.node].push_back(id);
      }
    }
  }

  void run() {
    for (ArrayId id = 0; id < graph_.size(); ++id) fold_backwards(graph_.nodes[id]);
    for (ArrayId id = 0; id < graph_.size(); ++id) fold_forwards(id);
  }

 private:
  bool is_scaling(const ArrayTerm& term, size_t size) const {
    return term.reads.size() == 1 && term.takes_a_level() && term.guards.empty() &&
           graph_[term.reads[0].node].size == size && term.copies_in_place(size);
  }

  void fold_backwards(ArrayNode& node) {
    for (ArrayTerm& term : std::exchange(node.terms, {})) {
      const ArrayId source = is_scaling(term, node.size) ? term.reads[0].node : kNoArray;
      if (source == kNoArray || graph_[source].kind != ArrayNode::Kind::Linear || is_printed_[source] ||
          graph_[source].is_assumed || readers_[source].size() > 1 ||
          std::ranges::none_of(graph_[source].terms, &ArrayTerm::takes_a_level)) {
        node.terms.push_back(std::move(term));
        continue;
      }
      std::vector<double> factors(node.size);
      add_weights(term, factors);
      for (const ArrayTerm& inner : std::exchange(graph_.nodes[source].terms, {})) {
        node.terms.push_back(weighted(inner, factors, inner.result));
        for (const Read& read : inner.reads)
          std::ranges::replace(readers_[read.node], source, static_cast<ArrayId>(&node - graph_.nodes.data()));
      }
    }
  }

  void fold_forwards(ArrayId id) {
    const ArrayNode& node = graph_[id];
    const auto is_secret = [](const ArrayTerm& term) { return !term.reads.empty(); };
    const auto scaling = std::ranges::find_if(node.terms, is_secret);
    const auto has_weights_for_it = [&](ArrayId reader) {
      return graph_[reader].kind == ArrayNode::Kind::Linear &&
             std::ranges::all_of(graph_[reader].terms, [&](const ArrayTerm& term) {
               return !is_secret(term) || term.reads[0].node != id || term.takes_a_level();
             });
    };
    if (is_printed_[id] || node.is_assumed || std::ranges::count_if(node.terms, is_secret) != 1 ||
        !is_scaling(*scaling, node.size) || !std::ranges::all_of(readers_[id], has_weights_for_it))
      return;

    std::vector<double> factors(node.size);
    std::vector<double> offsets(node.size);
    for (const ArrayTerm& term : node.terms) add_weights(term, is_secret(term) ? factors : offsets);
    for (const ArrayId reader : readers_[id]) {
      std::vector<ArrayTerm>& terms = graph_.nodes[reader].terms;
      for (size_t i = 0, count = terms.size(); i < count; ++i) {
        if (!is_secret(terms[i]) || terms[i].reads[0].node != id) continue;
        const Varying position = terms[i].reads[0].position;
        if (node.terms.size() > 1) terms.emplace_back(weighted(terms[i], offsets, position)).reads.clear();
        terms[i] = weighted(terms[i], factors, position);
        terms[i].reads[0].node = scaling->reads[0].node;
      }
    }
  }

  ArrayGraph& graph_;
  /// By node, the node of each term that reads it.
  std::vector<std::vector<ArrayId>> readers_;
  std::vector<bool> is_printed_;
};

}  // namespace

void fold_scalings(ArrayGraph& graph) { Folder(graph).run(); }

}  // namespace t2
