// The fixed inputs on which a program of reals is tried, to find sizes that its outputs really reach.
#pragma once

#include <random>

namespace t2 {

/// A size that is too small asks for a smaller error, which costs an approximation far more than it does a sum.
constexpr int kFurtherCorners = 32;

/// Calls `probe` eight times or more, each with a function that says how far through its range the next secret lies.
/// That function takes the number of the secret's range.
template <typename Probe>
void for_each_probe(bool has_functions, Probe probe) {
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): the same circuit on every run
  for (const size_t end : {0U, 1U}) {
    probe([&](size_t) { return static_cast<double>(end); });
    probe([&](size_t range) { return static_cast<double>((range + end) % 2); });
    probe([&](size_t) { return static_cast<double>(random() % 2); });
    probe([&](size_t) { return static_cast<double>(random()) / std::mt19937::max(); });
  }
  for (int i = 0; has_functions && i < kFurtherCorners; ++i)
    probe([&](size_t) { return static_cast<double>(random() % 2); });
}

}  // namespace t2
