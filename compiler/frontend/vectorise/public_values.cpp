#include "compiler/frontend/vectorise/public_values.hpp"

#include <cmath>
#include <optional>

namespace t2::vectorising {
namespace {

/// A table of this many words takes 256 MB.
constexpr size_t kLargestTable = size_t{1} << 25U;

std::optional<Affine> affine_result(const Operator& op, const Affine& a, const Affine& b) {
  if (op.spelling == "+") return a + b;
  if (op.spelling == "-") return (op.is_infix() ? a : Affine()) + b * -1;
  if (op.spelling == "*" && a.strides.empty()) return b * a.constant;
  if (op.spelling == "*" && b.strides.empty()) return a * b.constant;
  return std::nullopt;
}

}  // namespace

size_t table_size(const Loops& loops) {
  const size_t turns = count_turns(loops);
  if (turns > kLargestTable) throw TooLarge();
  return turns;
}

Loops loops_of(const std::vector<const Varying*>& values) {
  Loops loops;
  for (const Varying* value : values) loops = united(loops, value->loops());
  return loops;
}

Varying varying_of(PublicValue value) {
  return value.is_real ? Varying::of_real(value.real) : Varying::of_integer(value.integer);
}

PublicValue value_of(const Varying& value, int64_t word) {
  return value.is_real ? PublicValue::of_real(value.number(word)) : PublicValue::of_integer(word);
}

Varying operate(const Operator& op, const Varying& a, const Varying& b, Location where) {
  const auto result = [&](int64_t first, int64_t second) {
    return op.in_the_clear({value_of(a, first), value_of(b, second), where});
  };
  if (a.is_constant() && b.is_constant()) return varying_of(result(a.at.constant, b.at.constant));
  if (a.is_affine() && b.is_affine()) {
    if (std::optional<Affine> affine = affine_result(op, a.at, b.at)) return {std::move(*affine)};
  }
  const bool is_real = op.typing == Typing::Reals || (op.typing == Typing::Numbers && (a.is_real || b.is_real));
  return tabulate({&a, &b}, is_real, [&](const Cursor& x) {
    const PublicValue value = result(x.word(0), x.word(1));
    return is_real ? std::bit_cast<int64_t>(value.real) : value.integer;
  });
}

Varying plus(const Varying& a, const Varying& b) {
  static const Operator& op = *find_infix("+");
  return operate(op, a, b, {});
}

Varying times(const Varying& a, int64_t factor) {
  static const Operator& op = *find_infix("*");
  return operate(op, a, Varying::of_integer(factor), {});
}

Varying as_real(const Varying& value) {
  if (value.is_real) return value;
  return tabulate({&value}, true, [&](const Cursor& x) { return std::bit_cast<int64_t>(value.number(x.word(0))); });
}

Varying truncated(const Varying& value, Location where) {
  if (!value.is_real) return value;
  return tabulate({&value}, false, [&](const Cursor& x) {
    const double real = value.number(x.word(0));
    if (std::abs(real) >= 0x1p63) throw CompileError(where, "this value does not fit in an int");
    return static_cast<int64_t>(real);
  });
}

Varying summed_over(const Varying& value, const Loops& loops, Location where) {
  const Operator& op = *find_infix("+");
  const Loops kept = without(value.loops(), loops);
  const Varying position{Affine::turn_of(kept)};
  Words sums(table_size(kept));
  table_size(united(kept, loops));
  for_each_turn(united(kept, loops), {&position, &value}, [&](const Cursor& x) {
    int64_t& sum = sums[static_cast<size_t>(x.word(0))];
    sum = varying_of(op.in_the_clear({value_of(value, sum), value_of(value, x.word(1)), where})).at.constant;
  });
  return Varying::of_words(kept, std::move(sums), value.is_real);
}

Varying selected(const Varying& condition, const Varying& yes, const Varying& no) {
  if (yes == no) return yes;
  return tabulate({&condition, &yes, &no}, yes.is_real, [](const Cursor& x) { return x.word(x.word(0) != 0 ? 1 : 2); });
}

Varying truth_of(const Varying& value) {
  if (value.is_constant()) return Varying::of_integer(value.number(value.at.constant) != 0 ? 1 : 0);
  return tabulate({&value}, false, [&](const Cursor& x) { return value.number(x.word(0)) != 0 ? 1 : 0; });
}

Varying inverted(const Varying& value) {
  return tabulate({&value}, false, [&](const Cursor& x) { return value.number(x.word(0)) == 0 ? 1 : 0; });
}

Varying all_of(const std::vector<const Varying*>& conditions) {
  if (conditions.empty()) return Varying::of_integer(1);
  return tabulate(conditions, false, [&](const Cursor& x) {
    for (size_t i = 0; i < conditions.size(); ++i) {
      if (x.word(i) == 0) return 0;
    }
    return 1;
  });
}

Varying is_below(const Varying& index, size_t length) {
  if (index.is_affine()) {
    long double least = index.at.constant;
    long double most = least;
    for (const auto& [loop, stride] : index.at.strides)
      (stride < 0 ? least : most) += static_cast<long double>(stride) * (loop.length - 1);
    if (least >= 0 && most < length) return Varying::of_integer(1);
  }
  return tabulate({&index}, false, [&](const Cursor& x) { return static_cast<size_t>(x.word(0)) < length ? 1 : 0; });
}

}  // namespace t2::vectorising
