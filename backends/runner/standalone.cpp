#include "runner/standalone.hpp"

#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <span>

#include "runner/circuit_files.hpp"

namespace t2::runner {
namespace {

using nlohmann::json;
using Word = __uint128_t;

/// Integers beyond 64 bits are written as strings.
Scalar size_of(const json& value) {
  return value.is_string() ? std::stold(value.get<std::string>()) : value.get<Scalar>();
}

Word bits_of(const json& value) {
  if (!value.is_string()) return static_cast<Word>(static_cast<__int128_t>(value.get<Scalar>()));
  const auto text = value.get<std::string>();
  Word word = 0;
  for (const char digit : text.substr(text.starts_with('-') ? 1 : 0)) word = word * 10 + static_cast<Word>(digit - '0');
  return text.starts_with('-') ? -word : word;
}

/// `digit` gives the first bit, the number of bits or 0 for all the rest, and the value to test for.
bool has_digit(const json& index, const json& digit) {
  const __int128_t rest = static_cast<__int128_t>(bits_of(index)) >> digit[0].get<int>();
  return (digit[1] == 0 ? rest : rest & ((1 << digit[1].get<int>()) - 1)) == digit[2].get<int>();
}

class Secrets {
 public:
  Secrets(const json& client, const json& given) : is_real_(client["params"]["scheme"] == "ckks") {
    for (const json& declared : client["declarations"]) {
      if (declared["first_secret"].is_null()) continue;
      const std::string name = declared["name"];
      if (!given.contains(name)) throw std::runtime_error("input " + name + " was not supplied");
      read(declared, given[name], 0, name);
    }
  }

  Pattern place(const json& layout) const {
    Pattern pattern{layout["secrets"].get<std::vector<std::vector<Scalar>>>()};
    for (size_t row = 0; row < pattern.rows.size(); ++row) {
      for (size_t column = 0; column < pattern.rows[row].size(); ++column) {
        Scalar& slot = pattern.rows[row][column];
        const int bit = layout.contains("bits") ? layout["bits"][row][column].get<int>() : -1;
        const json value = slot < 0 ? json(0) : values_.at(static_cast<size_t>(slot));
        slot = bit < 0 ? size_of(value) : static_cast<Scalar>(bits_of(value) >> bit & 1U);
        if (layout.contains("one_hot") && !layout["one_hot"][row][column].is_null())
          slot = has_digit(value, layout["one_hot"][row][column]) ? 1 : 0;
      }
    }
    return pattern;
  }

 private:
  void read(const json& declared, const json& value, size_t depth, const std::string& place) {
    const json& shape = declared["shape"];
    const size_t lanes = declared["lanes"];
    if (depth < shape.size() || (depth == shape.size() && lanes > 0 && value.is_array())) {
      const size_t length = depth < shape.size() ? shape[depth].get<size_t>() : lanes;
      if (!value.is_array() || value.size() != length)
        throw std::runtime_error("input " + place + " must be a list of " + std::to_string(length) + " values");
      for (size_t i = 0; i < length; ++i) read(declared, value[i], depth + 1, place + "[" + std::to_string(i) + "]");
      return;
    }
    const bool is_digits =
        value.is_string() && value.get<std::string>().find_first_not_of("-0123456789") == std::string::npos;
    const bool is_exact =
        value.is_number_integer() || is_digits ||
        (value.is_number() &&
         (is_real_ || std::abs(std::fmod(size_of(value), 1)) + std::floor(std::abs(size_of(value)) / 0x1p53L) == 0));
    if (!is_exact)
      throw std::runtime_error("input " + place + " is not an exact number; quote integers beyond 64 bits");
    if (declared.contains("low") &&
        (size_of(value) < size_of(declared["low"]) || size_of(value) > size_of(declared["high"]))) {
      throw std::runtime_error("input " + place + " is outside its range " + declared["low"].dump() + ".." +
                               declared["high"].dump());
    }
    values_.insert(values_.end(), depth == shape.size() ? std::max<size_t>(lanes, 1) : 1, value);
  }

  bool is_real_;
  std::vector<json> values_;
};

class Printer {
 public:
  Printer(const json& client, std::vector<std::vector<Scalar>> decrypted)
      : client_(client), decrypted_(std::move(decrypted)) {}

