// The runner that the C++ backends share. It takes a run's folder, and reports on standard output in JSON lines.
#include <malloc.h>

#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <span>
#include <sstream>
#include <utility>

#include "runner/exchange.hpp"
#include "runner/executor.hpp"
#include "runner/key_checks.hpp"
#include "runner/packing.hpp"
#include "runner/parallel.hpp"

namespace t2::runner {
namespace {

using nlohmann::json;

void send(const json& message) { std::cout << message << '\n' << std::flush; }

size_t peak_rss() {
  std::ifstream status("/proc/self/status");
  std::string word;
  size_t kibibytes = 0;
  while (status >> word && word != "VmHWM:") {
  }
  status >> kibibytes;
  return kibibytes * 1024;
}

/// Has the allocator keep a query's memory for the next, which would otherwise wait for the kernel to clear it again.
void keep_freed_memory() {
  constexpr int kLargestKeptBlock = 32 << 20;
  constexpr int kMostKeptBytes = 256 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestKeptBlock);
  mallopt(M_TRIM_THRESHOLD, kMostKeptBytes);
}

class Runner {
 public:
  explicit Runner(std::filesystem::path folder) : folder_(std::move(folder)), job_(read_job(folder_)) {}

  json run() {
    switch (job_.step) {
      case Step::All: take_all_steps(); break;
      case Step::Keygen: save_new_keys(); break;
      case Step::Extend: save_more_keys(); break;
      case Step::Encrypt: encrypt_to_file(); break;
      case Step::Eval: evaluate_file(); break;
      case Step::Serve: serve(); break;
      case Step::Decrypt: decrypt_file(); break;
    }
    return result_;
  }

 private:
  /// Adds the time that `work` takes to the step's seconds.
  template <typename Work>
  auto timed(const char* name, Work work) {
    send({{"step", name}});
    const Stopwatch stopwatch;
    auto made = work();
    json& seconds = result_["seconds"][name];
    seconds = stopwatch.seconds() + (seconds.is_null() ? 0 : seconds.get<double>());
    return made;
  }

  std::unique_ptr<Client> keygen() {
    std::unique_ptr<Client> client = timed("keygen", [&] { return generate_keys(job_.parameters); });
    result_["library"] = client->library();
    return client;
  }

  Executor prepare(const Circuit& circuit, const Evaluator& evaluator, const EncryptionKey* encryption_key) {
    return timed("prepare", [&] { return Executor(circuit, evaluator, encryption_key, job_); });
  }

