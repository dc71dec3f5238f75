#include "compiler/units/radix/words_to_digits.hpp"

#include <fmt/core.h>

#include "compiler/ir/word/interpreter.hpp"
#include "compiler/ir/word/ranges.hpp"
#include "compiler/units/radix/radix_units.hpp"

namespace t2::radix {
namespace {

bool is_sum(const Node& node) { return node.op == Op::Add || node.op == Op::Subtract || node.op == Op::Negate; }
bool is_division(const Node& node) { return node.op == Op::Divide || node.op == Op::Remainder; }

Carrying carrying_for(const RadixOptions& options) {
  if (!options.optimises) return Carrying::Bootstrapped;
  return options.looks_ahead ? Carrying::LookAhead : Carrying::Ripple;
}

/// A word that depends only on one other, which is small enough to index a table.
struct Dependent {
  NodeId source = kNoNode;
  /// The word's value for each value of the source.
  std::vector<Lanes> values;
  /// Whether the word is looked up in tables of the source, and not computed from its operands.
  bool is_looked_up = false;
};

class DigitLowering {
 public:
  DigitLowering(const Graph& graph, DigitBuilder& builder, const RadixOptions& options)
      : graph_(graph),
        builder_(builder),
        options_(options),
        units_(builder, carrying_for(options)),
        ranges_(analyse_ranges(graph)),
        may_wait_(graph.size()),
        words_(graph.size()) {
    const std::vector<uint32_t> uses = graph.count_uses();
    for (const Node& node : graph.nodes) {
      for (const NodeId operand : node.operands())
        may_wait_[operand] = options.optimises && is_sum(node) && uses[operand] == 1;
    }
  }

  Circuit run() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      builder_.begin(id);
      if (!options_.optimises) builder_.forget();
      lower(id);
    }
    for (const NodeId id : graph_.timed) {
      for (const Digit& digit : words_[id].digits) builder_.keep(digit);
    }
    std::vector<std::pair<Digit, int64_t>> read;
    for (const Output& output : graph_.outputs) {
      const Lanes* contents = graph_.constant(output.node);
      const Numeral word = contents != nullptr
                               ? units_.constant(integer_of(contents->at(output.lane)), graph_[output.node].type.width)
                               : words_[output.node];
      for (const Digit& digit : word.digits) read.emplace_back(digit, output.lane);
    }
    return builder_.finish(read);
  }

 private:
  void lower(NodeId id) {
    const Node& node = graph_[id];
    if (node.op == Op::Barrier) return builder_.barrier();
    std::optional<Dependent> dependent = as_dependent(node);
    const size_t size_before = builder_.size();
    if (dependent && (dependent->is_looked_up || is_division(node))) {
      dependent->is_looked_up = true;
    } else if (is_sum(node) || node.op == Op::Multiply) {
      Columns columns = columns_for(node);
      if (may_wait_[id] && !dependent) return void(waiting_[id] = std::move(columns));
      words_[id] = units_.reduce(std::move(columns), node.type.width);
    } else {
      words_[id] = node.operands().empty() ? leaf(id) : operation(node);
    }
    if (!options_.optimises) return;

    if (dependent && (dependent->is_looked_up || builder_.size() > size_before)) {
      dependent->is_looked_up = true;
      words_[id] = looked_up(*dependent, node.type.width);
    }
    narrow(id);
    if (!dependent && graph_.constant(id) == nullptr) dependent = as_source(id);
    if (dependent) dependents_[id] = std::move(*dependent);
  }

  /// Narrows each digit to what the word's range allows, so that the digits above that range become zero.
  void narrow(NodeId id) {
    if (!ranges_[id].within(0, 0x1p62L)) return;
    auto largest = static_cast<int64_t>(ranges_[id].high);
    for (Digit& digit : words_[id].digits) {
      digit = digit.within(0, largest);
      largest >>= builder_.bits();
    }
  }

  Sum as_sum(NodeId id) const {
    Sum terms;
    int64_t weight = 1;
    for (const Digit& digit : words_[id].digits) {
      terms.push_back({digit, weight});
      weight = std::min(weight << builder_.bits(), kTableSize);
    }
    return terms;
  }

  std::optional<Dependent> as_source(NodeId id) const {
    const int64_t largest = total(as_sum(id)).high;
    if (largest >= kTableSize) return std::nullopt;
    Dependent itself{id};
    for (int64_t value = 0; value <= largest; ++value) itself.values.push_back({Integer(value)});
    return itself;
  }

  std::optional<Dependent> as_dependent(const Node& node) const {
    Dependent result;
    for (const NodeId operand : node.operands()) {
      if (graph_.uniform_constant(operand) != nullptr) continue;
      const auto found = dependents_.find(operand);
      if (found == dependents_.end() || (result.source != kNoNode && result.source != found->second.source)) return {};
      result.source = found->second.source;
      result.is_looked_up = result.is_looked_up || found->second.is_looked_up;
    }
    if (result.source == kNoNode || node.op == Op::Rotate) return {};
    for (size_t i = 0; i < dependents_.at(result.source).values.size(); ++i) {
      std::vector<const Lanes*> constants;
      for (const NodeId operand : node.operands())
        constants.push_back(graph_.constant(operand) != nullptr ? graph_.constant(operand)
                                                                : &dependents_.at(operand).values[i]);
      result.values.push_back(evaluate(graph_, node, constants));
    }
    return result;
  }

