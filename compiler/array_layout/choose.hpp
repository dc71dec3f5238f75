// Chooses a layout for every array of a graph, by a beam search on costs that are estimated from counts.
#pragma once

#include "compiler/array_layout/analysis.hpp"
#include "compiler/array_layout/skewed_product.hpp"
#include "compiler/plan/plan.hpp"

namespace t2 {

/// How one linear map runs.
struct MapChoice {
  const LinearMap* map = nullptr;
  SharedLayout source;
  uint32_t folds = 0;
  bool only_forward = false;
};

/// How one node that does not float is made: by a sum of maps, or as a skewed product.
struct NodeChoice {
  SharedLayout result;
  std::vector<MapChoice> maps;
  std::optional<SkewedProduct> skewed;
};

struct LayoutChoice {
  Geometry geometry;
  /// By node. A floating node has none.
  std::vector<std::shared_ptr<const NodeChoice>> nodes;
  double cost = 0;
  double uploads = 0;
  /// What `excess_of_upload` gives for the finished choice.
  double excess = 0;
};

/// The client repeats inputs to save the server work, but should not send more than twice the ciphertexts that its data
/// fills. Returns by how many ciphertexts an upload passes that, weighted so that a search avoids it where it can.
double excess_of_upload(double uploads, const ArrayGraph& graph, Geometry geometry);

/// Returns a few choices, the cheapest first. `ring` has the scheme and the degree.
std::vector<LayoutChoice> choose_layouts(const ArrayGraph& graph, const std::vector<NodeFacts>& facts,
                                         Geometry geometry, const Parameters& ring);

}  // namespace t2
