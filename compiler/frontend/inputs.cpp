#include "compiler/frontend/inputs.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>
#include <sstream>

#include "compiler/graph/hash.hpp"

namespace t2 {
namespace {

using nlohmann::json;

bool is_column(const json& value) { return value.is_object() && value.contains("flat") && value["flat"].is_array(); }

/// GMP alone would skip the spaces within a text, and read "1 2" as 12.
bool read_integer(const std::string& text, Integer& result) {
  std::istringstream words(text);
  std::string first, second;
  return words >> first && !(words >> second) && result.set_str(first, 10) == 0;
}

class InputReader {
 public:
  explicit InputReader(const InputDeclaration& declaration) : declaration_(declaration) {}

  std::vector<Number> read(const json& value) {
    if (is_column(value)) {
      read_flat(value["flat"]);
    } else {
      read_nested(value);
    }
    return std::move(values_);
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    std::string position;
    for (size_t i = 0; i < position_.size(); ++i) {
      position +=
          i < declaration_.shape.size() ? fmt::format("[{}]", position_[i]) : fmt::format(", lane {},", position_[i]);
    }
    throw CompileError(declaration_.where, fmt::format("input {}{} {}", declaration_.name, position, problem),
                       declaration_.is_secret && declaration_.lanes == 0 && declaration_.shape.empty() && is_list_
                           ? declaration_.advice_on_lists
                           : "");
  }

  void read_nested(const json& value) {
    const size_t depth = position_.size();
    const std::vector<size_t>& shape = declaration_.shape;
    is_list_ = value.is_array();
    if (depth >= shape.size() + (is_list_ && declaration_.lanes > 0 ? 1 : 0)) {
      values_.insert(values_.end(), depth == shape.size() ? std::max<size_t>(declaration_.lanes, 1) : 1, number(value));
      return;
    }
    const size_t length = depth < shape.size() ? shape[depth] : declaration_.lanes;
    if (!is_list_) refuse(fmt::format("must be a list of {} values", length));
    if (value.size() != length) refuse(fmt::format("has {} values, but {} are needed", value.size(), length));
    position_.push_back(0);
    for (const json& item : value) {
      read_nested(item);
      ++position_.back();
    }
    position_.pop_back();
  }

  /// A spreadsheet's column has no nesting of its own, so it is read in row order.
  void read_flat(const json& column) {
    std::vector<size_t> shape = declaration_.shape;
    const size_t elements = declaration_.elements();
    const size_t with_lanes = elements * std::max<size_t>(declaration_.lanes, 1);
    is_list_ = true;
    if (column.size() != elements && column.size() != with_lanes) {
      refuse(fmt::format("has {} values, but {} {} needed", column.size(), with_lanes, with_lanes == 1 ? "is" : "are"));
    }
    is_list_ = false;
    if (column.size() != elements) shape.push_back(declaration_.lanes);
    position_.assign(shape.size(), 0);
    for (const json& item : column) {
      values_.insert(values_.end(), with_lanes / column.size(), number(item));
      for (size_t i = shape.size(); i-- > 0;) {
        position_[i] = (position_[i] + 1) % shape[i];
        if (position_[i] != 0) break;
      }
    }
  }

  Number number(const json& value) const {
    const bool is_real = std::holds_alternative<double>(declaration_.low);
    Number result;
    Integer exact;
    if (value.is_number_float()) {
      const auto real = value.get<double>();
      if (!is_real && real != std::trunc(real)) refuse(fmt::format("is {}, not an integer", real));
      if (!is_real && std::abs(real) > 0x1p53)
        refuse(fmt::format("is {}, which is not exact; write all its digits", real));
      result = is_real ? Number(real) : Number(Integer(real));
    } else if (value.is_boolean()) {
      result = number_in(is_real ? Domain::Real : Domain::Integer, value.get<bool>() ? 1 : 0);
    } else if (!value.is_structured() &&
               read_integer(value.is_string() ? value.get<std::string>() : value.dump(), exact)) {
      result = is_real ? Number(exact.get_d()) : Number(exact);
    } else {
      refuse(value.is_array() ? "is a list, but one number is needed" : "is not a number");
    }
    if (result < declaration_.low || declaration_.high < result) {
      refuse(fmt::format("is {}, outside its range {}..{}", to_text(result), to_text(declaration_.low),
                         to_text(declaration_.high)));
    }
    return result;
  }

