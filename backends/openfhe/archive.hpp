// OpenFHE's own serialisation, for objects that hold no context. Our contexts have types that it has not registered.
#pragma once

#include <utils/serial.h>

namespace t2::runner {

template <typename... Objects>
void archive(std::ostream& stream, const Objects&... objects) {
  cereal::PortableBinaryOutputArchive{stream}(objects...);
}

template <typename... Objects>
void restore(std::istream& stream, Objects&... objects) {
  cereal::PortableBinaryInputArchive{stream}(objects...);
}

}  // namespace t2::runner
