#include "runner/exchange.hpp"

#include <limits>
#include <numeric>

#include "runner/parallel.hpp"

namespace t2::runner {
namespace {

/// The memory for ciphertexts that are read before the evaluation starts.
constexpr size_t kBytesReadAhead = size_t{64} << 20U;

/// Estimates the memory of a fresh ciphertext, which may be far more than its seed and residues take in a file.
size_t ciphertext_memory(const Parameters& parameters) {
  if (parameters.scheme == Scheme::Cggi) return sizeof(uint64_t) * (parameters.ring_degree + 1);
  const size_t primes = std::max(parameters.primes.size(), parameters.chain.bits / 60 + 1);
  return 2 * sizeof(uint64_t) * (parameters.ring_degree + 1) * primes;
}

std::vector<Source> sources_to_read(const Job& job) {
  if (job.sources) return *job.sources;
  std::vector<int64_t> in_order(job.ciphertexts);
  std::iota(in_order.begin(), in_order.end(), 0);
  return {{"in", in_order}};
}

std::string invalid_ciphertext(size_t index, const std::exception& cause) {
  return "ciphertext " + std::to_string(index + 1) + " is not valid: " + cause.what();
}

}  // namespace

std::ifstream payload_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read the file '" + path.filename().string() + "'");
  file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  file.exceptions(std::ios::failbit | std::ios::badbit);
  return file;
}

void append_to(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  write(file);
  file.close();
}

Ciphertext read_ciphertext(const Serialiser& serialiser, std::istream& file, size_t index) {
  try {
    return serialiser.read(file);
  } catch (const std::exception& error) {
    throw std::runtime_error(invalid_ciphertext(index, error));
  }
}

std::map<int64_t, Position> input_positions(const Circuit& circuit) {
  std::map<int64_t, Position> positions;
  for (const Operation& operation : circuit.operations) {
    if (operation.primitive == Primitive::Input) positions[operation.with] = operation.position;
  }
  return positions;
}

InputFiles::InputFiles(const std::filesystem::path& folder, const Job& job, const Circuit& circuit,
                       const Evaluator& evaluator)
    : job_(job), evaluator_(evaluator), positions_(input_positions(circuit)) {
  std::vector<Source> sources = sources_to_read(job);
  for (Source& source : sources) {
    File& file = files_.emplace_back();
    file.path = folder / source.file;
    file.in_order = payload_of(file.path);
    file.waiting.resize(source.inputs.size());
    file.source = std::move(source);
    // From here on it counts from the file's start.
    if (file.source.stride > 0) file.source.start += static_cast<size_t>(file.in_order.tellg());
    const std::vector<int64_t>& numbers = file.source.inputs;
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] >= 0 && !places_.emplace(numbers[i], Place{&file, i}).second)
        throw std::runtime_error("input " + std::to_string(numbers[i] + 1) + " has two sources");
    }
    const size_t ahead = kBytesReadAhead / sources.size() / ciphertext_memory(job.parameters) + 1;
    in_parallel(std::min(ahead, numbers.size()), job.threads, [&](size_t index) { load(file, index); });
  }
}

Ciphertext InputFiles::take(size_t number) {
  const auto place = places_.find(static_cast<int64_t>(number));
  if (place == places_.end()) throw std::runtime_error("input " + std::to_string(number + 1) + " is in no file");
  const auto [file, index] = place->second;

  load(*file, index);
  Ciphertext input = std::move(file->waiting[index]);
  if (!input) throw std::runtime_error("input " + std::to_string(number + 1) + " is read twice");
  if (!job_.parameters.packs_files()) return input;
  try {
    return evaluator_.admit(std::move(input), positions_.at(place->first));
  } catch (const std::runtime_error& error) {
    refuse(*file, invalid_ciphertext(index, error));
  }
}

void InputFiles::load(File& file, size_t index) const {
  const auto is_used = [&](size_t at) { return positions_.contains(file.source.inputs[at]); };
  try {
    if (file.source.stride > 0) {
      if (!file.waiting[index] && is_used(index)) file.waiting[index] = read_by_stride(file, index);
      return;
    }
    for (const std::scoped_lock lock(file.mutex); file.count <= index; ++file.count) {
      Ciphertext ciphertext = read_ciphertext(evaluator_.serialiser(), file.in_order, file.count);
      if (is_used(file.count)) file.waiting[file.count] = std::move(ciphertext);
    }
  } catch (const std::runtime_error& error) {
    refuse(file, error.what());
  }
}

Ciphertext InputFiles::read_by_stride(const File& file, size_t index) const {
  const size_t start = file.source.start + index * file.source.stride;
  std::ifstream own(file.path, std::ios::binary);
  own.exceptions(std::ios::failbit | std::ios::badbit);
  own.seekg(static_cast<std::streamoff>(start));
  Ciphertext ciphertext = read_ciphertext(evaluator_.serialiser(), own, index);
  if (static_cast<size_t>(own.tellg()) != start + file.source.stride)
    throw std::runtime_error(invalid_ciphertext(index, std::runtime_error("it has other parameters")));
  return ciphertext;
}

/// To the harness, a refusal of the file `in` means a result that is noise. Only a listed source is refused by name.
void InputFiles::refuse(const File& file, const std::string& reason) const {
  if (job_.sources) throw RefusedFile(file.source.file, reason);
  throw std::runtime_error(reason);
}

}  // namespace t2::runner
