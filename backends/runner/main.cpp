// The runner that the C++ backends share. It takes a run's folder, and reports on standard output in JSON lines.
#include <fstream>
#include <iostream>
#include <mutex>
#include <nlohmann/json.hpp>

#include "runner/executor.hpp"
#include "runner/key_checks.hpp"

namespace t2::runner {
namespace {

using nlohmann::json;

void send(const json& message) { std::cout << message << '\n' << std::flush; }

/// Tells the harness which of the folder's files is at fault, so that it can give the user's name for it.
[[noreturn]] void refuse(const std::string& file, const std::string& reason) {
  send({{"refused", file}, {"reason", reason}});
  throw std::runtime_error(reason);
}

size_t peak_rss() {
  std::ifstream status("/proc/self/status");
  std::string word;
  size_t kibibytes = 0;
  while (status >> word && word != "VmHWM:") {
  }
  status >> kibibytes;
  return kibibytes * 1024;
}

/// Opens a file of keys or ciphertexts and skips its first line, which belongs to the harness.
std::ifstream payload_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  file.exceptions(std::ios::failbit | std::ios::badbit);
  return file;
}

std::ofstream end_of(const std::filesystem::path& path) {
  std::ofstream file(path, std::ios::binary | std::ios::app);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  return file;
}

/// Reads a file's ciphertexts as they are asked for, so that a large file need not fit in memory.
class CiphertextReader {
 public:
  /// The start of the file is read at once, so that the time of a small evaluation includes no reading.
  CiphertextReader(const std::filesystem::path& path, size_t count, const Serialiser& serialiser)
      : file_(payload_of(path)), count_(count), serialiser_(serialiser) {
    while (read_.size() < count_ && file_.tellg() < kBytesReadAhead) read_next();
  }

  /// Each ciphertext can be taken only once.
  Ciphertext take(size_t number) {
    const std::scoped_lock lock(mutex_);
    while (read_.size() <= number && read_.size() < count_) read_next();
    if (!read_.at(number)) throw std::runtime_error("input " + std::to_string(number + 1) + " is read twice");
    return std::move(read_[number]);
  }

 private:
  static constexpr std::streamoff kBytesReadAhead = std::streamoff{64} << 20U;

  void read_next() {
    try {
      read_.push_back(serialiser_.read(file_));
    } catch (const std::exception& error) {
      throw std::runtime_error("ciphertext " + std::to_string(read_.size() + 1) + " is not valid: " + error.what());
    }
  }

  std::ifstream file_;
  size_t count_;
  const Serialiser& serialiser_;
  std::mutex mutex_;
  std::vector<Ciphertext> read_;
};

class Runner {
 public:
  explicit Runner(std::filesystem::path folder) : folder_(std::move(folder)), job_(read_job(folder_)) {}

  json run() {
    switch (job_.step) {
      case Step::All: take_all_steps(); break;
      case Step::Keygen: save_new_keys(); break;
      case Step::Encrypt: encrypt_to_file(); break;
      case Step::Eval: evaluate_file(); break;
      case Step::Decrypt: decrypt_file(); break;
    }
    return result_;
  }

 private:
  template <typename Work>
  auto timed(const char* name, Work work) {
    send({{"step", name}});
    const Stopwatch stopwatch;
    auto made = work();
    result_["seconds"][name] = stopwatch.seconds();
    return made;
  }

  std::unique_ptr<Client> keygen() {
    std::unique_ptr<Client> client = timed("keygen", [&] { return generate_keys(job_.parameters); });
    result_["library"] = client->library();
    return client;
  }

  std::vector<Ciphertext> encrypt(Client& client) {
    return timed("encrypt", [&] {
      std::vector<Ciphertext> encrypted;
      encrypted.reserve(job_.inputs.size());
      for (const Pattern& input : job_.inputs) encrypted.push_back(client.encrypt(input));
      return encrypted;
    });
  }

  std::vector<Ciphertext> evaluate(const Evaluator& evaluator, const Inputs& inputs) {
    const Circuit circuit = read_circuit(folder_);
    const Executor executor =
        timed("prepare", [&] { return Executor(circuit, evaluator, job_.parameters, job_.prepared_bytes); });
    result_["unprepared_constants"] = executor.unprepared_constants();
    send({{"step", "eval"}});
    Evaluation evaluation;
    const Stopwatch repeating;
    do {
      evaluation = executor.run(inputs, job_.threads, [&](size_t done) {
        send({{"step", "eval"}, {"done", done}, {"total", circuit.operations.size()}});
      });
      result_["samples"].push_back(evaluation.seconds);
    } while (result_["samples"].size() < job_.repeats && repeating.seconds() < job_.repeat_seconds);
    result_["barriers"] = evaluation.barriers;
    return std::move(evaluation.outputs);
  }

