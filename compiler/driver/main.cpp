// t2c: reads a program, compiles it, and writes the circuit's files.
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "compiler/driver/command_line.hpp"
#include "compiler/driver/compile.hpp"
#include "compiler/driver/retries.hpp"
#include "compiler/emit/emit.hpp"

namespace t2 {
namespace {

namespace fs = std::filesystem;

constexpr int kUserError = 1;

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
  if (invocation.wants_secrets) written = {"secrets.json", "secrets.f64", "secrets.i64", "secrets.u64"};
  if (invocation.options.dump) written.emplace_back(kDumpFile);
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
      const std::string digest = write_secrets(invocation.program, inputs, invocation.owner, invocation.without,
                                               invocation.output / "secrets.json");
      if (!invocation.sampled.empty() && invocation.sampled != digest) {
        fmt::print(stderr,
                   "t2: warning: the ranges were estimated for other inputs of the server's than these, so the results "
                   "may be wrong; compile again with --input and --ranges-from\n");
      }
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
    const Compiled compiled = compile_for_parties(source, targets, options, warnings);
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

/// Compiles on a thread whose stack is sized from the nesting limit, since the checker, unroller and packer recurse.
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

/// Runs `t2 compile` instead. The original compiler's command line names a library, and only `t2` has the backends.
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
  const std::variant<t2::Invocation, int> read = t2::read_command_line(argc, argv);
  const auto* invocation = std::get_if<t2::Invocation>(&read);
  return invocation != nullptr ? t2::run_on_deep_stack(*invocation) : std::get<int>(read);
}
