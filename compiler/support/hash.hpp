#pragma once

#include <xxhash.h>

#include <iterator>

namespace t2 {

/// Hashes a contiguous range of plain integers.
template <typename Range>
size_t hash_bytes(const Range& items) {
  return XXH3_64bits(std::data(items), std::size(items) * sizeof(*std::data(items)));
}

struct HashBytes {
  template <typename Range>
  size_t operator()(const Range& items) const {
    return hash_bytes(items);
  }
};

}  // namespace t2