  const InputDeclaration& declaration_;
  std::vector<size_t> position_;
  std::vector<Number> values_;
  bool is_list_ = false;
};

}  // namespace

size_t InputDeclaration::elements() const {
  return std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies());
}

std::string digest_of(const std::vector<Number>& values) {
  std::string text;
  for (const Number& value : values) text += to_text(value) + " ";
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

struct Inputs::Document {
  json values = json::object();
};

Inputs::Inputs(const std::string& path, bool secrets_required)
    : document_(std::make_unique<Document>()), secrets_required_(secrets_required) {
  if (path.empty()) return;
  document_->values = json::parse(std::ifstream(path), nullptr, false);
  if (!document_->values.is_object())
    throw CompileError({}, fmt::format("{} does not hold a JSON object of inputs", path));
}

Inputs::~Inputs() = default;

std::optional<std::vector<Number>> Inputs::read(const InputDeclaration& declaration) const {
  const auto found = document_->values.find(declaration.name);
  if (found != document_->values.end()) return InputReader(declaration).read(*found);
  if (declaration.is_secret && !secrets_required_) return std::nullopt;
  throw CompileError(declaration.where, fmt::format("input {} was not supplied", declaration.name),
                     "pass it with --input FILE, in JSON or CSV");
}

std::optional<size_t> Inputs::length(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const json& value = document_->values[name];
  return (is_column(value) ? value["flat"] : value).size();
}

bool Inputs::has(const std::string& name) const { return document_->values.contains(name); }

void Inputs::expect(const std::vector<std::string>& declared) {
  const std::set<std::string> known(declared.begin(), declared.end());
  json renamed = json::object();
  for (auto given = document_->values.begin(); given != document_->values.end(); ++given) {
    std::vector<std::string> meant;
    if (known.contains(given.key())) {
      meant = {given.key()};
    } else if (is_column(*given)) {
      std::ranges::copy_if(declared, std::back_inserter(meant),
                           [&](const std::string& name) { return strcasecmp(name.c_str(), given.key().c_str()) == 0; });
    }
    if (meant.size() != 1) {
      throw CompileError(
          {}, fmt::format("the program has no input named '{}'", given.key()),
          declared.empty() ? "it declares no inputs" : fmt::format("its inputs are {}", fmt::join(declared, ", ")));
    }
    if (!renamed.emplace(meant[0], std::move(*given)).second)
      throw CompileError({}, fmt::format("input {} is given more than once, in different letter cases", meant[0]));
  }
  document_->values = std::move(renamed);
}

std::vector<Number> Inputs::secrets_for(const std::vector<InputDeclaration>& declarations) {
  std::vector<std::string> names;
  std::ranges::transform(declarations, std::back_inserter(names), &InputDeclaration::name);
  expect(names);
  std::vector<Number> secrets;
  for (const InputDeclaration& declaration : declarations) {
    if (!declaration.is_secret && !has(declaration.name)) continue;
    const std::vector<Number> values = read(declaration).value();
    if (declaration.is_secret) secrets.insert(secrets.end(), values.begin(), values.end());
    if (!declaration.digest.empty() && declaration.digest != digest_of(values)) {
      throw CompileError(
          {}, fmt::format("input {} is public, and the circuit was compiled with other values of it", declaration.name),
          "leave it out, or compile again with the new values");
    }
  }
  return secrets;
}

}  // namespace t2
