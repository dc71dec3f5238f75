// The runner that the C++ backends share. It takes a run's folder, and reports on standard output in JSON lines.
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "runner/executor.hpp"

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

void run(const std::filesystem::path& folder) {
  const Job job = read_job(folder);
  const Circuit circuit = read_circuit(folder);
  json result;
  const auto step = [&](const char* name, auto work) {
    send({{"step", name}});
    const Stopwatch stopwatch;
    auto made = work();
    result["seconds"][name] = stopwatch.seconds();
    return made;
  };

  const std::unique_ptr<Client> client = step("keygen", [&] { return generate_keys(job.parameters); });
  const std::vector<Ciphertext> inputs = step("encrypt", [&] {
    std::vector<Ciphertext> encrypted;
    encrypted.reserve(job.inputs.size());
    for (const Pattern& input : job.inputs) encrypted.push_back(client->encrypt(input));
    return encrypted;
  });
  const std::unique_ptr<Evaluator> evaluator = client->evaluator();
  const Executor executor = step("prepare", [&] { return Executor(circuit, *evaluator, job.parameters); });

  send({{"step", "eval"}});
  Evaluation evaluation;
  const Stopwatch repeating;
  do {
    evaluation = executor.run(inputs, job.threads, [&](size_t done) {
      send({{"step", "eval"}, {"done", done}, {"total", circuit.operations.size()}});
    });
    result["samples"].push_back(evaluation.seconds);
  } while (result["samples"].size() < job.repeats && repeating.seconds() < job.repeat_seconds);
  result["barriers"] = evaluation.barriers;

  result["outputs"] = step("decrypt", [&] {
    json outputs = json::array();
    for (size_t i = 0; i < evaluation.outputs.size(); ++i) {
      const std::vector<Scalar> slots = client->decrypt(evaluation.outputs[i]);
      json& wanted = outputs.emplace_back(json::array());
      for (const size_t slot : job.wanted_slots.at(i)) {
        wanted.push_back(job.parameters.scheme == Scheme::Ckks ? json(static_cast<double>(slots.at(slot)))
                                                               : json(static_cast<uint64_t>(slots.at(slot))));
      }
    }
    return outputs;
  });

  const size_t peak = peak_rss();
  const auto total_bytes = [&](const std::vector<Ciphertext>& ciphertexts) {
    size_t total = 0;
    for (const Ciphertext& ciphertext : ciphertexts) total += client->bytes(ciphertext);
    return total;
  };
  for (const Ciphertext& output : evaluation.outputs) {
    if (const std::optional<double> budget = client->noise_budget(output))
      result["noise_budget"] = std::min(*budget, result.value("noise_budget", *budget));
  }
  if (const std::optional<double> fresh = inputs.empty() ? std::nullopt : client->noise_budget(inputs[0]))
    result["fresh_noise_budget"] = *fresh;
  result["bytes"] = {{"keys", client->public_key_bytes()},
                     {"inputs", total_bytes(inputs)},
                     {"outputs", total_bytes(evaluation.outputs)},
                     {"peak_rss", peak}};
  result["library"] = client->library();
  send({{"result", result}});
}

}  // namespace
}  // namespace t2::runner

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " FOLDER\n";
    return 2;
  }
  try {
    t2::runner::run(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
