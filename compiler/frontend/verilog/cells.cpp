#include "compiler/frontend/verilog/cells.hpp"

#include <functional>
#include <ranges>

namespace t2::verilog {
namespace {

constexpr WordType kBit{1};

/// Reads one cell's pins at the widths that Verilog's rules give them.
class Pins {
 public:
  Pins(const Cell& cell, Wires& wires) : cell_(cell), wires_(wires) {}

  NodeId unary(Op op) { return wires_.apply(op, result(), {wires_.read(cell_.a, result())}); }
  NodeId copy() { return wires_.read(cell_.a, result()); }
  /// Applies an operation at the result's width. The result's low bits must depend only on the operands' low bits.
  NodeId wrapping(Op op) { return binary(op, result(), result()); }
  NodeId inverted_parity() { return wires_.apply(Op::Not, result(), {wrapping(Op::Xor)}); }
  NodeId dividing(Op op) {
    return binary(op, widest({&cell_.a, &cell_.b, &cell_.y}), widest({&cell_.a, &cell_.b, &cell_.y}));
  }
  NodeId equal() { return binary(Op::Equal, widest({&cell_.a, &cell_.b}), kBit); }

  NodeId less(bool swapped) {
    const WordType type = widest({&cell_.a, &cell_.b});
    return wires_.apply(
        Op::Less, kBit,
        {wires_.read(swapped ? cell_.b : cell_.a, type), wires_.read(swapped ? cell_.a : cell_.b, type)});
  }

  NodeId shift(Op op) {
    const WordType type = op == Op::ShiftLeft ? result() : widest({&cell_.a, &cell_.y});
    if (op == Op::ShiftRightArithmetic && !cell_.is_signed) op = Op::ShiftRight;
    return wires_.apply(op, type, {wires_.read(cell_.a, type), wires_.read(cell_.b)});
  }

  /// Computes A to the power B by squaring. A negative exponent gives 0, unless the base is 1 or -1.
  NodeId power() {
    const WordType type = widest({&cell_.a, &cell_.y});
    const NodeId base = wires_.read(cell_.a, type);
    const NodeId one = wires_.read({1, 0}, type);
    NodeId product = one;
    for (const Net bit : std::views::reverse(cell_.b)) {
      const NodeId square = wires_.apply(Op::Multiply, type, {product, product});
      const NodeId more = wires_.apply(Op::Multiply, type, {square, base});
      product = bit == 0 ? square : wires_.apply(Op::Select, type, {wires_.read({bit}), more, square});
    }
    if (!cell_.has_signed_b || cell_.b.back() == 0) return product;
    const NodeId size = type.is_signed ? wires_.apply(Op::Abs, type, {base}) : base;
    const NodeId whole =
        wires_.apply(Op::Select, type, {wires_.apply(Op::Equal, kBit, {size, one}), product, wires_.read({0}, type)});
    return wires_.apply(Op::Select, type, {wires_.read({cell_.b.back()}), whole, product});
  }

  NodeId invert(NodeId bit) { return wires_.apply(Op::Not, kBit, {bit}); }
  NodeId any() { return any(cell_.a); }
  NodeId all() { return is(cell_.a, power_of_two(static_cast<uint32_t>(cell_.a.size())) - 1); }
  NodeId logic(Op op) { return wires_.apply(op, kBit, {any(cell_.a), any(cell_.b)}); }
  NodeId parity() {
    return parity_of(0, cell_.a.size(), kBit, [&](size_t i) { return wires_.read({cell_.a[i]}); });
  }

  /// Returns pin A if no bit of S is set, and otherwise the part of B that the one set bit names.
  NodeId select() {
    const WordType type = result();
    const auto part = [&](size_t i) {
      const auto first = cell_.b.begin() + static_cast<ptrdiff_t>(i * type.width);
      return wires_.read({first, first + type.width}, type);
    };
    const auto masked = [&](size_t i) {
      return wires_.apply(Op::Select, type, {wires_.read({cell_.s[i]}), part(i), wires_.constant(0, type.width)});
    };
    const NodeId chosen = cell_.s.size() == 1 ? part(0) : parity_of(0, cell_.s.size(), type, masked);
    return wires_.apply(Op::Select, type, {any(cell_.s), chosen, copy()});
  }

