#include "compiler/settings/flags.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "flag_table.hpp"

namespace t2 {

Flag flag_named(std::string_view name) {
  static const auto table = nlohmann::json::parse(std::istringstream(kFlagTable));
  for (const nlohmann::json& row : table) {
    if (row.at("name").get<std::string>() != name) continue;
    Flag flag{row.at("flag"), row.at("help")};
    for (const nlohmann::json& choice : row.value("choices", nlohmann::json::array()))
      flag.choices.push_back(choice.is_string() ? choice.get<std::string>() : std::to_string(choice.get<int>()));
    if (row.contains("range")) flag.range.emplace(row.at("range").at(0), row.at("range").at(1));
    if (row.contains("real_range")) flag.real_range.emplace(row.at("real_range").at(0), row.at("real_range").at(1));
    flag.word = row.value("or", "");
    return flag;
  }
  throw std::logic_error("flags.json has no flag named " + std::string(name));
}

}  // namespace t2
