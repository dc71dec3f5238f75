#include "compiler/emit/emit.hpp"

#include <fmt/format.h>
#include <fmt/os.h>

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "compiler/emit/summary.hpp"
#include "compiler/ir/word/interpreter.hpp"

namespace t2 {
namespace {

using Json = nlohmann::ordered_json;

/// JSON readers round integers beyond 64 bits, so those are written as strings.
Json to_json(const Number& number) {
  if (const double* real = std::get_if<double>(&number)) return *real;
  const Integer& integer = integer_of(number);
  return integer.fits_slong_p() ? Json(integer.get_si()) : Json(integer.get_str());
}

template <typename Range, typename Convert>
Json to_array(const Range& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <typename Slot, typename Convert>
Json to_rows(const Pattern<Slot>& pattern, Convert convert) {
  Json rows = Json::array();
  for (size_t row = 0; row < pattern.rows; ++row)
    rows.push_back(to_array(std::span(pattern.slots).subspan(row * pattern.period(), pattern.period()), convert));
  return rows;
}

std::string dump(const Json& document) { return document.dump(-1, ' ', false, Json::error_handler_t::replace); }

void write(const Json& document, const std::filesystem::path& path) {
  fmt::output_file(path.string()).print("{}\n", dump(document));
}

Json scale_of(const Operation& operation, Scheme scheme) {
  return scheme == Scheme::Ckks ? Json(static_cast<double>(operation.scale))
                                : Json(static_cast<uint64_t>(operation.scale));
}

Json describe_parameters(const Compiled& compiled, const Options& options) {
  const Parameters& parameters = compiled.lowered.plan.parameters;
  const Circuit& circuit = compiled.lowered.plan.circuit;
  Json described = {
      {"backend", compiled.target.name},
      {"device", options.device},
      {"scheme", name_of(parameters.scheme)},
      {"encoding", name_of(compiled.encoding)},
      {"ring_degree", parameters.ring_degree},
      {"log_qp", parameters.log_qp()},
      {"plain_modulus", parameters.plain_modulus != 0 ? Json(parameters.plain_modulus) : Json()},
      {"security_bits", options.insecure || !compiled.target.encrypts ? 0 : options.security_bits},
      // The chance is rounded up, so that it stays a bound.
      {"log2_failure", std::ceil(10 * compiled.lowered.plan.log2_failure) / 10},
      {"slots", parameters.slots()},
      {"insecure", options.insecure},
      {"optimisation", options.optimisation},
  };
  if (parameters.digit_bits != 0) described["digit_bits"] = parameters.digit_bits;
  if (parameters.scheme == Scheme::Cggi) {
    described["parameter_set"] = parameters.published.parameter_set;
    described["table_values"] = parameters.published.values;
    described["largest_norm"] = parameters.published.largest_norm;
    return described;
  }
  std::set<int64_t> rotations;
  for (const Operation& operation : circuit.operations) {
    if (operation.primitive == Primitive::Rotate) rotations.insert(operation.immediate);
  }
  const auto input = std::ranges::find(circuit.operations, Primitive::Input, &Operation::primitive);
  if (parameters.key_switch_parts == 0) {
    described["primes"] = parameters.primes;
    described["special_prime"] = parameters.special_prime;
  } else {
    described["chain"] = {{"cyclotomic_order", parameters.cyclotomic_order},
                          {"bits", parameters.modulus_bits},
                          {"special_bits", parameters.special_bits},
                          {"digits", parameters.key_switch_parts}};
    if (parameters.bootstrapping) described["chain"]["secret_weight"] = parameters.bootstrapping->secret_weight;
  }
  described["input_scale"] = scale_of(input != circuit.operations.end() ? *input : Operation{}, parameters.scheme);
  if (parameters.bootstrapping) {
    described["bootstrapping"] = parameters.bootstrapping->description;
    described["refresh_slots"] = circuit.count(Primitive::RingBootstrap) > 0 ? circuit.longest_period() : 0;
  }
  if (parameters.digit_bits != 0) {
    described["look_up"] = {{"primes", parameters.look_up_primes},
                            {"special_primes", parameters.special_primes},
                            {"slots", circuit.bootstraps() > 0 ? circuit.longest_period() : 0}};
  }
  described["relinearisation_key"] = circuit.count(Primitive::Relinearise) > 0;
  described["rotation_keys"] = rotations;
  return described;
}

Json describe_input(const Pattern<SecretSlot>& layout) {
  Json described = {{"secrets", to_rows(layout, [](const SecretSlot& slot) { return slot.secret; })}};
  if (std::ranges::any_of(layout.slots, [](const SecretSlot& slot) { return slot.bit >= 0; })) {
    described["bits"] = to_rows(layout, [](const SecretSlot& slot) { return slot.bit; });
  }
  return described;
}

Json describe_event(const Event& event) {
  if (const auto* timing = std::get_if<Timing>(&event)) return {{"time", {timing->from, timing->to}}};
  const auto& print = std::get<Print>(event);
  if (!print.type.encrypted()) return {{"public", to_array(print.values, to_json)}};
  return {{"text", print.text},
          {"count", print.outputs},
          {"batched", print.batched},
          {"width", print.type.width},
          {"signed", print.type.base == Base::EncSint}};
}

Json describe_declaration(const InputDeclaration& input) {
  Json described = {
      {"name", input.name},          {"shape", input.shape},
      {"lanes", input.lanes},        {"low", to_json(input.low)},
      {"high", to_json(input.high)}, {"first_secret", input.is_secret ? Json(input.first_secret) : Json()}};
  if (!input.digest.empty()) described["digest"] = input.digest;
  return described;
}

InputDeclaration declaration_from(const Json& described) {
  const auto number = [](const Json& value) -> Number {
    if (value.is_number_float()) return value.get<double>();
    return Integer(value.is_string() ? value.get<std::string>() : value.dump(), 10);
  };
  return {.name = described.at("name"),
          .shape = described.at("shape"),
          .lanes = described.at("lanes"),
          .low = number(described.at("low")),
          .high = number(described.at("high")),
          .is_secret = !described.at("first_secret").is_null(),
          .digest = described.value("digest", ""),
          .advice_on_lists = "the circuit was compiled for one value"};
}

}  // namespace

void write_client(const Compiled& compiled, const Source& source, const Options& options,
                  const std::filesystem::path& path) {
  const Circuit& circuit = compiled.lowered.plan.circuit;
  const Parameters& parameters = compiled.lowered.plan.parameters;
  const std::vector<WireId> wires = circuit.outputs();
  Json outputs = to_array(wires, [](WireId) { return Json::array(); });
  const Json readings = to_array(circuit.readings, [&](const Reading& reading) {
    if (reading.wire == kNoWire) return to_json(reading.constant);
    const auto output = static_cast<size_t>(std::ranges::lower_bound(wires, reading.wire) - wires.begin());
    const size_t row_length = parameters.ring_degree / 2;
    outputs[output].push_back(parameters.batches() ? reading.row * row_length + reading.column % row_length : 0);
    return Json::array({output, outputs[output].size() - 1});
  });
  Json client = {{"format", kCircuitFormat},
                 {"params", describe_parameters(compiled, options)},
                 {"circuit", summarise_circuit(compiled, source)},
                 {"wraps", compiled.program.graph.modulus != 0},
                 {"declarations", to_array(compiled.program.declarations, describe_declaration)},
                 {"inputs", to_array(circuit.inputs, describe_input)},
                 {"outputs", outputs},
                 {"readings", readings},
                 {"events", to_array(compiled.program.events, describe_event)}};
  for (size_t i = 0; i < circuit.input_bits.size(); ++i) client["inputs"][i]["width"] = circuit.input_bits[i];
  if (compiled.bridged)
    client["least"] =
        to_array(compiled.bridged->least, [](std::optional<int64_t> least) { return least ? Json(*least) : Json(); });
  write(client, path);
}

void write_server(const Compiled& compiled, const Source& source, const std::filesystem::path& path) {
  const Circuit& circuit = compiled.lowered.plan.circuit;
  const Scheme scheme = compiled.lowered.plan.parameters.scheme;
  const Json header = {
      {"format", kCircuitFormat},
      {"hash", compiled.lowered.hash},
      {"constants",
       to_array(circuit.constants, [](const auto& constant) { return to_rows(constant->values, to_json); })},
      {"combinations", to_array(circuit.combinations,
                                [](const Combination& combination) {
                                  return Json{{"weights", combination.weights},
                                              {"offset", combination.offset},
                                              {"table", combination.table},
                                              {"parity", combination.parity}};
                                })},
      {"outputs", circuit.outputs()},
  };
  const bool states_bounds = scheme == Scheme::Ckks && compiled.lowered.plan.parameters.key_switch_parts != 0;
  auto file = fmt::output_file(path.string());
  file.print("{}\n", dump(header));
  for (const Operation& operation : circuit.operations) {
    file.print(R"({{"op":"{}","args":[{}],"with":{},"line":{})", name_of(operation.primitive),
               fmt::join(circuit.operands(operation), ","), operation.immediate, source.line_of(operation.where));
    if (scheme != Scheme::Cggi)
      file.print(R"(,"level":{},"scale":{})", operation.level, scale_of(operation, scheme).dump());
    if (states_bounds) file.print(R"(,"bound":{})", operation.bound);
    file.print("}}\n");
  }
}

void write_reference(const Compiled& compiled, const std::filesystem::path& path) {
  const std::vector<Number>& secrets = compiled.program.secrets;
  write({{"secrets", to_array(secrets, to_json)},
         {"expected", to_array(interpret(compiled.program.graph, secrets), to_json)},
         {"tolerances",
          to_array(compiled.tolerances, [](long double tolerance) { return static_cast<double>(tolerance); })}},
        path);
}

void write_secrets(const std::filesystem::path& client, Inputs& inputs, const std::filesystem::path& path) {
  std::vector<InputDeclaration> declarations;
  std::ranges::transform(Json::parse(std::ifstream(client)).at("declarations"), std::back_inserter(declarations),
                         declaration_from);
  write(to_array(inputs.secrets_for(declarations), to_json), path);
}

void write_meaning(const Meaning& meaning, const std::filesystem::path& path) {
  write({{"encoding", name_of(meaning.encoding)},
         {"width", meaning.width != 0 ? Json(meaning.width) : Json()},
         {"exact_width", meaning.exact_width ? Json(*meaning.exact_width) : Json()}},
        path);
}

void write_failure(const CompileError& error, const std::filesystem::path& path) {
  static constexpr std::array kStatuses = {"error", "unsupported", "infeasible"};
  write({{"status", kStatuses.at(static_cast<size_t>(error.failure))}, {"reason", error.diagnostic.message}}, path);
}

}  // namespace t2
