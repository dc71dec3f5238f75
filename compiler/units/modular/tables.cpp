#include "compiler/units/modular/tables.hpp"

#include <bit>
#include <cmath>

namespace t2 {

NodeId Tables::look_up(NodeId x, int64_t first, const Table& table, Location where) {
  const uint64_t modulus = graph_.modulus;
  std::map<uint64_t, size_t> counts;
  for (const uint64_t entry : table) ++counts[entry];
  const auto [usual, usual_count] = *std::ranges::max_element(counts, {}, &std::pair<const uint64_t, size_t>::second);
  // A polynomial takes about 2 sqrt(n) products. Fermat's test takes about log2(modulus) for each exception, but is
  // deeper.
  const auto fermat_products = static_cast<size_t>(std::bit_width(modulus) + std::popcount(modulus - 1));
  if (std::sqrt(table.size()) <= static_cast<double>((table.size() - usual_count) * fermat_products)) {
    const auto [known, is_new] = polynomials_.try_emplace({first, table});
    if (is_new) known->second = interpolate(first, table, modulus);
    return evaluate_polynomial(graph_, known->second, x, where);
  }
  const auto literal = [&](int64_t value) { return graph_.add_constant(value, {}, where); };
  NodeId sum = literal(static_cast<int64_t>(usual));
  for (size_t i = 0; i < table.size(); ++i) {
    if (table[i] == usual) continue;
    const NodeId distance = graph_.add(Op::Subtract, {}, {x, literal(first + static_cast<int64_t>(i))}, where);
    const NodeId is_entry = fermat_is_zero(graph_, distance, where);
    const NodeId term =
        graph_.add(Op::Multiply, {}, {is_entry, literal(static_cast<int64_t>(table[i] - usual))}, where);
    sum = graph_.add(Op::Add, {}, {sum, term}, where);
  }
  return sum;
}

}  // namespace t2