  void print(const json& event) {
    const bool is_public = event.contains("public");
    if (!is_public) std::cout << "dec(" << event["text"].get<std::string>() << ") = ";
    const size_t count = is_public ? event["public"].size() : event["count"].get<size_t>();
    for (size_t i = 0; i < count; ++i) {
      std::cout << (i > 0 ? " " : "");
      if (is_public) {
        std::cout << (event["public"][i].is_number_float() && !digits().is_null()
                          ? real(event["public"][i].get<double>())
                          : event["public"][i].dump());
      } else {
        const std::optional<int64_t> residue = next_residue();
        std::cout << (event["width"] > 0 ? word(event, residue) : (residue ? std::to_string(*residue) : number()));
      }
    }
    std::cout << (event.value("batched", false) ? " \n" : "\n");
  }

 private:
  const json& digits() const { return client_["print"]["digits"]; }

  Scalar next() {
    const json& reading = client_["readings"][position_++];
    if (!reading.is_array()) return reading.get<Scalar>();
    const size_t output = reading[0];
    return decrypted_.at(output).at(client_["outputs"][output][reading[1].get<size_t>()].get<size_t>());
  }

  /// Returns the next printed value if `bridged` keeps it as one residue, and nothing otherwise.
  std::optional<int64_t> next_residue() {
    if (!client_.contains("least") || client_["least"][values_++].is_null()) return std::nullopt;
    const int64_t least = client_["least"][values_ - 1];
    return least + static_cast<int64_t>(residue(next() - least, client_["params"]["plain_modulus"]));
  }

  std::string real(Scalar value) const {
    std::ostringstream text;
    text << std::fixed << std::setprecision(digits().is_null() ? 6 : digits().get<int>()) << value;
    return text.str().substr(text.str()[0] == '-' && text.str().find_first_of("123456789") == std::string::npos ? 1
                                                                                                                : 0);
  }

  std::string number() {
    const Scalar value = next();
    if (client_["params"]["scheme"] == "ckks") return real(value);
    const Scalar modulus = client_["params"]["plain_modulus"];
    return std::to_string(
        static_cast<int64_t>(!client_["wraps"].get<bool>() && 2 * value > modulus ? value - modulus : value));
  }

  std::string word(const json& event, std::optional<int64_t> residue) {
    std::string bits;
    for (int i = 0; i < event["width"]; ++i)
      bits.insert(0, (residue ? (static_cast<Word>(*residue) >> i & 1U) == 0 : next() == 0) ? "0" : "1");
    if (client_["print"]["bits"].get<bool>()) return bits;
    const bool negative = event["signed"].get<bool>() && bits[0] == '1';
    Word value = 0;
    for (const char bit : bits) value = 2 * value + ((bit == '1') != negative ? 1 : 0);
    std::string text;
    for (value += negative ? 1 : 0; text.empty() || value > 0; value /= 10)
      text.insert(0, 1, static_cast<char>('0' + value % 10));
    return (negative ? "-" : "") + text;
  }

  const json& client_;
  std::vector<std::vector<Scalar>> decrypted_;
  size_t position_ = 0;
  size_t values_ = 0;
};

void run(const std::string& input_file, const std::vector<Part>& parts) {
  const json layout = json::parse(std::ifstream("client.json"));
  std::ifstream given(input_file);
  if (!given) throw std::runtime_error("cannot read " + input_file);
  const Secrets secrets(layout, json::parse(given));
  const Circuit circuit = read_circuit(".");

  const std::unique_ptr<Client> client = generate_keys(read_parameters("client.json"));
  Program program{{}, std::vector<Ciphertext>(circuit.operations.size()), {}, circuit.combinations, {}};
  for (const StoredConstant& constant : circuit.constants) program.constants.push_back(constant.stretched());
  for (const json& input : layout["inputs"]) program.inputs.push_back(client->encrypt(secrets.place(input)));

  const std::unique_ptr<Evaluator> evaluator = client->evaluator();
  program.barrier();
  for (const Part part : parts) part(*evaluator, program);
  const bool has_barriers = program.marks.size() > 1;
  program.barrier();

  std::vector<std::vector<Scalar>> decrypted;
  decrypted.reserve(circuit.outputs.size());
  for (const uint32_t output : circuit.outputs) decrypted.push_back(client->decrypt(program.wires[output]));
  Printer printer(layout, std::move(decrypted));
  for (const json& event : layout["events"]) {
    if (!event.contains("time")) {
      printer.print(event);
      continue;
    }
    const auto mark = [&](size_t end) {
      return program.marks.at(has_barriers ? event["time"][end].get<size_t>() : end);
    };
    std::cout << "Time: " << std::chrono::duration_cast<std::chrono::milliseconds>(mark(1) - mark(0)).count() << "ms\n";
  }
}

}  // namespace

int run_standalone(int argc, char** argv, const std::vector<Part>& parts) {
  try {
    run(argc > 1 ? argv[1] : "inputs.json", parts);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace t2::runner
