// The ranges that are promised and not proven: those of `assume`, and those that --ranges-from takes from samples.
#pragma once

#include "compiler/emit/compiled.hpp"
#include "compiler/settings/options.hpp"

namespace t2 {

/// A program's values, grouped so that each group has one range: by array, or without arrays by place in the source.
class ValueGroups {
 public:
  /// `arrays` may be null. Both graphs must outlive this object.
  ValueGroups(const Unrolled& program, const ArrayGraph* arrays);

  /// Reads the samples, and returns what the planner needs of them. `reached` gets the size of each output on them.
  Samples take_samples(const Options& options, std::vector<long double>& reached);
  /// Returns the range that the samples gave each node, or nothing if none were taken.
  std::vector<Bounds> estimated_ranges() const;
  /// Refuses the program's secrets if a value passes an assumed range, or one that was taken from samples.
  void check_secrets() const;

 private:
  /// Returns each group's least and greatest value, for each list of secrets.
  std::vector<std::vector<Bounds>> reached_ranges(std::span<const std::vector<double>> samples) const;
  void check_assumptions(const std::vector<Number>& secrets) const;

  const Unrolled& program_;
  const ArrayGraph* arrays_;
  std::vector<Location> places_;
  /// The group of each node of the word graph, and of each output.
  std::vector<uint32_t> of_nodes_;
  std::vector<uint32_t> of_outputs_;
  /// By group. It is empty without samples.
  std::vector<Bounds> widened_;
};

}  // namespace t2