 private:
  WordType widest(std::initializer_list<const Bus*> buses) const {
    return {static_cast<uint32_t>(std::ranges::max(buses, {}, &Bus::size)->size()), cell_.is_signed};
  }
  WordType result() const { return widest({&cell_.y}); }

  NodeId binary(Op op, WordType operands, WordType type) {
    return wires_.apply(op, type, {wires_.read(cell_.a, operands), wires_.read(cell_.b, operands)});
  }

  NodeId is(const Bus& bus, const Integer& value) {
    return wires_.apply(Op::Equal, kBit, {wires_.read(bus), wires_.constant(value, static_cast<uint32_t>(bus.size()))});
  }
  NodeId any(const Bus& bus) { return bus.size() == 1 ? wires_.read(bus) : invert(is(bus, 0)); }

  NodeId parity_of(size_t first, size_t count, WordType type, const std::function<NodeId(size_t)>& term) {
    if (count == 1) return term(first);
    return wires_.apply(
        Op::Xor, type,
        {parity_of(first, count / 2, type, term), parity_of(first + count / 2, count - count / 2, type, term)});
  }

  const Cell& cell_;
  Wires& wires_;
};

}  // namespace

NodeId evaluate_cell(const Cell& cell, Wires& wires) {
  static const std::map<std::string_view, NodeId (*)(Pins&)> meanings = {
      {"$pos", [](Pins& pins) { return pins.copy(); }},
      {"$not", [](Pins& pins) { return pins.unary(Op::Not); }},
      {"$neg", [](Pins& pins) { return pins.unary(Op::Negate); }},
      {"$and", [](Pins& pins) { return pins.wrapping(Op::And); }},
      {"$or", [](Pins& pins) { return pins.wrapping(Op::Or); }},
      {"$xor", [](Pins& pins) { return pins.wrapping(Op::Xor); }},
      {"$xnor", [](Pins& pins) { return pins.inverted_parity(); }},
      {"$add", [](Pins& pins) { return pins.wrapping(Op::Add); }},
      {"$sub", [](Pins& pins) { return pins.wrapping(Op::Subtract); }},
      {"$mul", [](Pins& pins) { return pins.wrapping(Op::Multiply); }},
      {"$div", [](Pins& pins) { return pins.dividing(Op::Divide); }},
      {"$mod", [](Pins& pins) { return pins.dividing(Op::Remainder); }},
      {"$pow", [](Pins& pins) { return pins.power(); }},
      {"$shl", [](Pins& pins) { return pins.shift(Op::ShiftLeft); }},
      {"$sshl", [](Pins& pins) { return pins.shift(Op::ShiftLeft); }},
      {"$shr", [](Pins& pins) { return pins.shift(Op::ShiftRight); }},
      {"$sshr", [](Pins& pins) { return pins.shift(Op::ShiftRightArithmetic); }},
      {"$eq", [](Pins& pins) { return pins.equal(); }},
      {"$ne", [](Pins& pins) { return pins.invert(pins.equal()); }},
      {"$lt", [](Pins& pins) { return pins.less(false); }},
      {"$gt", [](Pins& pins) { return pins.less(true); }},
      {"$le", [](Pins& pins) { return pins.invert(pins.less(true)); }},
      {"$ge", [](Pins& pins) { return pins.invert(pins.less(false)); }},
      {"$reduce_and", [](Pins& pins) { return pins.all(); }},
      {"$reduce_or", [](Pins& pins) { return pins.any(); }},
      {"$reduce_bool", [](Pins& pins) { return pins.any(); }},
      {"$reduce_xor", [](Pins& pins) { return pins.parity(); }},
      {"$reduce_xnor", [](Pins& pins) { return pins.invert(pins.parity()); }},
      {"$logic_not", [](Pins& pins) { return pins.invert(pins.any()); }},
      {"$logic_and", [](Pins& pins) { return pins.logic(Op::And); }},
      {"$logic_or", [](Pins& pins) { return pins.logic(Op::Or); }},
      {"$mux", [](Pins& pins) { return pins.select(); }},
      {"$pmux", [](Pins& pins) { return pins.select(); }},
  };
  const auto found = meanings.find(cell.type);
  if (found == meanings.end())
    throw CompileError(cell.where, "Yosys's cell " + cell.type + " has no encrypted form", "", Failure::Unsupported);
  Pins pins(cell, wires);
  return found->second(pins);
}

}  // namespace t2::verilog
