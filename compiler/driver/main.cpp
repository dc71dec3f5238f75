// t2c: the compiler's command line.
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <functional>
#include <iostream>

#include "compiler/emit/emit.hpp"

namespace t2 {
namespace {

namespace fs = std::filesystem;

constexpr int kUserError = 1;
constexpr int kUsageError = 2;

struct Invocation {
  std::string program;
  std::vector<std::string> targets;
  fs::path output;
  bool wants_meaning = false;
  bool wants_secrets = false;
  Options options;
};

std::pair<std::string, std::string> split_assignment(const std::string& flag, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos)
    throw CLI::ValidationError(flag, fmt::format("expected NAME=VALUE, not '{}'", text));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void set_limit(Limits& limits, const std::string& assignment) {
  const auto [name, value] = split_assignment("--limit", assignment);
  for (Limit* limit : {&limits.source, &limits.nesting, &limits.steps, &limits.elements, &limits.live, &limits.outputs,
                       &limits.operations, &limits.search, &limits.width}) {
    // Wires, bits and source offsets are numbered in 32 bits.
    const uint64_t ceiling = limit == &limits.steps ? UINT64_MAX : INT32_MAX;
    if (limit->name == name && CLI::detail::lexical_cast(value, limit->most) && limit->most <= ceiling) return;
  }
  throw CLI::ValidationError("--limit",
                             "expected source, nesting, steps, elements, live, outputs, operations, search or width, "
                             "'=', and a count below 2^31");
}

void print_stage(std::string_view stage) { std::cout << stage << '\n' << std::flush; }

void declare_options(CLI::App& app, Invocation& invocation) {
  Options& options = invocation.options;
  const auto each = [&](const std::string& name, const std::string& help,
                        const std::function<void(std::string)>& apply) {
    return app.add_option(name, help)->each(apply)->take_all();
  };
  app.add_option("program", invocation.program,
                 "the source file: T2DSL, Juliet assembly (.jal), or Verilog with --netlist")
      ->required();
  app.add_option("--capabilities", invocation.targets,
                 "a backend's capabilities.json; the first that has the encoding is used")
      ->allow_extra_args(false)
      ->check(CLI::ExistingFile);
  app.add_option("-o,--out", invocation.output, "the folder for the circuit's files")->required();
  each("--encoding", "int, fp, bin, lut, bridged or radix",
       [&](const std::string& name) { options.encoding = encodings_by_name().at(name); });
  each("--scheme", "bfv, bgv, ckks or cggi",
       [&](const std::string& name) { options.scheme = schemes_by_name().at(name); });
  app.get_option("--encoding")->transform(CLI::IsMember(encodings_by_name()));
  app.get_option("--scheme")->transform(CLI::IsMember(schemes_by_name()));
  app.add_option("-w", options.width, "bits of an EncInt word")->check(CLI::PositiveNumber);
  app.add_option("-O", options.optimisation, "0: operator by operator; 1: all but packing; 2: packing too")
      ->check(CLI::Range(0, 2));
  each("-D", "NAME=VALUE overrides a constant", [&](const std::string& text) {
    const auto [name, value] = split_assignment("-D", text);
    options.defines[name] = value;
  });
  app.add_option("--inputs", options.inputs_path, "one JSON object with every input")->check(CLI::ExistingFile);
  app.add_flag("--reference", options.wants_reference,
               "also write the secrets and the reference interpreter's results");
  app.add_flag("--meaning", invocation.wants_meaning, "only write the encoding and width that decide the results");
  app.add_flag("--secrets", invocation.wants_secrets, "only write the checked secrets; the program is a client.json");
  app.add_option("--netlist", options.netlist_path, "what Yosys made of a Verilog program")->check(CLI::ExistingFile);
  app.add_flag("--secrets-optional", options.secrets_optional, "write the reference only if every secret is known");
  app.add_flag("--for-a-server", options.for_a_server, "warn of what the circuit shows of the secrets");
  app.add_flag_callback("--progress", [&] { options.announce = print_stage; }, "name each stage on standard output");
  app.add_option("--plain-modulus", options.plain_modulus, "wrap integers at this modulus")
      ->check(CLI::Range(uint64_t{2}, UINT64_MAX));
  app.add_option("--precision", options.precision, "bits of precision in fp")->check(CLI::Range(1, 50));
  app.add_option("--lanes", options.lanes, "make rows cyclic, of this length")->check(CLI::Range(1, 1 << 24));
  app.add_option("--security", options.security_bits, "bits of security")->check(CLI::IsMember({128, 192, 256}));
  app.add_flag("--insecure", options.insecure, "use the smallest ring, whatever its security");
  app.add_flag("--bootstrap", options.bootstrap, "bootstrap even where levelled parameters fit");
  app.add_flag("--batch", options.batch, "leave the slots to independent instances of the program");
  app.add_flag("--abc", options.abc, "also try the logic synthesiser ABC on a CGGI circuit");
  each("--adder", "how carries travel", [&](const std::string& name) {
    options.units.carries = name == "ripple" ? Carries::Ripple : Carries::Prefix;
  })->transform(CLI::IsMember({"ripple", "lookahead"}));
  each("--divider", "how words are divided", [&](const std::string& name) {
    options.units.divider = name == "restoring" ? Divider::Restoring : Divider::NonRestoring;
  })->transform(CLI::IsMember({"restoring", "non-restoring"}));
  app.add_option("--ring-degree", options.ring_degree, "use this ring");
  app.add_option("--device", options.device, "cpu or gpu")->check(CLI::IsMember({"cpu", "gpu"}));
  app.add_option("--threads", options.threads, "shape CGGI circuits for this many")->check(CLI::PositiveNumber);
  each("--limit", "NAME=N changes a limit", [&](const std::string& text) { set_limit(options.limits, text); });
}

std::string read_program(const std::string& path, const Limit& limit) {
  std::ifstream file(path, std::ios::binary);
  if (!file || fs::is_directory(path)) {
    throw CompileError(
        {}, file ? "this is a folder, not a program" : "cannot read it: " + std::generic_category().message(errno));
  }
  std::string text;
  for (std::istreambuf_iterator<char> next(file), end; next != end; ++next) {
    text += *next;
    limit.enforce(text.size(), {}, "the source file");
  }
  return text;
}

/// Refuses to write over a file that is read.
void keep_inputs(const Invocation& invocation) {
  std::vector<std::string> read = invocation.targets;
  read.insert(read.end(), {invocation.program, invocation.options.inputs_path, invocation.options.netlist_path});
  std::vector<std::string_view> written = {"client.json", "server.jsonl", "reference.json"};
  if (invocation.wants_meaning) written = {"meaning.json"};
  if (invocation.wants_secrets) written = {"secrets.json"};
  written.emplace_back("failure.json");
  for (const std::string_view name : written) {
    for (const std::string& path : read) {
      std::error_code absent;
      if (fs::equivalent(path, invocation.output / name, absent))
        throw std::runtime_error(fmt::format("{} is an input, and -o would replace it; name another folder", path));
    }
  }
}

int compile_to_files(const Invocation& invocation) {
  const Options& options = invocation.options;
  Source source(invocation.program, "");
  std::vector<Diagnostic> warnings;
  const auto show_warnings = [&] {
    for (const Diagnostic& warning : warnings) fmt::print(stderr, "{}", source.render("warning", warning));
  };
  keep_inputs(invocation);
  fs::create_directories(invocation.output);
  try {
    if (invocation.wants_secrets) {
      Inputs inputs(options.inputs_path, true);
      write_secrets(invocation.program, inputs, invocation.output / "secrets.json");
      return 0;
    }
    if (invocation.targets.empty()) throw CompileError({}, "--capabilities is needed");
    source = Source(invocation.program, read_program(invocation.program, options.limits.source));
    std::vector<Target> targets;
    std::ranges::transform(invocation.targets, std::back_inserter(targets), load_target);
    if (invocation.wants_meaning) {
      write_meaning(meaning_of(source, targets, options), invocation.output / "meaning.json");
      return 0;
    }
    const Compiled compiled = compile(source, targets, options, warnings);
    show_warnings();
    options.announce("writing the circuit");
    write_client(compiled, source, options, invocation.output / "client.json");
    write_server(compiled, source, invocation.output / "server.jsonl");
    if (options.wants_reference && compiled.program.has_all_secrets)
      write_reference(compiled, invocation.output / "reference.json");
    return 0;
  } catch (const CompileError& error) {
    show_warnings();
    fmt::print(stderr, "{}", source.render("error", error.diagnostic));
    write_failure(error, invocation.output / "failure.json");
    return kUserError;
  }
}

/// The checker, the unroller and the packer recurse, so the stack is sized from the nesting limit.
int run_on_deep_stack(const Invocation& invocation) {
  constexpr size_t kBytesForEachLevel = 4096;
  constexpr size_t kSpareBytes = size_t{32} << 20U;
  std::pair<const Invocation*, int> call{&invocation, kUserError};
  const auto start = [](void* argument) -> void* {
    auto& [called, status] = *static_cast<decltype(call)*>(argument);
    try {
      status = compile_to_files(*called);
    } catch (const std::bad_alloc&) {
      fmt::print(stderr, "t2c: error: out of memory\n");
    } catch (const std::exception& error) {
      fmt::print(stderr, "t2c: error: {}\n", error.what());
    }
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kSpareBytes + kBytesForEachLevel * invocation.options.limits.nesting.most);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, start, &call) != 0) {
    fmt::print(stderr, "t2c: error: there is not enough memory for this nesting limit\n");
  } else {
    pthread_join(thread, nullptr);
  }
  return call.second;
}

