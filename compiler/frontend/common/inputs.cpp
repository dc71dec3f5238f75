#include "compiler/frontend/common/inputs.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <bit>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <sstream>

#include "compiler/ir/array/shape.hpp"
#include "compiler/support/hash.hpp"

namespace t2 {
namespace {

using nlohmann::json;

bool is_column(const json& value) { return value.is_object() && value.contains("flat") && value["flat"].is_array(); }

bool is_grid(const json& value) { return value.is_object() && value.contains("rows") && value["rows"].is_array(); }

bool is_packed(const json& value) { return value.is_object() && value.contains("packed_at"); }

void warn(const std::string& message) { fmt::print(stderr, "t2: warning: {}\n", message); }

/// Returns the length at each depth of nested lists, or nothing if the lists at one depth differ in length.
std::optional<std::vector<size_t>> shape_of(const json& value) {
  if (!value.is_array()) return std::vector<size_t>{};
  std::optional<std::vector<size_t>> shape = value.empty() ? std::vector<size_t>{} : shape_of(value[0]);
  for (size_t i = 1; shape && i < value.size(); ++i) {
    if (shape_of(value[i]) != shape) return std::nullopt;
  }
  if (shape) shape->insert(shape->begin(), value.size());
  return shape;
}

std::string describe(const std::vector<size_t>& shape) {
  if (shape.empty()) return "one number";
  return fmt::format("{} {}", shape.size() == 1 ? "a list of" : "shape", shape_text(shape));
}

/// Whether few edits turn `heading` into `name`, ignoring case: one edit, or as many as a third of the name's length.
bool is_misspelling(const std::string& heading, const std::string& name) {
  std::vector<std::vector<size_t>> edits(heading.size() + 1, std::vector<size_t>(name.size() + 1));
  const auto same = [&](size_t i, size_t j) { return strncasecmp(&heading[i - 1], &name[j - 1], 1) == 0; };
  for (size_t i = 0; i <= heading.size(); ++i) {
    for (size_t j = 0; j <= name.size(); ++j) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back() <= std::max<size_t>(name.size() / 3, 1);
}

/// Returns the declared inputs that a supplied name could mean. Only a spreadsheet's heading may differ in letter case.
std::vector<std::string> inputs_meant(const std::string& name, const json& value,
                                      const std::vector<std::string>& declared) {
  if (std::ranges::count(declared, name) > 0) return {name};
  std::vector<std::string> meant;
  std::ranges::copy_if(declared, std::back_inserter(meant), [&](const std::string& input) {
    return is_column(value) && strcasecmp(input.c_str(), name.c_str()) == 0;
  });
  return meant;
}

/// Parses a text that holds one integer. GMP alone would skip the spaces within it, and read "1 2" as 12.
bool read_integer(const std::string& text, Integer& result) {
  std::istringstream words(text);
  std::string first, second;
  return words >> first && !(words >> second) && result.set_str(first, 10) == 0;
}

std::vector<Number> zeros_for(const InputDeclaration& declaration) {
  const Number zero = std::holds_alternative<double>(declaration.low) ? Number(0.0) : Number(Integer());
  std::vector<Number> zeros(declaration.elements() * std::max<size_t>(declaration.lanes, 1), zero);
  return zeros;
}

class InputReader {
 public:
  explicit InputReader(const InputDeclaration& declaration) : declaration_(declaration) {}

  std::vector<Number> read(const json& value, const std::string& packed_file, bool is_first_time) {
    if (value.contains("doubt") && is_first_time) settle(value["doubt"]);
    if (is_packed(value)) {
      read_packed(value, packed_file);
    } else if (is_column(value)) {
      read_flat(value["flat"]);
    } else {
      const json& nested = is_grid(value) ? value["rows"] : value;
      check_shape(shape_of(nested));
      read_nested(nested);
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

  /// Handles numbers such as 1.000, which were not read as thousands but could have been. They are an error for
  /// integers whose range allows thousands, harmless for reals whose range does not, and otherwise draw a warning.
  void settle(const json& doubt) const {
    const bool is_whole = !std::holds_alternative<double>(declaration_.low) || doubt.value("among_integers", false);
    const bool thousands_fit = std::ranges::any_of(doubt.at("thousands"), [&](double value) {
      return approximate(declaration_.low) <= value && value <= approximate(declaration_.high);
    });
    if (is_whole && thousands_fit) throw CompileError({}, doubt.at("problem"), doubt.at("fix"));
    if (is_whole || thousands_fit) {
      warn(fmt::format("{}, and is read as {}; {}", doubt.value("problem", ""), doubt.value("read_as", ""),
                       doubt.value("fix", "")));
    }
  }

  /// Refuses a value of the wrong shape. Flat lists and ragged ones are left to read_nested, which names the position.
  void check_shape(const std::optional<std::vector<size_t>>& given) const {
    const std::vector<size_t>& needed = declaration_.shape;
    std::vector<size_t> with_lanes = needed;
    if (declaration_.lanes > 0) with_lanes.push_back(declaration_.lanes);
    if (!given || given == needed || given == with_lanes || (given->size() < 2 && with_lanes.size() < 2)) return;

    const std::vector<size_t> transposed(given->rbegin(), given->rend());
    std::string advice;
    if (transposed == needed || transposed == with_lanes) {
      advice = "it would fit if it were transposed, with its rows as columns";
    } else if (count_elements(*given) == count_elements(needed) ||
               count_elements(*given) == count_elements(with_lanes)) {
      advice = "it has the right number of values, so it would fit if it were reshaped";
    }
    const std::string lanes =
        declaration_.lanes > 0 ? fmt::format(", or {} with a value for each lane", describe(with_lanes)) : "";
    throw CompileError(declaration_.where,
                       fmt::format("input {} {} {}, but {} is needed{}", declaration_.name,
                                   given->size() < 2 ? "is" : "has", describe(*given), describe(needed), lanes),
                       advice);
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

  /// Reads a spreadsheet's column. It has no nesting of its own, so it fills the input in row-major order.
  void read_flat(const json& column) {
    read_in_order(column.size(), [&](size_t i) -> const json& { return column[i]; });
  }

  /// Reads a large array, which is stored as 64-bit words in a file of its own.
  void read_packed(const json& value, const std::string& path) {
    const std::vector<size_t> shape = value.at("shape");
    check_shape(shape);
    const bool is_real = value.at("kind") == "float64";
    const bool is_unsigned = value.at("kind") == "uint64";
    std::ifstream file(path, std::ios::binary);
    file.seekg(value.at("packed_at").get<std::streamoff>());
    read_in_order(count_elements(shape), [&](size_t) {
      std::array<char, sizeof(double)> bytes{};
      if (!file.read(bytes.data(), bytes.size())) refuse("is not a number");
      if (is_unsigned) return json(std::bit_cast<uint64_t>(bytes));
      if (!is_real) return json(std::bit_cast<int64_t>(bytes));
      return std::isfinite(std::bit_cast<double>(bytes)) ? json(std::bit_cast<double>(bytes)) : json();
    });
  }

  template <typename ItemAt>
  void read_in_order(size_t count, ItemAt item_at) {
    std::vector<size_t> shape = declaration_.shape;
    const size_t elements = declaration_.elements();
    const size_t with_lanes = elements * std::max<size_t>(declaration_.lanes, 1);
    is_list_ = true;
    if (count != elements && count != with_lanes) {
      if (declaration_.lanes > 0) shape.push_back(declaration_.lanes);
      refuse(fmt::format("has {} values, but {} {} needed{}", count, with_lanes, with_lanes == 1 ? "is" : "are",
                         shape.size() > 1 ? ", for " + describe(shape) : ""));
    }
    is_list_ = false;
    if (count != elements) shape.push_back(declaration_.lanes);
    position_.assign(shape.size(), 0);
    values_.reserve(with_lanes);
    for (size_t i = 0; i < count; ++i, step_indices(position_, shape))
      values_.insert(values_.end(), with_lanes / count, number(item_at(i)));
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
    } else if (value.is_number_integer()) {
      exact = value.is_number_unsigned() ? Integer(value.get<uint64_t>()) : Integer(value.get<int64_t>());
      result = is_real ? Number(exact.get_d()) : Number(std::move(exact));
    } else if (value.is_boolean()) {
      result = number_in(is_real ? Domain::Real : Domain::Integer, value.get<bool>() ? 1 : 0);
    } else if (value.is_string() && read_integer(value.get<std::string>(), exact)) {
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

size_t InputDeclaration::elements() const { return count_elements(shape); }

std::string digest_of(const std::vector<Number>& values) {
  std::string text;
  for (const Number& value : values) text += to_text(value) + " ";
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

struct Inputs::Document {
  json values = json::object();
  std::string packed_file;
  std::set<std::string> read;
  /// The file and the heading of each column of numbers that was left out.
  std::vector<std::pair<std::string, std::string>> unused;
};

Inputs::Inputs(const std::string& path, bool secrets_required)
    : document_(std::make_unique<Document>()), secrets_required_(secrets_required) {
  if (path.empty()) return;
  document_->packed_file = path + ".bin";
  document_->values = json::parse(std::ifstream(path), nullptr, false);
  if (!document_->values.is_object())
    throw CompileError({}, fmt::format("{} does not hold a JSON object of inputs", path));
}

Inputs::~Inputs() = default;

std::optional<std::vector<Number>> Inputs::read(const InputDeclaration& declaration) const {
  if (declaration.renewal != Renewal::None) return zeros_for(declaration);
  const auto found = document_->values.find(declaration.name);
  if (found != document_->values.end()) {
    std::vector<Number> values =
        InputReader(declaration).read(*found, document_->packed_file, !document_->read.contains(declaration.name));
    document_->read.insert(declaration.name);
    return values;
  }
  for (const auto& [file, heading] : document_->unused) {
    if (!is_misspelling(heading, declaration.name)) continue;
    throw CompileError(
        declaration.where, fmt::format("input {} was not supplied", declaration.name),
        fmt::format("{} has a column '{}', but the program has no input named '{}'; correct or remove that heading",
                    file, heading, heading));
  }
  if (declaration.is_secret && !secrets_required_) return std::nullopt;
  throw CompileError(declaration.where, fmt::format("input {} was not supplied", declaration.name),
                     "pass it with --input FILE, in JSON or CSV");
}

std::optional<size_t> Inputs::length(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const json& value = document_->values[name];
  if (is_packed(value)) return value.at("shape").at(0);
  if (is_grid(value)) return value["rows"].size();
  return (is_column(value) ? value["flat"] : value).size();
}

std::vector<size_t> Inputs::shape_of_samples(const InputDeclaration& input) const {
  std::vector<size_t> shape = input.shape;
  size_t count = length(input.name).value_or(0);
  if (count > 0) {
    const json& value = document_->values[input.name];
    const size_t each = input.elements() * std::max<size_t>(input.lanes, 1);
    if (is_column(value)) {
      count = (count + each - 1) / each;
    } else if (!shape.empty() && input.lanes == 0) {
      const auto given = is_packed(value) ? std::optional(value.at("shape").get<std::vector<size_t>>())
                                          : shape_of(is_grid(value) ? value["rows"] : value);
      if (given && std::ranges::equal(*given | std::views::drop(1), shape | std::views::drop(1))) return *given;
    }
  }
  shape.insert(shape.begin(), count);
  return shape;
}

bool Inputs::has(const std::string& name) const { return document_->values.contains(name); }

void Inputs::expect(const std::vector<std::string>& declared) {
  const std::string advice =
      declared.empty() ? "it declares no inputs" : fmt::format("its inputs are {}", fmt::join(declared, ", "));
  json renamed = json::object();
  std::set<std::string> files_in_use;
  std::map<std::string, size_t> header_lines;
  // The headings of the columns that name no input, by file and then by position.
  std::map<std::string, std::map<size_t, std::string>> left_out;
  for (auto given = document_->values.begin(); given != document_->values.end(); ++given) {
    const bool has_heading = is_column(*given) && given->contains("heading");
    const std::string name = has_heading ? given->value("heading", "") : given.key();
    const std::string file = has_heading ? given->value("file", "") : "";
    const std::vector<std::string> meant = inputs_meant(name, *given, declared);
    if (has_heading && meant.empty()) {
      left_out[file][given->at("column")] = name;
      header_lines[file] = given->at("line");
      if (!name.empty() && !given->contains("fault")) document_->unused.emplace_back(file, name);
      continue;
    }
    if (meant.size() != 1) throw CompileError({}, fmt::format("the program has no input named '{}'", name), advice);
    if (has_heading && given->contains("fault")) throw CompileError({}, given->at("fault"));
    if (!renamed.emplace(meant[0], std::move(*given)).second)
      throw CompileError({}, fmt::format("input {} is given more than once", meant[0]));
    files_in_use.insert(file);
  }
  document_->values = std::move(renamed);

  for (const auto& [file, headings] : left_out) {
    std::vector<std::string> named;
    std::vector<std::string> all;
    for (const auto& [position, heading] : headings) {
      all.push_back(heading.empty() ? fmt::format("{} (no heading)", position) : fmt::format("'{}'", heading));
      if (!heading.empty()) named.push_back(all.back());
    }
    if (!files_in_use.contains(file)) {
      throw CompileError({},
                         fmt::format("{}: line {} is read as the header, but the program has no input named {}", file,
                                     header_lines[file], fmt::join(named, " or ")),
                         advice + "; a file with one input, whatever its header, is passed as --input NAME=FILE");
    }
    warn(fmt::format("{}: left out column{} {}, which no input is named after", file, all.size() > 1 ? "s" : "",
                     fmt::join(all, ", ")));
  }
}

std::vector<Number> Inputs::secrets_for(const std::vector<InputDeclaration>& declarations, const std::string& owner) {
  std::vector<std::string> names;
  for (const InputDeclaration& declaration : declarations) {
    if (declaration.renewal == Renewal::None) names.push_back(declaration.name);
  }
  expect(names);
  std::vector<Number> secrets;
  for (const InputDeclaration& declaration : declarations) {
    if (!declaration.is_secret && !has(declaration.name)) continue;
    const std::vector<Number> values =
        declaration.is_secret && declaration.owner != owner ? zeros_for(declaration) : read(declaration).value();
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
