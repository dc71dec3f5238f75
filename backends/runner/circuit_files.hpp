// Reads the folder that the compiler and the harness prepare for a run.
#pragma once

#include <filesystem>
#include <set>

#include "runner/adapter.hpp"

namespace t2::runner {

enum class Primitive : uint8_t {
  Input,
  Zero,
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
  Flood,
  Linear,
  Bootstrap,
  BlindRotate,
  Extract,
};

/// `All` makes keys, encrypts, evaluates and decrypts in memory. Each of the others takes one step through files.
enum class Step : uint8_t { All, Keygen, Extend, Encrypt, Eval, Serve, Decrypt };

struct Operation {
  Primitive primitive = Primitive::Input;
  std::vector<uint32_t> args;
  /// The index of an input, a constant or a combination; a rotation's steps; an upscale's factor; or a flood's bits.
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

  bool needs_encryption_key() const;
};

/// A file of ciphertexts that an evaluation reads.
struct Source {
  std::string file;
  /// For each of the file's first ciphertexts, the number by which the circuit asks for it, or -1 to skip it.
  std::vector<int64_t> inputs;
  /// If there is a stride, each ciphertext has that many bytes, and the first is `start` bytes past the first line.
  size_t start = 0;
  size_t stride = 0;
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
  /// The numbers of the inputs that are encrypted under the public key.
  std::set<size_t> public_inputs;
  /// If there is such a list, an evaluation reads these files in place of `in`.
  std::optional<std::vector<Source>> sources;
  /// How many of the last outputs go to the file `state`.
  size_t kept = 0;
};

Circuit read_circuit(const std::filesystem::path& folder);
/// Reads the parameters from any JSON file that has a "params" object.
Parameters read_parameters(const std::filesystem::path& file);
Job read_job(const std::filesystem::path& folder);

}  // namespace t2::runner
