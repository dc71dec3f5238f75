// Reads a netlist, and puts its cells in order.
#include <fstream>
#include <nlohmann/json.hpp>

#include "compiler/frontend/verilog/verilog.hpp"

namespace t2::verilog {
namespace {

using nlohmann::json;

constexpr size_t kUndriven = SIZE_MAX;
/// Marks a net that a port, a register or a constant drives.
constexpr size_t kGiven = SIZE_MAX - 1;

/// Returns, for each net, the index of the cell that drives it, or else kGiven or kUndriven.
std::vector<size_t> drivers_of(const Netlist& netlist) {
  std::vector<size_t> drivers(netlist.nets, kUndriven);
  drivers[0] = drivers[1] = kGiven;
  const auto drive = [&](const Bus& bus, size_t driver, Location where) {
    for (const Net net : bus) {
      if (std::exchange(drivers[net], driver) != kUndriven)
        throw CompileError(where, "this drives a wire that has another driver");
    }
  };
  for (const Port& port : netlist.ports) {
    if (port.is_input) drive(port.bus, kGiven, port.where);
  }
  for (const Register& stored : netlist.registers) drive(stored.q, kGiven, stored.where);
  for (size_t i = 0; i < netlist.cells.size(); ++i) drive(netlist.cells[i].y, i, netlist.cells[i].where);
  return drivers;
}

std::vector<Cell> cells_in_order(const Netlist& netlist) {
  enum class State : uint8_t { New, Open, Done };
  const std::vector<size_t> drivers = drivers_of(netlist);
  std::vector<State> states(netlist.cells.size());
  std::vector<Cell> ordered;
  // This is a stack of cells to visit, each with whether the cells that it reads are done.
  std::vector<std::pair<size_t, bool>> waiting;
  const auto need = [&](const Bus& bus) {
    for (const Net net : bus) {
      const size_t cell = drivers[net];
      if (cell < kGiven && (waiting.empty() || waiting.back() != std::pair(cell, false)))
        waiting.emplace_back(cell, false);
    }
  };
  for (const Register& stored : netlist.registers) need(stored.d);
  for (const Port& port : netlist.ports) need(port.bus);
  std::ranges::reverse(waiting);

  while (!waiting.empty()) {
    const auto [index, is_ready] = waiting.back();
    waiting.pop_back();
    const Cell& cell = netlist.cells[index];
    if (is_ready) {
      states[index] = State::Done;
      ordered.push_back(cell);
    } else if (states[index] == State::Open) {
      throw CompileError(cell.where, "this logic depends on its own result", "put a clocked register in the loop");
    } else if (states[index] == State::New) {
      states[index] = State::Open;
      waiting.emplace_back(index, true);
      for (const Bus* bus : {&cell.s, &cell.b, &cell.a}) need(*bus);
    }
  }
  return ordered;
}

}  // namespace

Netlist read_netlist(const std::string& path, const Source& source) {
  const json document = json::parse(std::ifstream(path));
  Netlist netlist{.cycles = document.at("cycles")};
  const auto place = [&](const json& item) { return source.rest_of_line(item.at("line"), item.at("column")); };
  const auto bus = [&](const json& item, const char* name) {
    Bus nets = item.value(name, Bus());
    for (const Net net : nets) netlist.nets = std::max(netlist.nets, size_t{net} + 1);
    return nets;
  };

  for (const json& port : document.at("ports")) {
    netlist.ports.push_back({port.at("name"), place(port), bus(port, "bits"), port.at("direction") == "input",
                             port.at("signed"), port.at("public"), port.at("each_cycle")});
    if (port.at("direction") == "inout")
      throw CompileError(place(port), "an inout port has no encrypted form", "split it into an input and an output",
                         Failure::Unsupported);
  }
  for (const json& cell : document.at("cells")) {
    if (cell.at("type") == "$dff") {
      netlist.registers.push_back({place(cell), bus(cell, "D"), bus(cell, "Q"), bus(cell, "CLK").at(0),
                                   cell.at("rises"), cell.value("name", "")});
    } else if (cell.contains("Y")) {
      netlist.cells.push_back({cell.at("type"), place(cell), bus(cell, "A"), bus(cell, "B"), bus(cell, "S"),
                               bus(cell, "Y"), cell.at("signed"), cell.at("signed_b")});
    } else if (cell.contains("Q")) {
      throw CompileError(place(cell), "this makes a latch, and only registers on a clock's edge can be run",
                         "assign the variable on every path, or use always @(posedge CLOCK)", Failure::Unsupported);
    } else {
      throw CompileError(place(cell), "the contents of " + cell.at("type").get<std::string>() + " are not known", "",
                         Failure::Unsupported);
    }
  }
  netlist.ones = bus(document, "ones");
  netlist.cells = cells_in_order(netlist);
  return netlist;
}

}  // namespace t2::verilog
