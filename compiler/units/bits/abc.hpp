// Logic synthesis by Berkeley's ABC, which runs as a program of its own.
#pragma once

#include <filesystem>
#include <unordered_map>

#include "compiler/units/bits/gates.hpp"

namespace t2 {

/// Has ABC find a circuit with the same outputs as `gates`, which may hold only sources and gates of two inputs. ABC's
/// files go into `scratch`.
class Resynthesis {
 public:
  Resynthesis(const Graph& words, GateCircuit gates, const std::filesystem::path& scratch);

  GateCircuit rebuilt(GateOptions options) const;

 private:
  /// A gate of up to two inputs. It lists the rows of its truth table where it is 1, or those where it is 0.
  struct Cover {
    std::vector<std::string> inputs;
    std::array<bool, 4> listed = {};
    bool lists_zeros = false;
  };

  void read_netlist(const std::filesystem::path& path);

  const Graph& words_;
  GateCircuit original_;
  std::unordered_map<std::string, Cover> covers_;
};

}  // namespace t2
