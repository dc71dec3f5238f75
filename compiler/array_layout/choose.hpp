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
  /// What a baby step costs, as a share of a rotation. Below 1, each is made straight from the source and has a key.
  double baby_share = 1;
};

/// How one node that does not float is made: by a sum of maps, as a skewed product, or from gathered taps.
struct NodeChoice {
  SharedLayout result;
  std::vector<MapChoice> maps;
  std::optional<SkewedProduct> skewed;
  /// Whether the client gathers the source for each tap of the node's one map, so that nothing rotates.
  bool is_gathered = false;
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

/// For a product of secret arrays, the client could send a slot for every multiply-add. Returns how many ciphertexts it
/// may send without a further charge: twice those that the inputs fill, or any number if there is no such product.
double allowed_upload(const ArrayGraph& graph, const std::vector<NodeFacts>& facts, Geometry geometry);
/// Returns that charge, in ciphertexts. It grows with the square of the excess, so a little more may still be worth it.
double excess_of_upload(double uploads, double allowed);

/// Returns a few choices, the cheapest first. `ring` has the scheme and the degree.
std::vector<LayoutChoice> choose_layouts(const ArrayGraph& graph, const std::vector<NodeFacts>& facts,
                                         Geometry geometry, const Parameters& ring, const RingCapabilities& library);

}  // namespace t2
