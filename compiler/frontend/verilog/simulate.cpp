// Runs a netlist cycle by cycle. The clock is public, so a register is only a renaming from one cycle to the next.
#include <fmt/core.h>

#include "compiler/frontend/verilog/cells.hpp"

namespace t2::verilog {
namespace {

/// Visiting a cell takes about as long as this many steps of T2DSL.
constexpr uint64_t kStepsForACell = 20;

class Simulation {
 public:
  Simulation(const Netlist& netlist, Graph blank, Inputs& inputs, const Limits& limits)
      : netlist_(netlist),
        inputs_(inputs),
        limits_(limits),
        cycles_(std::max<uint64_t>(netlist.cycles, 1)),
        result_{.graph = std::move(blank)},
        wires_(result_.graph, netlist.nets),
        is_read_(netlist.nets) {}

  Unrolled run() {
    check_sizes();
    check_clock();
    declare_inputs();
    for (const Net net : netlist_.ones) wires_.levels[net].position = 1;
    for (uint64_t cycle = 0; cycle < cycles_; ++cycle) {
      for (const auto& [bus, words] : changing_) wires_.write(bus, words[cycle]);
      pass_edge(true);
      pass_edge(false);
    }
    settle();
    for (const Port& port : netlist_.ports) {
      if (port.is_input) continue;
      limits_.width.enforce(port.bus.size(), port.where, "this output");
      wires_.where = port.where;
      const int64_t lanes = std::max<int64_t>(result_.graph.lanes, 1);
      limits_.outputs.enforce(result_.graph.outputs.size() + lanes, port.where, "the output");
      result_.print_word(port.name, wires_.read(port.bus, type_of(port)), lanes);
    }
    return std::move(result_);
  }

 private:
  static WordType type_of(const Port& port) { return {static_cast<uint32_t>(port.bus.size()), port.is_signed}; }

  void check_sizes() const {
    uint64_t work = netlist_.nets / kStepsForACell + netlist_.registers.size() + 1;
    for (const Cell& cell : netlist_.cells) {
      limits_.width.enforce(std::max({cell.a.size(), cell.y.size(), cell.s.empty() ? cell.b.size() : cell.s.size()}),
                            cell.where, "this value");
      ++work;
    }
    limits_.steps.enforce(kStepsForACell * work * cycles_, {},
                          fmt::format("running this design for {} cycles", cycles_));
  }

  void check_clock() {
    const auto note_reads = [&](const Bus& bus, Location where) {
      for (const Net net : bus) {
        is_read_[net] = true;
        if (!netlist_.registers.empty() && net == netlist_.registers[0].clock)
          throw CompileError(where, "this uses the clock as data", "", Failure::Unsupported);
      }
    };
    for (const Register& stored : netlist_.registers) {
      const auto is_clock = [&](const Port& port) { return port.is_input && port.bus == Bus{stored.clock}; };
      if (stored.clock != netlist_.registers[0].clock || std::ranges::none_of(netlist_.ports, is_clock)) {
        throw CompileError(
            stored.where, "the clock is public, so all registers must take it straight from one input port",
            "turn a gated, divided or second clock into an enable: if (CONDITION) q <= d;", Failure::Unsupported);
      }
    }
    for (const Register& stored : netlist_.registers) note_reads(stored.d, stored.where);
    for (const Cell& cell : netlist_.cells) {
      for (const Bus* bus : {&cell.a, &cell.b, &cell.s}) note_reads(*bus, cell.where);
    }
    for (const Port& port : netlist_.ports) {
      if (!port.is_input) note_reads(port.bus, port.where);
    }
  }

  void declare_inputs() {
    std::vector<Port> ports;
    std::ranges::copy_if(netlist_.ports, std::back_inserter(ports), &Port::is_input);
    for (const Register& stored : netlist_.registers) {
      if (!stored.name.empty()) ports.push_back({stored.name, stored.where, stored.q});
    }
    std::vector<std::string> names;
    std::ranges::transform(ports, std::back_inserter(names), &Port::name);
    inputs_.expect(names);

    for (const Port& port : ports) {
      std::vector<NodeId> words = declare(port);
      if (!words.empty()) wires_.write(port.bus, words[0]);
      if (words.size() > 1) changing_.emplace_back(port.bus, std::move(words));
    }
  }

  /// Declares an input port, and returns its one word or its word for each cycle. A port that is not read as data,
  /// such as the clock, gets none.
  std::vector<NodeId> declare(const Port& port) {
    limits_.width.enforce(port.bus.size(), port.where, "this input");
    const WordType type = type_of(port);
    const Integer least = type.is_signed ? Integer(-power_of_two(type.width - 1)) : Integer(0);
    InputDeclaration declaration{port.name, port.where, {}, 0, least, Integer(least + power_of_two(type.width) - 1)};
    if (port.changes) declaration.shape = {cycles_};
    if (!netlist_.registers.empty())
      declaration.advice_on_lists = "to give it a value for each cycle, pass --each-cycle " + port.name;
    limits_.elements.enforce(declaration.elements() * std::max<size_t>(result_.graph.lanes, 1), port.where,
                             "this input");
    wires_.where = port.where;

    std::vector<NodeId> words;
    if (std::ranges::none_of(port.bus, [&](Net net) { return is_read_[net]; })) {
      result_.declarations.push_back(declaration);
    } else if (port.is_public) {
      for (const Number& value : result_.declare_public(declaration, inputs_))
        words.push_back(wires_.constant(integer_of(value), type.width));
    } else {
      words = result_.declare_secret(declaration, type, inputs_);
    }
    return words;
  }

  void settle() {
    for (const Cell& cell : netlist_.cells) {
      wires_.where = cell.where;
      wires_.write(cell.y, evaluate_cell(cell, wires_));
    }
  }

  void pass_edge(bool rises) {
    if (std::ranges::count(netlist_.registers, rises, &Register::rises) == 0) return;
    settle();
    const std::vector<Level> before = wires_.levels;
    for (const Register& stored : netlist_.registers) {
      for (size_t i = 0; stored.rises == rises && i < stored.q.size(); ++i)
        wires_.levels[stored.q[i]] = before[stored.d[i]];
    }
  }

  const Netlist& netlist_;
  Inputs& inputs_;
  const Limits& limits_;
  uint64_t cycles_;
  Unrolled result_;
  Wires wires_;
  /// For each net, whether it is read as data.
  std::vector<bool> is_read_;
  /// The inputs that have a word for each cycle.
  std::vector<std::pair<Bus, std::vector<NodeId>>> changing_;
};

}  // namespace

Unrolled simulate(const Netlist& netlist, Graph blank, Inputs& inputs, const Limits& limits,
                  std::vector<Diagnostic>& warnings) {
  if (netlist.cycles == 0 && !netlist.registers.empty())
    warnings.push_back({{}, "this design has registers, and runs for one cycle", "choose how many with --cycles N"});
  return Simulation(netlist, std::move(blank), inputs, limits).run();
}

}  // namespace t2::verilog
