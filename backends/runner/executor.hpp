// Evaluates a circuit on a pool of threads, freeing each ciphertext after its last use.
#pragma once

#include <chrono>
#include <functional>

#include "runner/circuit_files.hpp"

namespace t2::runner {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct Evaluation {
  std::vector<Ciphertext> outputs;
  double seconds = 0;
  /// The seconds from the start until each barrier was passed.
  std::vector<double> barriers;
};

/// Gives an input by its number. Several threads may call it at once.
using Inputs = std::function<Ciphertext(size_t)>;

class Executor {
 public:
  /// Encodes public constants ahead of evaluation, until they fill the job's `prepared_bytes`. The encryption key may
  /// be null unless the circuit needs one.
  Executor(const Circuit& circuit, const Evaluator& evaluator, const EncryptionKey* encryption_key, const Job& job);

  /// Counts the operations whose constant did not fit in `prepared_bytes`, and so is encoded in every run.
  size_t unprepared_constants() const { return unprepared_constants_; }

  /// `report` gets the number of finished operations, a few times a second.
  Evaluation run(const Inputs& inputs, size_t threads, const std::function<void(size_t)>& report) const;

 private:
  class Run;

  bool is_rotated_often(size_t index) const;
  Position plaintext_position(const Operation& operation) const;
  Plaintext encode(const Operation& operation) const;
  const Combination& combination(const Operation& operation, const std::string& name, bool has_table) const;
  Ciphertext apply(size_t index, std::vector<Ciphertext> operands) const;

  const Circuit& circuit_;
  const Evaluator& evaluator_;
  const EncryptionKey* encryption_key_;
  Scheme scheme_;
  std::vector<Plaintext> prepared_;
  size_t unprepared_constants_ = 0;
  std::vector<std::vector<uint32_t>> users_;
};

}  // namespace t2::runner
