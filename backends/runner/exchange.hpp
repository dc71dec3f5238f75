// The files of keys and ciphertexts that the parties exchange. The first line of each belongs to the harness.
#pragma once

#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <mutex>

#include "runner/circuit_files.hpp"

namespace t2::runner {

/// Says which of the folder's files is at fault, so that the harness can give the user's name for it.
struct RefusedFile : std::runtime_error {
  RefusedFile(std::string file, const std::string& reason) : std::runtime_error(reason), file(std::move(file)) {}

  std::string file;
};

/// Opens a file past its first line.
std::ifstream payload_of(const std::filesystem::path& path);
void append_to(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);

/// Reads a file's next ciphertext. `index` is its place in the file, which the error for an invalid one gives.
Ciphertext read_ciphertext(const Serialiser& serialiser, std::istream& file, size_t index);

/// Returns the position that the circuit expects of each input that it asks for, by the input's number.
std::map<int64_t, Position> input_positions(const Circuit& circuit);

/// Reads an evaluation's inputs as they are asked for, so that a large file need not fit in memory.
class InputFiles {
 public:
  /// The start of each file is read at once, so that the time of a small evaluation includes no reading.
  InputFiles(const std::filesystem::path& folder, const Job& job, const Circuit& circuit, const Evaluator& evaluator);

  /// Each input can be taken only once. Several threads may call this at once.
  Ciphertext take(size_t number);

 private:
  struct File {
    Source source;
    std::filesystem::path path;
    /// A file with no stride is read from its start, and has given `count` ciphertexts so far.
    std::ifstream in_order;
    size_t count = 0;
    std::mutex mutex;
    /// By their places in the file, the ciphertexts that are read and not yet taken.
    std::vector<Ciphertext> waiting;
  };

  struct Place {
    File* file;
    size_t index;
  };

  /// Reads a ciphertext, unless that is done. Where the file has a stride, threads do not wait for one another.
  void load(File& file, size_t index) const;
  Ciphertext read_by_stride(const File& file, size_t index) const;
  [[noreturn]] void refuse(const File& file, const std::string& reason) const;

  const Job& job_;
  const Evaluator& evaluator_;
  std::map<int64_t, Position> positions_;
  std::list<File> files_;
  std::map<int64_t, Place> places_;
};

}  // namespace t2::runner
