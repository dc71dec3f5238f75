// What a planned circuit costs, by kind of operation. It ranks plans; a library's measured prices make it a time.
#pragma once

#include "compiler/plan/plan.hpp"

namespace t2 {

struct Work {
  /// One of the kinds of work that docs/formats.md lists.
  std::string_view kind;
  /// The work in number-theoretic transforms of 4096 words or in bootstraps of the library's cheapest CGGI set.
  double amount = 0;
};

Work work_of(const Operation& operation, const Circuit& circuit, const Parameters& parameters);

/// Returns the least work that a product by a public vector takes.
double least_vector_product(const Parameters& parameters);
/// Returns the least work of any circuit with `depth` dependent products.
double least_work_of_depth(uint32_t depth, const Parameters& parameters);

/// Sums the work of all operations. For a circuit that is not planned yet, the sum is a lower bound.
double total_work(const Circuit& circuit, const Parameters& parameters);

}  // namespace t2
