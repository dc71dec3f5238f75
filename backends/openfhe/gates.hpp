#pragma once

#include "runner/adapter.hpp"

namespace t2::runner {

constexpr const char* kOpenFhe = "OpenFHE " T2_OPENFHE_VERSION;

std::unique_ptr<Client> generate_gate_keys(const Parameters& parameters);

}  // namespace t2::runner