/// Naming a library, as the original compiler's command line does, needs the backends' sources, which `t2` has.
void hand_over_to_t2(std::vector<char*> arguments) {
  std::string t2 = fs::read_symlink("/proc/self/exe").replace_filename("t2");
  std::string command = "compile";
  arguments[0] = command.data();
  arguments.insert(arguments.begin(), t2.data());
  arguments.push_back(nullptr);
  execv(t2.c_str(), arguments.data());
  fmt::print(stderr, "t2c: error: cannot run {}\n", t2);
}

}  // namespace
}  // namespace t2

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only a wrongly declared option could throw
  const std::vector<char*> arguments(argv, argv + argc);
  const auto is_ours = [](std::string_view word) {
    return word == "--capabilities" || word == "--secrets" || word == "--help" || word == "-h";
  };
  if (argc > 1 && std::ranges::none_of(arguments, is_ours)) {
    t2::hand_over_to_t2(arguments);
    return t2::kUserError;
  }
  CLI::App app(
      "Compiles a program to a circuit; `t2` calls it for you.\n"
      "Without --capabilities, as in `t2c PROG --seal --w 6`, it is `t2 compile`.",
      "t2c");
  t2::Invocation invocation;
  t2::declare_options(app, invocation);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : t2::kUsageError;
  }
  invocation.options.scratch = invocation.output;
  return t2::run_on_deep_stack(invocation);
}
