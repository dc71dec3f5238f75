// Runs a Verilog design for some cycles, as the flat netlist that Yosys makes of it, and records a word graph.
#pragma once

#include "compiler/frontend/common/unrolled.hpp"

namespace t2::verilog {

/// The number of one wire. Nets 0 and 1 hold the constants 0 and 1.
using Net = uint32_t;
/// The nets of one value, lowest bit first.
using Bus = std::vector<Net>;

struct Port {
  std::string name;
  Location where;
  Bus bus;
  bool is_input = false;
  bool is_signed = false;
  bool is_public = false;
  /// Whether the port takes a new value in each cycle, rather than holding one.
  bool changes = false;
};

/// One of Yosys's cells, with its pins A, B, S and Y.
struct Cell {
  std::string type;
  Location where;
  Bus a, b, s, y;
  bool is_signed = false;
  /// Whether B is signed. Only a power's operands may differ in signedness.
  bool has_signed_b = false;
};

struct Register {
  Location where;
  Bus d, q;
  Net clock = 0;
  bool rises = true;
  /// The name of the secret input that gives the register's first value. It is empty if that value is constant.
  std::string name;
};

struct Netlist {
  std::vector<Port> ports;
  /// The cells that reach an output or a register. Each comes after the cells that it reads.
  std::vector<Cell> cells;
  std::vector<Register> registers;
  /// The bits of registers that start at 1.
  Bus ones;
  size_t nets = 2;
  /// The number of cycles to run, or 0 if the user gave none.
  uint64_t cycles = 0;
};

/// Reads the netlist file that docs/formats.md describes. Refuses loops of logic, and wires with two drivers.
Netlist read_netlist(const std::string& path, const Source& source);

Unrolled simulate(const Netlist& netlist, Graph blank, Inputs& inputs, const Limits& limits,
                  std::vector<Diagnostic>& warnings);

}  // namespace t2::verilog
