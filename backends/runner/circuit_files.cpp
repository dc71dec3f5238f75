#include "runner/circuit_files.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace t2::runner {
namespace {

using nlohmann::json;

constexpr int kNewestFormat = 2;
constexpr size_t kLongestRow = size_t{1} << 17U;
constexpr size_t kPreparedBytes = size_t{1} << 30U;

void check_format(const json& document) {
  if (document.at("format") < 1 || document.at("format") > kNewestFormat)
    throw std::runtime_error("circuit format " + document.at("format").dump() + " is not one that this runner reads");
}

std::vector<Pattern> patterns(const json& list) {
  std::vector<Pattern> result;
  for (const json& rows : list) result.push_back({rows.get<std::vector<std::vector<Scalar>>>()});
  return result;
}

/// Reads inputs from a file of doubles or of 64-bit residues. Each shape has an input's rows, and the slots in a row.
template <typename Word>
std::vector<Pattern> patterns_in(const std::filesystem::path& path, const json& shapes) {
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  std::vector<Pattern> result;
  for (const json& shape : shapes) {
    std::vector<Word> words(shape.at(1).get<size_t>());
    result.emplace_back().rows.resize(shape.at(0).get<size_t>());
    for (std::vector<Scalar>& row : result.back().rows) {
      file.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(words.size() * sizeof(Word)));
      row.assign(words.begin(), words.end());
    }
  }
  return result;
}

std::vector<Pattern> inputs_of(const json& job, const std::filesystem::path& folder, Scheme scheme) {
  if (!job.contains("input_shapes")) return patterns(job.at("inputs"));
  return (scheme == Scheme::Ckks ? patterns_in<double> : patterns_in<uint64_t>)(folder / "inputs.bin",
                                                                                job["input_shapes"]);
}

template <typename Value>
Value named(const std::map<std::string, Value>& known, const std::string& kind, const std::string& name) {
  const auto found = known.find(name);
  if (found == known.end()) throw std::runtime_error("unknown " + kind + " '" + name + "'");
  return found->second;
}

Primitive primitive_named(const std::string& name) {
  static const std::map<std::string, Primitive> primitives = {
      {"input", Primitive::Input},         {"zero", Primitive::Zero},
      {"barrier", Primitive::Barrier},     {"add", Primitive::Add},
      {"subtract", Primitive::Subtract},   {"negate", Primitive::Negate},
      {"multiply", Primitive::Multiply},   {"square", Primitive::Square},
      {"add_plain", Primitive::AddPlain},  {"multiply_plain", Primitive::MultiplyPlain},
      {"rotate", Primitive::Rotate},       {"relinearise", Primitive::Relinearise},
      {"rescale", Primitive::Rescale},     {"drop_level", Primitive::DropLevel},
      {"upscale", Primitive::Upscale},     {"refresh", Primitive::Refresh},
      {"flood", Primitive::Flood},         {"linear", Primitive::Linear},
      {"bootstrap", Primitive::Bootstrap}, {"blind_rotate", Primitive::BlindRotate},
      {"extract", Primitive::Extract},
  };
  return named(primitives, "operation", name);
}

Step step_of(const json& job) {
  static const std::map<std::string, Step> steps = {{"keygen", Step::Keygen},   {"extend", Step::Extend},
                                                    {"encrypt", Step::Encrypt}, {"eval", Step::Eval},
                                                    {"serve", Step::Serve},     {"decrypt", Step::Decrypt}};
  return job.contains("step") ? named(steps, "step", job["step"]) : Step::All;
}

FileFormat file_format_of(const json& job) {
  static const std::map<std::string, FileFormat> formats = {{"1", FileFormat::Native}, {"2", FileFormat::Packed}};
  return named(formats, "file format", job.value("file_format", json(1)).dump());
}

std::optional<std::vector<Source>> sources_of(const json& job) {
  if (!job.contains("sources")) return std::nullopt;
  std::vector<Source> sources;
  for (const json& source : job["sources"]) {
    sources.push_back(
        {source.at("file"), source.at("inputs"), source.value("start", size_t{0}), source.value("stride", size_t{0})});
  }
  return sources;
}

