#include "compiler/units/bits/abc.hpp"

#include <fcntl.h>
#include <fmt/os.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace t2 {
namespace {

/// This script rewrites for size, then maps onto the fewest gates of two inputs.
constexpr const char* kScript =
    "read_blif gates.blif; strash; dc2; resub -K 8; dc2; dch; if -K 2 -a; mfs2; strash; dch; if -K 2 -a; mfs2; "
    "write_blif synthesised.blif";

/// Writes the circuit as BLIF, in which gate i is `gi`, and bit j of output i is `ti_j`.
void write_netlist(const GateCircuit& circuit, const std::filesystem::path& path) {
  auto file = fmt::output_file(path.string());
  const auto truth = [](Bit bit) { return bit.inverted() ? 0 : 1; };
  file.print(".model gates\n.names g0\n");
  for (size_t id = 0; id < circuit.gates.size(); ++id) {
    const auto [a, b, unused] = circuit.gates[id].inputs;
    if (!circuit.live[id]) continue;
    if (circuit.gates[id].kind == GateKind::Source) {
      file.print(".inputs g{}\n", id);
    } else if (circuit.gates[id].kind == GateKind::And) {
      file.print(".names g{} g{} g{}\n{}{} 1\n", a.gate(), b.gate(), id, truth(a), truth(b));
    } else {
      file.print(".names g{} g{} g{}\n{}{} 1\n{}{} 1\n", a.gate(), b.gate(), id, truth(a), truth(~b), truth(~a),
                 truth(b));
    }
  }
  for (size_t output = 0; output < circuit.outputs.size(); ++output) {
    for (size_t i = 0; const Bit bit : circuit.outputs[output])
      file.print(".outputs t{0}_{1}\n.names g{2} t{0}_{1}\n{3} 1\n", output, i++, bit.gate(), truth(bit));
  }
  file.print(".end\n");
}

void run_abc(const std::filesystem::path& folder) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t process = 0;
  // These are Debian's and Yosys's names for ABC. `-s` skips the user's start-up file.
  const bool started = std::ranges::any_of(std::array{"berkeley-abc", "yosys-abc"}, [&](const char* name) {
    std::array<std::string, 4> words = {name, "-s", "-q", kScript};
    const std::array<char*, 5> arguments = {words[0].data(), words[1].data(), words[2].data(), words[3].data()};
    return posix_spawnp(&process, name, &actions, nullptr, arguments.data(), environ) == 0;
  });
  posix_spawn_file_actions_destroy(&actions);
  if (!started) {
    throw CompileError({}, "--abc needs berkeley-abc or yosys-abc on the PATH", "install one, or leave out --abc",
                       Failure::Unsupported);
  }
  int status = 0;
  waitpid(process, &status, 0);
  if (status != 0 || !std::filesystem::exists(folder / "synthesised.blif"))
    throw CompileError({}, "ABC failed on this circuit", "leave out --abc");
}

}  // namespace

Resynthesis::Resynthesis(const Graph& words, GateCircuit gates, const std::filesystem::path& scratch)
    : words_(words), original_(std::move(gates)) {
  write_netlist(original_, scratch / "gates.blif");
  run_abc(scratch);
  read_netlist(scratch / "synthesised.blif");
  for (const char* name : {"gates.blif", "synthesised.blif"}) std::filesystem::remove(scratch / name);
}

void Resynthesis::read_netlist(const std::filesystem::path& path) {
  std::ifstream file(path);
  Cover* cover = nullptr;
  for (std::string line; std::getline(file, line);) {
    std::istringstream stream(line);
    const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    if (words.empty() || words.front() == ".end") continue;
    if (words.front() == ".names") {
      cover = &covers_[words.back()];
      cover->inputs.assign(words.begin() + 1, words.end() - 1);
    } else if (cover != nullptr) {
      const std::string wanted = (words.size() > 1 ? words.front() : "") + "--";
      cover->lists_zeros = words.back() == "0";
      for (size_t row = 0; row < cover->listed.size(); ++row) {
        if (wanted[0] != (row % 2 == 0 ? '1' : '0') && wanted[1] != (row < 2 ? '1' : '0')) cover->listed[row] = true;
      }
    }
  }
}

GateCircuit Resynthesis::rebuilt(GateOptions options) const {
  GateBuilder gates(words_, options);
  std::unordered_map<std::string, Bit> signals;
  for (size_t id = 0; id < original_.gates.size(); ++id) {
    if (!original_.live[id] || original_.gates[id].kind != GateKind::Source) continue;
    gates.begin(original_.gates[id].node);
    signals[fmt::format("g{}", id)] = gates.source(original_.gates[id].position);
  }
  const auto build = [&](const std::string& name) {
    for (std::vector<std::string> pending = {name}; !signals.contains(name);) {
      const Cover& cover = covers_.at(pending.back());
      const auto missing =
          std::ranges::find_if(cover.inputs, [&](const auto& input) { return !signals.contains(input); });
      if (missing != cover.inputs.end()) {
        pending.push_back(*missing);
        continue;
      }
      const auto input = [&](size_t i) { return i < cover.inputs.size() ? signals.at(cover.inputs[i]) : Bit{}; };
      const auto half = [&](size_t row) {
        return gates.select(input(0), Bit::constant(cover.listed[row + 1]), Bit::constant(cover.listed[row]));
      };
      signals[pending.back()] = gates.select(input(1), half(2), half(0)).flipped_if(cover.lists_zeros);
      pending.pop_back();
    }
    return signals.at(name);
  };

  std::vector<Word> outputs = original_.outputs;
  for (size_t output = 0; output < outputs.size(); ++output) {
    // ABC keeps no source lines.
    gates.begin(words_.outputs[output].node);
    for (size_t i = 0; Bit& bit : outputs[output]) bit = build(fmt::format("t{}_{}", output, i++));
  }
  GateCircuit circuit = gates.take();
  circuit.outputs = std::move(outputs);
  circuit.mark_live();
  return circuit;
}

}  // namespace t2
