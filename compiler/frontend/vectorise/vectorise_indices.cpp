// An input that serves as an index is sent as one-hot digits. A read at it is then a sum of products, and so is an
// addition at it. With two digits, a table of n rows takes 2 sqrt(n) secrets:
//
//   table[index] = sum over h of high[h] * (sum over l of low[l] * table[h][l])
#include <ranges>

#include "compiler/frontend/vectorise/vectoriser.hpp"

namespace t2::vectorising {
namespace {

/// An index into more elements than this no longer fits the smallest useful ring as one digit.
constexpr size_t kLongestSingleDigit = 2048;

}  // namespace

Varying Vectoriser::split_index(const Value& index, size_t length, Place& place, Location where) {
  const Formula& formula = index.secret;
  const bool is_one_read = formula.size() == 1 && formula[0].reads.size() == 1 && formula[0].loops.empty() &&
                           formula[0].weights.empty() && formula[0].guards.empty() && formula[0].scale == 1;
  const Read read = is_one_read ? formula[0].reads[0] : Read();
  if (!is_one_read || result_.graph[read.node].kind != ArrayNode::Kind::Input || result_.graph[read.node].digit)
    throw Obstacle(where, "this secret index is computed");
  if (length >= OneHot::kValues) throw TooLarge();

  const auto add_digit = [&](OneHot end) {
    const auto values = static_cast<size_t>(end.value);
    const auto [known, is_new] = digits_.try_emplace({read.node, end.code()});
    if (is_new) {
      ArrayNode digits = result_.graph[read.node];
      digits.name += end.low_bits == 0 ? ", one-hot" : (end.is_low ? ", low one-hot digit" : ", high one-hot digit");
      digits.size = table_size({{0, digits.size}, {1, values}});
      std::tie(digits.low, digits.high, digits.digit) = std::tuple(0, 1, end);
      known->second = builder_.add(std::move(digits));
    }
    const Loop loop = builder_.new_loop(values);
    const Varying counter{Affine::counter_of(loop)};
    place.digits.push_back({loop, {known->second, plus(times(read.position, end.value), counter)}});
    return counter;
  };
  place.where = where;
  if (length <= kLongestSingleDigit) return add_digit({static_cast<int32_t>(length)});
  const auto low_bits = static_cast<int32_t>(std::bit_width(length - 1) + 1) / 2;
  const int32_t base = 1 << low_bits;
  const Varying high = add_digit({(static_cast<int32_t>(length) + base - 1) / base, low_bits});
  const Varying position = plus(times(high, base), add_digit({base, low_bits, true}));
  if (Varying in_range = is_below(position, length); !always(in_range)) place.in_range.push_back(std::move(in_range));
  return position;
}

Value Vectoriser::chosen(Value value, const Place& place) {
  for (const auto& [loop, is_chosen] : std::views::reverse(place.digits)) {
    Formula formula = {{.reads = {is_chosen}}};
    formula = value.is_secret ? builder_.times(std::move(value.secret), std::move(formula), place.where)
                              : builder_.times(std::move(formula), value.known, place.where);
    if (formula.empty()) return Value::of({});
    formula[0].loops = {loop};
    const Loops kept = loops_of(formula);
    const auto [node, scale] = builder_.close(std::move(formula), kept, place.where);
    result_.graph.nodes[node].picks_one = true;
    value = Value::of({{.scale = scale, .reads = {{node, {Affine::turn_of(kept)}}}}});
  }
  return value;
}

void Vectoriser::add_at_secret(Place place, Value value, UseKind kind, Loops elements, Location where) {
  if (kind != UseKind::Add) throw Obstacle(where, "this assigns at a secret index");
  for (const auto& [loop, is_chosen] : std::exchange(place.digits, {})) {
    value.secret = builder_.times(std::move(value.secret), Formula{{.reads = {is_chosen}}}, where);
    elements = united(elements, {loop});
  }
  store(place, std::move(value), kind, elements, where);
}

}  // namespace t2::vectorising