Parameters parameters_from(const json& params) {
  static const std::map<std::string, Scheme> schemes = {
      {"bfv", Scheme::Bfv}, {"bgv", Scheme::Bgv}, {"ckks", Scheme::Ckks}, {"cggi", Scheme::Cggi}};
  const json chain = params.value("chain", json::object());
  return {
      .scheme = named(schemes, "scheme", params.at("scheme")),
      .ring_degree = params.at("ring_degree"),
      .primes = params.value("primes", std::vector<uint64_t>()),
      .special_prime = params.value("special_prime", uint64_t{0}),
      .plain_modulus = params.at("plain_modulus").is_null() ? 0 : params.at("plain_modulus").get<uint64_t>(),
      .slots = params.at("slots"),
      .input_scale = params.value("input_scale", Scalar{1}),
      .relinearisation_key = params.value("relinearisation_key", false),
      .rotation_keys = params.value("rotation_keys", std::vector<int>()),
      .parameter_set = params.value("parameter_set", ""),
      .security_bits = params.at("security_bits"),
      .log_qp = params.value("log_qp", size_t{0}),
      .refresh_slots = params.value("refresh_slots", size_t{0}),
      .refresh_circuit = params.value("refresh_circuit", ""),
      .chain = {chain.value("cyclotomic_order", size_t{0}), chain.value("bits", size_t{0}),
                chain.value("special_bits", size_t{0}), chain.value("digits", size_t{0}),
                chain.value("secret_weight", size_t{0})},
  };
}

}  // namespace

Pattern StoredConstant::stretched() const {
  Pattern whole{.bound = values.bound};
  for (const std::vector<Scalar>& row : values.rows) {
    std::vector<Scalar>& slots = whole.rows.emplace_back();
    for (const Scalar value : row) slots.insert(slots.end(), run, value);
  }
  return whole;
}

bool Circuit::needs_encryption_key() const {
  return std::ranges::any_of(operations, [](const Operation& operation) {
    return operation.primitive == Primitive::Zero || operation.primitive == Primitive::Flood;
  });
}

Circuit read_circuit(const std::filesystem::path& folder) {
  std::ifstream file(folder / "server.jsonl");
  std::string line;
  std::getline(file, line);
  const json header = json::parse(line);
  check_format(header);

  Circuit circuit{.outputs = header.at("outputs")};
  for (Pattern& values : patterns(header.at("constants"))) {
    const size_t run = header.contains("runs") ? header["runs"].at(circuit.constants.size()).get<size_t>() : 1;
    if (run == 0 || run > kLongestRow) throw std::runtime_error("a constant's run does not fit in a row");
    if (header.contains("sizes") && !header["sizes"].at(circuit.constants.size()).is_null())
      values.bound = header["sizes"][circuit.constants.size()].get<double>();
    circuit.constants.push_back({std::move(values), run});
  }
  for (const json& entry : header.at("combinations"))
    circuit.combinations.push_back(
        {entry.at("weights"), entry.at("offset"), entry.at("table"), entry.value("parity", false)});
  while (std::getline(file, line)) {
    const json entry = json::parse(line);
    circuit.operations.push_back({primitive_named(entry.at("op")),
                                  entry.at("args"),
                                  entry.at("with"),
                                  {entry.value("level", size_t{0}), entry.value("scale", Scalar{1})}});
    if (entry.contains("bound")) circuit.operations.back().bound = entry["bound"].get<double>();
  }
  return circuit;
}

Parameters read_parameters(const std::filesystem::path& file) {
  return parameters_from(json::parse(std::ifstream(file)).at("params"));
}

Job read_job(const std::filesystem::path& folder) {
  const json job = json::parse(std::ifstream(folder / "job.json"));
  check_format(job);
  Parameters parameters = parameters_from(job.at("params"));
  parameters.file_format = file_format_of(job);
  std::vector<Pattern> inputs = inputs_of(job, folder, parameters.scheme);
  return {std::move(parameters),
          std::move(inputs),
          job.at("outputs"),
          job.at("threads"),
          job.at("repeats"),
          job.at("repeat_seconds"),
          job.value("prepared_bytes", kPreparedBytes),
          step_of(job),
          job.value("ciphertexts", size_t{0}),
          job.value("public_inputs", std::set<size_t>()),
          sources_of(job),
          job.value("kept", size_t{0})};
}

}  // namespace t2::runner