  std::vector<Ciphertext> evaluate(const Circuit& circuit, const Executor& executor, const Inputs& inputs) {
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

  bool is_public(size_t input) const { return job_.public_inputs.contains(input); }

  void take_all_steps() {
    const Circuit circuit = read_circuit(folder_);
    const std::unique_ptr<Client> client = keygen();
    const std::unique_ptr<Evaluator> evaluator = client->evaluator();
    std::unique_ptr<EncryptionKey> encryption_key;
    if (!job_.public_inputs.empty() || circuit.needs_encryption_key()) {
      encryption_key = timed("keygen", [&] {
        std::stringstream key;
        client->save_encryption_key(key);
        return evaluator->load_encryption_key(key);
      });
    }
    const std::vector<Ciphertext> inputs = timed("encrypt", [&] {
      std::vector<Ciphertext> encrypted;
      encrypted.reserve(job_.inputs.size());
      for (const Pattern& input : job_.inputs)
        encrypted.push_back(is_public(encrypted.size()) ? encryption_key->encrypt(input) : client->encrypt(input));
      return encrypted;
    });
    const std::map<int64_t, Position> positions = input_positions(circuit);
    const std::vector<Ciphertext> outputs =
        evaluate(circuit, prepare(circuit, *evaluator, encryption_key.get()), [&](size_t i) {
          return is_public(i) ? evaluator->admit(inputs.at(i), positions.at(static_cast<int64_t>(i))) : inputs.at(i);
        });
    decrypt(*client, outputs);

    const size_t peak = peak_rss();
    report_noise(*client, inputs, outputs);
    report_sizes(*client, inputs, outputs);
    result_["bytes"]["peak_rss"] = peak;
  }

  void report_noise(Client& client, const std::vector<Ciphertext>& inputs, const std::vector<Ciphertext>& outputs) {
    for (const Ciphertext& output : outputs) {
      if (const std::optional<double> budget = client.noise_budget(output))
        result_["noise_budget"] = std::min(*budget, result_.value("noise_budget", *budget));
    }
    if (const std::optional<double> fresh = inputs.empty() ? std::nullopt : client.noise_budget(inputs[0]))
      result_["fresh_noise_budget"] = *fresh;
  }

  void report_sizes(const Client& client, const std::vector<Ciphertext>& inputs,
                    const std::vector<Ciphertext>& outputs) {
    const auto size_of = [&](const Ciphertext& ciphertext, bool is_fresh) {
      if (!job_.parameters.packs_files()) return client.bytes(ciphertext);
      return bytes_written([&](std::ostream& stream) { write(client, ciphertext, is_fresh, stream); });
    };
    size_t input_bytes = 0;
    for (size_t i = 0; i < inputs.size(); ++i) input_bytes += size_of(inputs[i], !is_public(i));
    size_t output_bytes = 0;
    for (const Ciphertext& output : outputs) output_bytes += size_of(output, false);
    result_["bytes"] = {{"keys", client.evaluation_key_bytes()}, {"inputs", input_bytes}, {"outputs", output_bytes}};
  }

  /// `is_fresh` says that the client itself has just encrypted the ciphertext, which may then be seeded.
  void write(const Client& client, const Ciphertext& ciphertext, bool is_fresh, std::ostream& stream) const {
    if (is_fresh && job_.parameters.packs_files()) {
      client.write_seeded(ciphertext, stream);
    } else {
      client.serialiser().write(ciphertext, stream);
    }
  }

  void require_packed_files(const std::string& what) const {
    if (!job_.parameters.packs_files()) throw std::runtime_error(what + " needs files of format 2");
  }

  void save_new_keys() {
    const std::unique_ptr<Client> client = keygen();
    append_to(folder_ / "secret", [&](std::ostream& file) { client->save_secret_key(file); });
    append_to(folder_ / "public", [&](std::ostream& file) { client->save_evaluation_keys(file); });
    if (job_.parameters.packs_files())
      append_to(folder_ / "encrypt", [&](std::ostream& file) { client->save_encryption_key(file); });
  }

  void save_more_keys() {
    require_packed_files("the step 'extend'");
    const std::unique_ptr<Client> client = load_secret_key();
    timed("keygen", [&] {
      client->generate_evaluation_keys();
      return 0;
    });
    result_["library"] = client->library();
    append_to(folder_ / "public", [&](std::ostream& file) { client->save_evaluation_keys(file); });
  }

  template <typename Load>
  auto load_keys(const char* file, Load load) const {
    std::ifstream keys = payload_of(folder_ / file);
    try {
      return load(keys);
    } catch (const UnfitKey& error) {
      throw RefusedFile(file, error.what());
    }
  }

  std::unique_ptr<Client> load_secret_key() const {
    return load_keys("secret", [&](std::istream& key) { return load_client(job_.parameters, key); });
  }

  void encrypt_to_file() {
    const auto write_each = [&](auto encrypt_and_write) {
      append_to(folder_ / "out", [&](std::ostream& file) {
        timed("encrypt", [&] {
          for (const Pattern& input : job_.inputs) encrypt_and_write(input, file);
          return 0;
        });
      });
    };
    if (job_.public_inputs.empty()) {
      const std::unique_ptr<Client> client = load_secret_key();
      write_each([&](const Pattern& input, std::ostream& file) { write(*client, client->encrypt(input), true, file); });
      return;
    }
    require_packed_files("encrypting under a public key");
    if (job_.public_inputs.size() != job_.inputs.size() || *job_.public_inputs.rbegin() >= job_.inputs.size())
      throw std::runtime_error("the step 'encrypt' takes all of its inputs as public inputs, or none");
    const std::unique_ptr<EncryptionKey> key =
        load_keys("encrypt", [&](std::istream& file) { return load_encryption_key(job_.parameters, file); });
    write_each([&](const Pattern& input, std::ostream& file) { key->serialiser().write(key->encrypt(input), file); });
  }

  std::unique_ptr<Evaluator> load_evaluation_keys() const {
    return load_keys("public", [&](std::istream& keys) { return load_evaluator(job_.parameters, keys); });
  }

  std::unique_ptr<EncryptionKey> encryption_key_for(const Circuit& circuit, const Evaluator& evaluator) const {
    if (!circuit.needs_encryption_key()) return nullptr;
    return load_keys("encrypt", [&](std::istream& key) { return evaluator.load_encryption_key(key); });
  }

  void answer(const Job& query, const Circuit& circuit, const Evaluator& evaluator, const Executor& executor) {
    if (query.kept > circuit.outputs.size())
      throw std::runtime_error("the job keeps more outputs than the circuit has");
    InputFiles inputs(folder_, query, circuit, evaluator);
    const std::vector<Ciphertext> outputs = evaluate(circuit, executor, [&](size_t i) { return inputs.take(i); });
    const auto save = [&](const char* name, std::span<const Ciphertext> ciphertexts) {
      append_to(folder_ / name, [&](std::ostream& file) {
        write_in_order(file, ciphertexts.size(), query.threads,
                       [&](std::ostream& part, size_t i) { evaluator.serialiser().write(ciphertexts[i], part); });
      });
    };
    save("out", std::span(outputs).first(outputs.size() - query.kept));
    if (query.kept > 0) save("state", std::span(outputs).last(query.kept));
  }

  void evaluate_file() {
    const Circuit circuit = read_circuit(folder_);
    const std::unique_ptr<Evaluator> evaluator = load_evaluation_keys();
    const std::unique_ptr<EncryptionKey> encryption_key = encryption_key_for(circuit, *evaluator);
    answer(job_, circuit, *evaluator, prepare(circuit, *evaluator, encryption_key.get()));
  }

  /// Sends the result so far, and waits for the next line of standard input, which is empty once that has ended.
  std::string next_order() {
    send({{"result", std::exchange(result_, json::object())}});
    std::string order;
    std::getline(std::cin, order);
    return order;
  }

  /// Loads the keys once. The order `eval` takes the job's sources anew, and `prepare` takes the circuit anew.
  void serve() {
    keep_freed_memory();
    const std::unique_ptr<Evaluator> evaluator = load_evaluation_keys();
    for (std::string order = "prepare"; order == "prepare";) {
      const Circuit circuit = read_circuit(folder_);
      const std::unique_ptr<EncryptionKey> encryption_key = encryption_key_for(circuit, *evaluator);
      const Executor executor = prepare(circuit, *evaluator, encryption_key.get());
      while ((order = next_order()) == "eval") answer(read_job(folder_), circuit, *evaluator, executor);
    }
  }

  /// Nothing checks these values afterwards, so a result that can be seen to be wrong is refused.
  void decrypt_file() {
    const std::unique_ptr<Client> client = load_secret_key();
    std::ifstream file = payload_of(folder_ / "in");
    std::vector<Ciphertext> ciphertexts;
    for (size_t i = 0; i < job_.ciphertexts; ++i) {
      if (client->is_spent(ciphertexts.emplace_back(read_ciphertext(client->serialiser(), file, i))))
        throw RefusedFile("in", "the noise budget of ciphertext " + std::to_string(i + 1) + " is spent");
    }
    decrypt(*client, ciphertexts);
  }

  std::filesystem::path folder_;
  Job job_;
  json result_;
};

void run_job(const std::filesystem::path& folder) {
  try {
    send({{"result", Runner(folder).run()}});
  } catch (const RefusedFile& refused) {
    send({{"refused", refused.file}, {"reason", refused.what()}});
    throw;
  }
}

}  // namespace
}  // namespace t2::runner

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " FOLDER\n";
    return 2;
  }
  try {
    t2::runner::run_job(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
