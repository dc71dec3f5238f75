// Spreads the work around an evaluation over the job's threads: encoding, reading and writing.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <sstream>
#include <vector>

namespace t2::runner {

/// Calls `work` with each number below `count`. Lower numbers start first, and none starts after one has thrown.
inline void in_parallel(size_t count, size_t threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads, count)) helpers.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}

/// Writes `count` parts of a file, which several threads make at once.
inline void write_in_order(std::ostream& file, size_t count, size_t threads,
                           const std::function<void(std::ostream&, size_t)>& write) {
  if (threads == 1) {
    for (size_t i = 0; i < count; ++i) write(file, i);
    return;
  }
  std::vector<std::promise<void>> promises(count);
  std::vector<std::future<void>> written;
  written.reserve(count);
  for (std::promise<void>& promise : promises) written.push_back(promise.get_future());
  in_parallel(count, threads, [&](size_t i) {
    try {
      std::ostringstream part;
      write(part, i);
      if (i > 0) written[i - 1].get();
      file << part.view();
      promises[i].set_value();
    } catch (...) {
      // The next part must not wait for ever.
      promises[i].set_exception(std::current_exception());
      throw;
    }
  });
}

}  // namespace t2::runner
