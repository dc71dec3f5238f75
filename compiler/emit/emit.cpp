#include "compiler/emit/emit.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "compiler/emit/describe_parties.hpp"
#include "compiler/emit/summary.hpp"
#include "compiler/ir/array/interpreter.hpp"
#include "compiler/ir/word/interpreter.hpp"
#include "compiler/parties/rounds.hpp"

namespace t2 {
namespace {

using namespace writing;

/// Whether a bootstrap works at a smaller scale than the rest of the circuit.
bool has_finer_scale(const Plan& plan) {
  const auto& set = plan.parameters.bootstrapping;
  const auto input = std::ranges::find(plan.circuit.operations, Primitive::Input, &Operation::primitive);
  return set && plan.parameters.scheme == Scheme::Ckks && input != plan.circuit.operations.end() &&
         std::log2(input->scale) > set->scale_bits;
}

bool names_its_bootstrap(const Plan& plan) {
  return plan.parameters.bootstrapping && !plan.parameters.bootstrapping->circuit.empty();
}

Json describe_parameters(const Compiled& compiled, const Plan& plan, const Options& options) {
  const Parameters& parameters = plan.parameters;
  const Circuit& circuit = plan.circuit;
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
      {"log2_failure", std::ceil(10 * plan.log2_failure) / 10},
      {"slots", parameters.slots()},
      {"insecure", options.insecure},
      {"optimisation", options.optimisation},
  };
  if (plan.is_estimated) {
    described.erase("log2_failure");
    described["estimated"] = true;
  }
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
    if (parameters.primes_in_a_part() > 1) described["more_special_primes"] = parameters.special_primes;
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
    if (names_its_bootstrap(plan)) described["refresh_circuit"] = parameters.bootstrapping->circuit;
    if (has_finer_scale(plan)) described["refresh_scale_bits"] = parameters.bootstrapping->scale_bits;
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

void write_input(std::ostream& file, const Circuit& circuit, size_t index, const Deployment* deployment) {
  start_layout(file, circuit.inputs[index]);
  if (index < circuit.input_bits.size()) file << R"(,"width":)" << circuit.input_bits[index];
  if (const std::string owner = owner_of(circuit.inputs[index], deployment); owner != kClient)
    file << R"(,"from":)" << Json(owner);
  file << '}';
}

/// Writes many doubles, or many integers of 64 bits, as bytes in a file beside `path`. Returns false for other numbers.
bool write_as_words(const std::vector<Number>& numbers, std::filesystem::path path) {
  constexpr size_t kMostListed = 10'000;
  const auto is_real = [](const Number& number) { return std::holds_alternative<double>(number); };
  if (numbers.size() <= kMostListed) return false;
  const bool has_reals = std::ranges::any_of(numbers, is_real);
  // An integer that stands among reals must be exact as a double.
  const bool is_unsigned =
      !has_reals && std::ranges::all_of(numbers, [](const Number& number) { return integer_of(number) >= 0; });
  const Integer limit = Integer(1) << (has_reals ? 53 : (is_unsigned ? 64 : 63));
  std::vector<uint64_t> words;
  words.reserve(numbers.size());
  for (const Number& number : numbers) {
    if (!is_real(number) && abs(integer_of(number)) >= limit) return false;
    const int64_t whole = is_real(number) ? 0 : integer_of(number).get_si();
    const double real = is_real(number) ? std::get<double>(number) : static_cast<double>(whole);
    if (is_unsigned) {
      words.push_back(integer_of(number).get_ui());
    } else {
      words.push_back(has_reals ? std::bit_cast<uint64_t>(real) : static_cast<uint64_t>(whole));
    }
  }
  std::ofstream file = opened(path.replace_extension(has_reals ? "f64" : (is_unsigned ? "u64" : "i64")));
  file.write(reinterpret_cast<const char*>(words.data()), std::ssize(words) * static_cast<int>(sizeof(uint64_t)));
  file.flush();
  return true;
}

Json describe_event(const Event& event) {
  if (const auto* timing = std::get_if<Timing>(&event)) return {{"time", {timing->from, timing->to}}};
  const auto& print = std::get<Print>(event);
  Json described = print.type.encrypted() ? Json{{"text", print.text},
                                                 {"count", print.outputs},
                                                 {"batched", print.batched},
                                                 {"width", print.type.width},
                                                 {"signed", print.type.base == Base::EncSint}}
                                          : Json{{"public", to_array(print.values, to_json)}};
  if (print.shape.size() > 1 && !print.batched) described["shape"] = print.shape;
  return described;
}

Json describe_declaration(const InputDeclaration& input) {
  Json described = {
      {"name", input.name},          {"shape", input.shape},
      {"lanes", input.lanes},        {"low", to_json(input.low)},
      {"high", to_json(input.high)}, {"first_secret", input.is_secret ? Json(input.first_secret) : Json()}};
  if (!input.digest.empty()) described["digest"] = input.digest;
  if (input.owner != kClient) described["from"] = input.owner;
  if (input.renewal != Renewal::None) described["state"] = true;
  return described;
}

/// Adds to `fields` where a circuit's results lie, and writes them with its inputs as one object.
void write_slots_of(std::ostream& file, Json fields, const Lowered& lowered, const Compiled& compiled) {
  const Plan& plan = lowered.plan;
  const Circuit circuit = std::move(rounds_of(plan.circuit)[0].circuit);
  if (compiled.handovers() > 0) fields["state"] = describe_state(lowered);
  const std::vector<WireId> wires = circuit.outputs();
  Json outputs = to_array(wires, [](WireId) { return Json::array(); });
  const Json readings = to_array(circuit.readings, [&](const Reading& reading) {
    if (reading.wire == kNoWire) return to_json(reading.constant);
    const auto output = static_cast<size_t>(std::ranges::lower_bound(wires, reading.wire) - wires.begin());
    const size_t row_length = plan.parameters.row_length();
    outputs[output].push_back(plan.parameters.batches() ? reading.row * row_length + reading.column % row_length : 0);
    return Json::array({output, outputs[output].size() - 1});
  });
  fields["outputs"] = std::move(outputs);
  fields["readings"] = readings;
  start_object(file, fields, "inputs");
  write_list(file, std::views::iota(size_t{0}, circuit.inputs.size()),
             [&](size_t i) { write_input(file, circuit, i, compiled.deployment.get()); });
  file << '}';
}

/// Writes the circuits of a split into residues. The whole has the first one's parameters, and no slots of its own.
void write_residues(std::ostream& file, Json client, const Compiled& compiled, const Options& options) {
  double failure = 0;
  for (const Lowered& part : compiled.plans) {
    client["params"]["plain_moduli"].push_back(part.plan.parameters.plain_modulus);
    failure += std::exp2(part.plan.log2_failure);
  }
  Json& stated = client["params"]["log2_failure"];
  stated = std::max(stated.get<double>(), std::ceil(10 * std::log2(failure)) / 10);
  client["least"] = to_array(std::span(compiled.least.value()).first(compiled.printed()), to_json);
  for (const char* name : {"inputs", "outputs", "readings"}) client[name] = Json::array();
  start_object(file, client, "residues");
  write_list(file, compiled.plans, [&](const Lowered& part) {
    write_slots_of(file, {{"params", describe_parameters(compiled, part.plan, options)}}, part, compiled);
  });
  file << '}';
}

}  // namespace

void write_client(const Compiled& compiled, const Source& source, const Options& options,
                  const std::filesystem::path& path) {
  const Plan& plan = compiled.plans[0].plan;
  const bool is_extended = compiled.deployment || compiled.least || plan.parameters.is_conjugate_invariant ||
                           plan.parameters.primes_in_a_part() > 1 || has_finer_scale(plan) ||
                           names_its_bootstrap(plan) || std::ranges::any_of(plan.circuit.inputs, has_one_hot_slots);
  Json client = {{"format", is_extended ? kExtendedFormat : kCircuitFormat},
                 {"params", describe_parameters(compiled, plan, options)},
                 {"circuit", summarise_circuit(compiled, source)},
                 {"wraps", compiled.program.graph.modulus != 0},
                 {"declarations", to_array(compiled.program.declarations, describe_declaration)},
                 {"events", to_array(compiled.events(), describe_event)}};
  if (compiled.deployment) client["parties"] = describe_parties(compiled);
  if (compiled.bridged)
    client["least"] =
        to_array(compiled.bridged->least, [](std::optional<int64_t> least) { return least ? Json(*least) : Json(); });
  std::ofstream file = opened(path);
  if (compiled.least) {
    write_residues(file, std::move(client), compiled, options);
  } else {
    write_slots_of(file, std::move(client), compiled.plans[0], compiled);
  }
  file << '\n' << std::flush;
}

void write_reference(const Compiled& compiled, const std::filesystem::path& path) {
  const std::vector<Number>& secrets = compiled.program.secrets;
  std::vector<Number> expected =
      compiled.arrays ? interpret(*compiled.arrays, secrets) : interpret(compiled.program.graph, secrets);
  expected.resize(compiled.printed());
  const auto tolerances = std::span(compiled.tolerances).first(std::min(compiled.tolerances.size(), expected.size()));
  const Json fields = {
      {"expected", to_array(expected, to_json)},
      {"tolerances", to_array(tolerances, [](long double tolerance) { return static_cast<double>(tolerance); })},
      {"inside_gap", compiled.approximations.inside_gap.has_value()}};
  std::ofstream file = opened(path);
  start_object(file, fields, "secrets");
  write_slots(file, std::span(secrets), to_json);
  file << "}\n" << std::flush;
}

InputDeclaration declaration_from(const nlohmann::json& described) {
  const auto number = [](const nlohmann::json& value) -> Number {
    if (value.is_number_float()) return value.get<double>();
    return Integer(value.is_string() ? value.get<std::string>() : value.dump(), 10);
  };
  const nlohmann::json& first_secret = described.at("first_secret");
  return {.name = described.at("name"),
          .shape = described.at("shape"),
          .lanes = described.at("lanes"),
          .low = number(described.at("low")),
          .high = number(described.at("high")),
          .is_secret = !first_secret.is_null(),
          .first_secret = first_secret.is_null() ? 0 : first_secret.get<size_t>(),
          .digest = described.value("digest", ""),
          .advice_on_lists = "the circuit was compiled for one value",
          .owner = described.value("from", std::string(kClient)),
          .renewal = described.value("state", false) ? Renewal::Replaced : Renewal::None};
}

std::string write_secrets(const std::filesystem::path& client, Inputs& inputs, const std::string& owner,
                          const std::vector<std::string>& without, const std::filesystem::path& path) {
  std::vector<InputDeclaration> declarations;
  const auto is_needed = [](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& parsed) {
    return depth != 1 || event != nlohmann::json::parse_event_t::key || parsed == "declarations";
  };
  std::ranges::transform(nlohmann::json::parse(std::ifstream(client), is_needed).at("declarations"),
                         std::back_inserter(declarations), declaration_from);
  for (InputDeclaration& declaration : declarations) {
    if (std::ranges::count(without, declaration.name) > 0) declaration.owner.clear();
  }
  const std::vector<Number> secrets = inputs.secrets_for(declarations, owner);
  if (!write_as_words(secrets, path)) {
    std::ofstream file = opened(path);
    write_slots(file, std::span(secrets), to_json);
    file.flush();
  }
  return digest_of_servers_inputs(declarations, secrets);
}

void write_meaning(const Meaning& meaning, const std::filesystem::path& path) {
  write({{"encoding", name_of(meaning.encoding)},
         {"width", meaning.width != 0 ? Json(meaning.width) : Json()},
         {"exact_width", meaning.exact_width ? Json(*meaning.exact_width) : Json()},
         {"fits_exact_words", meaning.fits_exact_words}},
        path);
}

void write_failure(const CompileError& error, const std::filesystem::path& path) {
  static constexpr std::array kStatuses = {"error", "unsupported", "infeasible"};
  write({{"status", kStatuses.at(static_cast<size_t>(error.failure))}, {"reason", error.diagnostic.message}}, path);
}

}  // namespace t2
