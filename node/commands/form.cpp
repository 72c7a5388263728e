#include <roomhost/node/commands/form.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

/// Empty when any value will do.
std::vector<std::string> form_choices(JsonView field) {
  const auto item = field["type"].equals("array") ? field["items"] : field;
  std::vector<std::string> choices;
  for (const auto& value : item["enum"].elements())
    choices.push_back(value.string());
  for (const auto* key : {"oneOf", "anyOf"})
    for (const auto& titled : item[key].elements())
      choices.push_back(titled["const"].string());
  return choices;
}

std::string form_hint(JsonView field) {
  const auto type = field["type"].string();
  if (type == "boolean")
    return "yes or no";
  if (const auto choices = form_choices(field); !choices.empty())
    return (type == "array" ? "any of " : "one of ") + join(choices, ", ");
  return type == "string" ? "text" : type;
}

/// As JSON text.
std::optional<std::string> form_value(JsonView field, std::string_view typed) {
  const auto type = field["type"].string();
  if (type == "boolean") {
    const auto word = to_lower(typed);
    if (word == "y" || word == "yes" || word == "true")
      return "true";
    return word == "n" || word == "no" || word == "false" ? std::optional{"false"} : std::nullopt;
  }
  if (type == "number" || type == "integer") {
    const auto number = Json::parse(std::string{typed});
    if (!number || !number->number() || (type == "integer" && !number->integer()))
      return std::nullopt;
    return std::string{number->text()};
  }
  std::vector<std::string> parts;
  for (auto rest = typed; !rest.empty();) {
    const auto part = rest.substr(0, type == "array" ? rest.find(',') : rest.size());
    parts.emplace_back(trim(part));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
  }
  const auto choices = form_choices(field);
  for (const auto& part : parts)
    if (!choices.empty() && std::find(choices.begin(), choices.end(), part) == choices.end())
      return std::nullopt;
  std::string text;
  if (type == "array")
    append_json(text, parts);
  else
    append_json(text, typed);
  return text;
}

} // namespace

Form::Form(std::string schema)
    : schema_{Json::trusted(std::move(schema))}, fields_{schema_["properties"].members()} {
  for (const auto& name : schema_["required"].elements())
    required_.insert(name.string());
}

std::string Form::prompt() const {
  const auto& [key, field] = fields_[next_];
  auto text = (field["title"].is_string() ? field["title"] : key).string();
  if (field["description"].is_string())
    text += ", " + field["description"].string();
  auto hint = form_hint(field);
  if (field["default"].present())
    hint += fmt::format("; Enter for {}", field["default"].text());
  else if (!required_.contains(key.string()))
    hint += "; Enter to leave out";
  return "  " + printable(fmt::format("{} ({}): ", text, hint));
}

void Form::fill(std::string_view typed) {
  const auto& [key, field] = fields_[next_];
  if (typed.empty()) {
    if (!field["default"].present() && required_.contains(key.string()))
      return;
    answer_.add_if_present(key.string(), field["default"]);
  } else if (const auto value = form_value(field, typed)) {
    answer_.add(key.string(), JsonView{*value});
  } else {
    return;
  }
  ++next_;
}

} // namespace roomhost
