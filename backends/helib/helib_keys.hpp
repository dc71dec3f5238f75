// Checks that a loaded public key holds the key-switching matrices that a circuit will use.
#pragma once

#include <helib/helib.h>

#include <algorithm>

#include "runner/key_checks.hpp"

namespace t2::runner {

inline bool has_shape(const helib::KeySwitch& matrix, const helib::Context& context) {
  const auto fits = [&](const helib::DoubleCRT& column) {
    if (column.getIndexSet() != context.fullPrimes()) return false;
    for (const long prime : column.getIndexSet()) {
      if (column.getMap()[prime].length() != context.getPhiM()) return false;
    }
    return true;
  };
  return matrix.b.size() == context.getDigits().size() && std::ranges::all_of(matrix.b, fits);
}

/// Checks the matrix that switches from the power of the secret that `from` names, to the secret numbered `to`.
inline void check_matrix(const std::string& name, const helib::PubKey& keys, const helib::SKHandle& from, long to = 0) {
  if (from.isBase(to)) return;
  require_present(name, keys.haveKeySWmatrix(from, to));
  require_shape(name, has_shape(keys.getKeySWmatrix(from, to), keys.getContext()));
}

inline void check_bootstrapping_keys(const helib::PubKey& keys) {
  require_present(kBootstrappingKey, keys.isBootstrappable());
  // A bootstrap switches to a second secret, and multiplies up to three ciphertexts at once.
  check_matrix(kBootstrappingKey, keys, helib::SKHandle(1, 1), 1);
  for (const long power : {2, 3}) check_matrix(kRelinearisationKey, keys, helib::SKHandle(power, 1));
  // A bootstrap rotates along each dimension of the slots, and along dimension -1, which is the Frobenius map.
  const helib::PAlgebra& group = keys.getContext().getZMStar();
  for (long dimension = -1; dimension < group.numOfGens(); ++dimension) {
    const long order = dimension < 0 ? group.getOrdP() : group.OrderOf(dimension);
    for (long steps = 1; steps < order; ++steps)
      check_matrix("a rotation key of the bootstrap", keys, helib::SKHandle(1, group.genToPow(dimension, steps)));
  }
}

}  // namespace t2::runner
