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

double key_switch_transforms(double primes, double special);
/// Returns the least work that a product by a public vector takes.
double least_vector_product(const Parameters& parameters);
/// Returns the least work of any circuit with `depth` dependent products.
double least_work_of_depth(uint32_t depth, const Parameters& parameters);

/// Sums the work of all operations. For a circuit that is not planned yet, the sum is a lower bound.
double total_work(const Circuit& circuit, const Parameters& parameters);

/// Returns an operation's work at the library's price. For an input, that includes the client's work and the time on
/// the wire.
double cost_of(const Operation& operation, const Circuit& circuit, const Parameters& parameters,
               const RingCapabilities& library);
/// Returns all that the user of a ring circuit waits for, in units of work: the server, the client, the bytes each way,
/// and a share of the keys. For a circuit that is not planned yet, this is a lower bound.
double total_cost(const Circuit& circuit, const Parameters& parameters, const RingCapabilities& library);

/// Returns the share of one key that an evaluation bears.
double key_cost(double primes, const Parameters& parameters);

/// Returns the cost of one input ciphertext, under planned parameters.
double upload_cost(const Parameters& parameters);

/// What each step costs at one level, for pricing a circuit from counts before it is built.
struct Prices {
  Prices(const Parameters& parameters, const RingCapabilities& library, uint16_t level);

  double rotation;
  /// One of several rotations of a ciphertext, whose results are only multiplied by public vectors.
  double hoisted_rotation;
  /// These two include the addition that follows.
  double vector_product;
  double product;
  /// An upload or a download.
  double exchange;
};

}  // namespace t2
