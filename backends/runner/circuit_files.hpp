// Reads the folder that the compiler and the harness prepare for a run.
#pragma once

#include <filesystem>

#include "runner/adapter.hpp"

namespace t2::runner {

enum class Primitive : uint8_t {
  Input,
  Barrier,
  Add,
  Subtract,
  Negate,
  Multiply,
  Square,
  AddPlain,
  MultiplyPlain,
  Rotate,
  Relinearise,
  Rescale,
  DropLevel,
  Upscale,
  Refresh,
  Linear,
  Bootstrap,
  BlindRotate,
  Extract,
};

/// `All` takes the four steps in memory, and each of the others takes one through files.
enum class Step : uint8_t { All, Keygen, Encrypt, Eval, Decrypt };

struct Operation {
  Primitive primitive = Primitive::Input;
  std::vector<uint32_t> args;
  /// The index of an input, a constant or a combination; or a rotation's steps; or the factor of an upscale.
  int64_t with = 0;
  Position position;
  std::optional<double> bound;
};

/// Each value of the pattern fills `run` neighbouring slots.
struct StoredConstant {
  Pattern values;
  size_t run = 1;

  Pattern stretched() const;
};

struct Circuit {
  std::vector<StoredConstant> constants;
  std::vector<Combination> combinations;
  std::vector<Operation> operations;
  std::vector<uint32_t> outputs;
};

struct Job {
  Parameters parameters;
  std::vector<Pattern> inputs;
  /// For each output ciphertext, the slots to report.
  std::vector<std::vector<size_t>> wanted_slots;
  size_t threads = 1;
  /// Evaluation repeats until it has run this often, or for this long.
  size_t repeats = 1;
  double repeat_seconds = 0;
  /// The memory for constants that are encoded ahead of evaluation.
  size_t prepared_bytes = 0;
  Step step = Step::All;
  /// How many ciphertexts that step reads.
  size_t ciphertexts = 0;
};

Circuit read_circuit(const std::filesystem::path& folder);
/// Reads the parameters from any JSON file that has a "params" object.
Parameters read_parameters(const std::filesystem::path& file);
Job read_job(const std::filesystem::path& folder);

}  // namespace t2::runner
