// What each of Yosys's cells computes.
#pragma once

#include "compiler/frontend/verilog/wires.hpp"

namespace t2::verilog {

/// Returns the word at the cell's pin Y, given its other pins. Yosys turns all other kinds of cell into known ones.
NodeId evaluate_cell(const Cell& cell, Wires& wires);

}  // namespace t2::verilog
