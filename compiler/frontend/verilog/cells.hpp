// What each of Yosys's cells computes.
#pragma once

#include "compiler/frontend/verilog/wires.hpp"

namespace t2::verilog {

/// The word at the cell's pin Y, given what its other pins hold. Yosys turns all other kinds of cell into these.
NodeId evaluate_cell(const Cell& cell, Wires& wires);

}  // namespace t2::verilog
