// A Verilog design, as the flat netlist that Yosys makes of it, run for some cycles into a word graph.
#pragma once

#include "compiler/frontend/common/unrolled.hpp"

namespace t2::verilog {

/// One wire. Nets 0 and 1 are those constants.
using Net = uint32_t;
/// Lowest bit first.
using Bus = std::vector<Net>;

struct Port {
  std::string name;
  Location where;
  Bus bus;
  bool is_input = false;
  bool is_signed = false;
  bool is_public = false;
  /// Whether it takes a value for each cycle, rather than holding one.
  bool changes = false;
};

/// One of Yosys's cells, with its pins A, B, S and Y.
struct Cell {
  std::string type;
  Location where;
  Bus a, b, s, y;
  bool is_signed = false;
  /// Only a power's operands may differ in sign.
  bool has_signed_b = false;
};

struct Register {
  Location where;
  Bus d, q;
  Net clock = 0;
  bool rises = true;
  /// Of the secret input that it starts from; empty if it starts from constants.
  std::string name;
};

struct Netlist {
  std::vector<Port> ports;
  /// Those that reach an output or a register, each after those that it reads.
  std::vector<Cell> cells;
  std::vector<Register> registers;
  /// The bits of registers that start at 1.
  Bus ones;
  size_t nets = 2;
  /// 0 if the user gave none.
  uint64_t cycles = 0;
};

/// docs/formats.md describes the file. Refuses loops of logic, and wires with two drivers.
Netlist read_netlist(const std::string& path, const Source& source);

Unrolled simulate(const Netlist& netlist, Graph blank, Inputs& inputs, const Limits& limits,
                  std::vector<Diagnostic>& warnings);

}  // namespace t2::verilog