  Numeral looked_up(const Dependent& dependent, uint32_t width) {
    const Digit index = builder_.sum(as_sum(dependent.source));
    std::vector<Numeral> entries;
    entries.reserve(dependent.values.size());
    for (const Lanes& value : dependent.values) entries.push_back(units_.constant(integer_of(value.fill), width));
    Numeral result{{}, width};
    for (size_t i = 0; i < units_.digit_count(width); ++i)
      result.digits.push_back(builder_.look_up(index, [&](int64_t x) { return entries[x].digits[i].low; }));
    return result;
  }

  Numeral leaf(NodeId id) {
    const uint32_t width = graph_[id].type.width;
    if (const Number* value = graph_.uniform_constant(id)) return units_.constant(integer_of(*value), width);
    Numeral word{{}, width};
    for (uint32_t i = 0; i < units_.digit_count(width); ++i)
      word.digits.push_back(builder_.source(id, i * builder_.bits(), units_.bits_of_digit(i, width)));
    return word;
  }

  Columns columns_of(NodeId id) {
    return waiting_.contains(id) ? std::move(waiting_.extract(id).mapped()) : Units::columns_of(words_[id]);
  }

  Columns columns_for(const Node& node) {
    const auto [a, b, unused] = node.args;
    if (node.op == Op::Multiply) return units_.product(words_[a], words_[b]);
    if (node.op == Op::Negate) return Units::plus(Columns(units_.digit_count(node.type.width)), columns_of(a), -1);
    return Units::plus(columns_of(a), columns_of(b), node.op == Op::Add ? 1 : -1);
  }

  Numeral division(const Node& node) {
    const Numeral& a = words_[node.args[0]];
    const Number* divisor = graph_.uniform_constant(node.args[1]);
    if (!node.type.is_signed && divisor != nullptr && mpz_popcount(integer_of(*divisor).get_mpz_t()) == 1) {
      const auto bits = static_cast<uint32_t>(mpz_scan1(integer_of(*divisor).get_mpz_t(), 0));
      return node.op == Op::Divide ? units_.window(a, bits, a.width)
                                   : units_.window(units_.window(a, 0, bits), 0, a.width);
    }
    if (!options_.divides) {
      throw CompileError(
          node.where,
          fmt::format("'{}' has no efficient form in the radix encoding under CKKS", node.op == Op::Divide ? "/" : "%"),
          "divide an unsigned word by a public power of two, or use --scheme cggi on a backend that has it",
          Failure::Unsupported);
    }
    const Division result = units_.divide(a, words_[node.args[1]], node.type.is_signed);
    return node.op == Op::Divide ? result.quotient : result.remainder;
  }

  /// Adds two words without carries. At most one of them may differ from zero.
  Numeral either(Numeral a, const Numeral& b) {
    for (size_t i = 0; i < a.digits.size(); ++i)
      a.digits[i] =
          builder_.sum({{a.digits[i]}, {b.digits[i]}}).within(0, std::max(a.digits[i].high, b.digits[i].high));
    return a;
  }

  Numeral operation(const Node& node) {
    const Numeral& a = words_[node.args[0]];
    const Numeral& b = words_[node.operands().back()];
    const bool is_signed = graph_[node.args[0]].type.is_signed;
    switch (node.op) {
      case Op::Divide:
      case Op::Remainder: return division(node);
      case Op::And: return units_.bitwise(a, b, std::bit_and());
      case Op::Or: return units_.bitwise(a, b, std::bit_or());
      case Op::Xor: return node.immediate == kOneOperandIsZero ? either(a, b) : units_.bitwise(a, b, std::bit_xor());
      case Op::Not: return units_.invert(a);
      case Op::ShiftLeft: return units_.shift(a, b, 1);
      case Op::ShiftRight: return units_.shift(a, b, -1);
      case Op::ShiftRightArithmetic: return units_.shift(a, b, -1, units_.sign(a));
      case Op::CircularShiftLeft:
      case Op::CircularShiftRight:
        return units_.circular_shift(a, b, graph_[node.args[1]].type.is_signed,
                                     node.op == Op::CircularShiftLeft ? 1 : -1);
      case Op::Equal: return Units::truth(units_.equal(a, b));
      case Op::Less: return Units::truth(units_.less_than(a, b, is_signed));
      case Op::Select: return units_.select(units_.bit(a, 0), words_[node.args[1]], b);
      case Op::Min: return units_.select(units_.less_than(a, b, is_signed), a, b);
      case Op::Max: return units_.select(units_.less_than(a, b, is_signed), b, a);
      case Op::Abs: return is_signed ? units_.negate_if(units_.sign(a), a) : a;
      case Op::Convert:
        return units_.window(a, 0, node.type.width, is_signed && node.type.width > a.width ? units_.sign(a) : Digit{});
      case Op::Rotate: {
        Numeral result = a;
        for (Digit& digit : result.digits) digit = digit.is_constant() ? digit : builder_.rotate(digit, node);
        return result;
      }
      default: throw std::logic_error("no functional unit for this operation");
    }
  }

  const Graph& graph_;
  DigitBuilder& builder_;
  RadixOptions options_;
  Units units_;
  std::vector<Interval> ranges_;

  /// For each node, whether its only use is in a sum, so that its carries can travel with that sum's.
  std::vector<bool> may_wait_;
  std::vector<Numeral> words_;
  std::map<NodeId, Columns> waiting_;
  std::map<NodeId, Dependent> dependents_;
};

}  // namespace

Circuit words_to_digits(const Graph& words, DigitBuilder& builder, const RadixOptions& options) {
  return DigitLowering(words, builder, options).run();
}

}  // namespace t2::radix
