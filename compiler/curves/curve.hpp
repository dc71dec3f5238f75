// A curve is the part of a program that depends on one value alone. Plain intervals forget that two uses of a value are
// equal, so they bound `1.5*s - 0.5*s*s*s` by 2 where it stays within 1. A curve is bounded as a function instead.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/support/bounds.hpp"

namespace t2 {

/// A weighted sum of earlier steps plus an offset, or else the product of two.
struct CurveStep {
  struct Term {
    uint32_t step = 0;
    double weight = 1;

    auto operator<=>(const Term&) const = default;
  };

  std::vector<Term> terms;
  double offset = 0;
  bool is_product = false;

  static CurveStep product(uint32_t a, uint32_t b) { return {{{a}, {b}}, 0, true}; }
  auto operator<=>(const CurveStep&) const = default;
};

/// Step 0 is the variable, and has no terms.
using Curve = std::vector<CurveStep>;

/// A curve within a graph or a circuit, with the number of the node that each step stands for.
struct FoundCurve {
  std::vector<uint32_t> nodes;
  Curve steps;
};

/// Gathers the curves of a graph, whose nodes it must be given in order.
class CurveFinder {
 public:
  /// The finder looks up the operands, so here the terms of `step` name nodes. A node that is not added, or whose
  /// operands lie on different curves, is a variable.
  void add(uint32_t node, CurveStep step);
  /// Returns the curves on which plain intervals could lose something, in the order of their variables.
  std::vector<FoundCurve> take();

 private:
  struct Place {
    uint32_t variable;
    uint32_t step;
  };

  std::unordered_map<uint32_t, Place> places_;
  std::unordered_map<uint32_t, FoundCurve> by_variable_;
};

/// What holds of a curve wherever its variable lies in a domain.
struct Enclosure {
  std::vector<Bounds> ranges;
  /// If gains were asked for, `gains[i][j]` bounds the derivative of step i by an error in step j, for j up to i.
  std::vector<std::vector<double>> gains;

  void join(const Enclosure& other);
};

std::vector<Bounds> ranges_of(const Curve& curve, Bounds domain);
Enclosure with_gains(const Curve& curve, Bounds domain);

}  // namespace t2