  void decrypt(Client& client, const std::vector<Ciphertext>& ciphertexts) {
    result_["outputs"] = timed("decrypt", [&] {
      json outputs = json::array();
      for (size_t i = 0; i < ciphertexts.size(); ++i) {
        const std::vector<Scalar> slots = client.decrypt(ciphertexts[i]);
        json& wanted = outputs.emplace_back(json::array());
        for (const size_t slot : job_.wanted_slots.at(i)) {
          wanted.push_back(job_.parameters.scheme == Scheme::Ckks ? json(static_cast<double>(slots.at(slot)))
                                                                  : json(static_cast<uint64_t>(slots.at(slot))));
        }
      }
      return outputs;
    });
  }

  void take_all_steps() {
    const std::unique_ptr<Client> client = keygen();
    const std::vector<Ciphertext> inputs = encrypt(*client);
    const std::vector<Ciphertext> outputs = evaluate(*client->evaluator(), [&](size_t i) { return inputs.at(i); });
    decrypt(*client, outputs);

    const size_t peak = peak_rss();
    const auto total_bytes = [&](const std::vector<Ciphertext>& ciphertexts) {
      size_t total = 0;
      for (const Ciphertext& ciphertext : ciphertexts) total += client->bytes(ciphertext);
      return total;
    };
    for (const Ciphertext& output : outputs) {
      if (const std::optional<double> budget = client->noise_budget(output))
        result_["noise_budget"] = std::min(*budget, result_.value("noise_budget", *budget));
    }
    if (const std::optional<double> fresh = inputs.empty() ? std::nullopt : client->noise_budget(inputs[0]))
      result_["fresh_noise_budget"] = *fresh;
    result_["bytes"] = {{"keys", client->public_key_bytes()},
                        {"inputs", total_bytes(inputs)},
                        {"outputs", total_bytes(outputs)},
                        {"peak_rss", peak}};
  }

  void save_new_keys() {
    std::ofstream secret_key = end_of(folder_ / "secret");
    std::ofstream public_keys = end_of(folder_ / "public");
    keygen()->save(secret_key, public_keys);
    secret_key.close();
    public_keys.close();
  }

  template <typename Load>
  auto load_keys(const char* file, Load load) const {
    std::ifstream keys = payload_of(folder_ / file);
    try {
      return load(job_.parameters, keys);
    } catch (const UnfitKey& error) {
      refuse(file, error.what());
    }
  }

  void encrypt_to_file() {
    const std::unique_ptr<Client> client = load_keys("secret", load_client);
    std::ofstream file = end_of(folder_ / "out");
    timed("encrypt", [&] {
      for (const Pattern& input : job_.inputs) client->serialiser().write(client->encrypt(input), file);
      return 0;
    });
    file.close();
  }

  void evaluate_file() {
    const std::unique_ptr<Evaluator> evaluator = load_keys("public", load_evaluator);
    CiphertextReader inputs(folder_ / "in", job_.ciphertexts, evaluator->serialiser());
    const std::vector<Ciphertext> outputs = evaluate(*evaluator, [&](size_t i) { return inputs.take(i); });
    std::ofstream file = end_of(folder_ / "out");
    for (const Ciphertext& output : outputs) evaluator->serialiser().write(output, file);
    file.close();
  }

  /// Nothing checks these values afterwards, so a result that can be seen to be wrong is refused.
  void decrypt_file() {
    const std::unique_ptr<Client> client = load_keys("secret", load_client);
    CiphertextReader file(folder_ / "in", job_.ciphertexts, client->serialiser());
    std::vector<Ciphertext> ciphertexts;
    for (size_t i = 0; i < job_.ciphertexts; ++i) {
      if (client->is_spent(ciphertexts.emplace_back(file.take(i))))
        refuse("in", "the noise budget of ciphertext " + std::to_string(i + 1) + " is spent");
    }
    decrypt(*client, ciphertexts);
  }

  std::filesystem::path folder_;
  Job job_;
  json result_;
};

}  // namespace
}  // namespace t2::runner

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " FOLDER\n";
    return 2;
  }
  try {
    t2::runner::send({{"result", t2::runner::Runner(argv[1]).run()}});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
