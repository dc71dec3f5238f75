#pragma once

#include <functional>
#include <optional>

#include "compiler/settings/target.hpp"
#include "compiler/settings/unit_choice.hpp"
#include "compiler/support/limits.hpp"

namespace t2 {

/// What the user asked for. Whatever is left empty is derived from the program and the target.
struct Options {
  std::optional<Encoding> encoding;
  std::optional<Scheme> scheme;
  std::optional<uint32_t> width;
  int optimisation = 2;
  std::map<std::string, std::string> defines;
  std::string inputs_path;
  /// Set for a Verilog design.
  std::string netlist_path;
  /// Whether to run the reference interpreter, which needs the secrets.
  bool wants_reference = false;
  bool secrets_optional = false;
  uint64_t plain_modulus = 0;
  int precision = 20;
  int64_t lanes = 0;
  uint32_t security_bits = 128;
  bool insecure = false;
  /// Whether to use the bootstrapping chain even where levelled parameters fit.
  bool bootstrap = false;
  /// Whether each slot must be able to carry its own instance of the program, as throughput needs.
  bool batch = false;
  /// 0 leaves the ring to the planner.
  uint32_t ring_degree = 0;
  UnitChoice units;
  std::string device = "cpu";
  /// How many operations the CPU may run at once.
  uint32_t threads = 1;
  /// Whether to try ABC's version of a CGGI circuit too.
  bool abc = false;
  /// A folder for passing files to other programs.
  std::string scratch;
  Limits limits;
  /// Whether the circuit is to be handed to a server, which the user is then warned about.
  bool for_a_server = false;
  /// Is told each stage as it starts, in a few words.
  std::function<void(std::string_view)> announce = [](std::string_view) {};
};

}  // namespace t2
