#include <roomhost/messages/mcp/definitions.hpp>

#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/mcp/output_schema.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <set>

namespace roomhost::mcp {
namespace {

/// Why each part of one definition was left out, as in "its title is not valid".
using Faults = std::vector<std::string>;

/// Gives the value itself, a mended one, or an absent view if it has no one meaning.
using Mend = JsonView (*)(const JsonView& value, Faults& faults);

struct MemberRule {
  enum class Need {
    /// It is left out if it is wrong.
    optional,
    /// It may be missing, but its object means nothing if it is wrong.
    telling,
    required,
  };

  std::string_view key;
  Mend mend;
  Need need = Need::optional;
};

using MemberRules = std::vector<MemberRule>;
using Need = MemberRule::Need;

bool is_untouched(const JsonView& mended, const JsonView& value) {
  return mended.text().data() == value.text().data();
}

void note_fault(Faults& faults, std::string fault) {
  if (faults.size() < most_omissions &&
      std::find(faults.begin(), faults.end(), fault) == faults.end())
    faults.push_back(std::move(fault));
}

/// PHP and Lua write an empty object as an empty array.
JsonView as_object(const JsonView& value, Faults&) {
  if (value.is_object())
    return value;
  return value.is_array() && value.elements().empty() ? JsonView{"{}"} : JsonView{};
}

/// `null` stands for a missing member. Of a repeated one, roomhost reads the first and JavaScript
/// the last, so only the first stays.
JsonView mend_members(const JsonView& value, const MemberRules& rules, Faults& faults) {
  const auto object = as_object(value, faults);
  JsonObject copy;
  std::set<std::string_view> seen;
  bool changed = false;
  for (const auto& member : object.members()) {
    const auto rule = std::find_if(rules.begin(), rules.end(),
                                   [&](const auto& each) { return member.key.equals(each.key); });
    auto mended = member.value;
    if (rule != rules.end() && (!seen.insert(rule->key).second || member.value.missing())) {
      mended = {};
    } else if (rule != rules.end()) {
      const auto known = faults.size();
      mended = rule->mend(member.value, faults);
      if (!mended.present() && faults.size() == known)
        note_fault(faults, fmt::format("its \"{}\" is not valid", rule->key));
      if (!mended.present() && rule->need != Need::optional)
        return {};
    }
    changed = changed || !is_untouched(mended, member.value);
    if (mended.present())
      copy.add({member.key, mended});
  }
  for (const auto& rule : rules)
    if (rule.need == Need::required && object[rule.key].missing()) {
      note_fault(faults, fmt::format("a \"{}\" is missing", rule.key));
      return {};
    }
  return changed ? JsonView{copy.json()} : object;
}

/// A value that is no array stands for an array of that one.
template <Mend Element>
JsonView as_list_of(const JsonView& value, Faults& faults) {
  JsonArray copy;
  bool changed = !value.is_array();
  if (value.is_object() && value.members().empty())
    return copy.json();
  for (const auto& element : value.is_array() ? value.elements() : std::vector{value}) {
    const auto mended = Element(element, faults);
    if (!mended.present())
      return {};
    changed = changed || !is_untouched(mended, element);
    copy.add(mended);
  }
  return changed ? JsonView{copy.json()} : value;
}

// -- Plain values ---------------------------------------------------------------------------------

JsonView only_if(bool valid, const JsonView& value) {
  return valid ? value : JsonView{};
}

JsonView as_text(const JsonView& value, Faults&) {
  return only_if(value.is_string(), value);
}

JsonView as_key(const JsonView& value, Faults&) {
  return only_if(value.is_string() && !value.equals(""), value);
}

JsonView as_flag(const JsonView& value, Faults&) {
  if (value.equals("true") || value.equals("false"))
    return JsonView{value.equals("true") ? "true" : "false"};
  return only_if(value.is_true() || value.is_false(), value);
}

JsonView as_number(const JsonView& value, Faults&) {
  const auto spelt = Json::parse(value.is_string() ? value.string() : "");
  return spelt && spelt->number() ? JsonView{*spelt} : only_if(value.number().has_value(), value);
}

JsonView as_priority(const JsonView& value, Faults& faults) {
  const auto priority = as_number(value, faults);
  return only_if(priority.number() >= 0 && priority.number() <= 1, priority);
}

JsonView as_role(const JsonView& value, Faults&) {
  return only_if(value.equals("user") || value.equals("assistant"), value);
}

JsonView as_theme(const JsonView& value, Faults&) {
  return only_if(value.equals("light") || value.equals("dark"), value);
}

/// RFC 3339. A time with no offset could be in any zone.
JsonView as_time(const JsonView& value, Faults&) {
  const auto text = value.string();
  auto shape = text;
  std::replace_if(
      shape.begin(), shape.end(), [](char c) { return c >= '0' && c <= '9'; }, '0');
  constexpr std::string_view to_seconds = "0000-00-00T00:00:00";
  if (!shape.starts_with(to_seconds))
    return {};
  auto zone = to_seconds.size();
  if (shape.compare(zone, 2, ".0") == 0)
    zone = std::min(shape.find_first_not_of('0', zone + 1), shape.size());
  const auto at = [&](std::size_t place) { return std::stoi(text.substr(place, 2)); };
  const auto is_clock = [&](std::size_t place) { return at(place) < 24 && at(place + 3) < 60; };
  const auto offset = shape.substr(zone);
  const bool zoned =
      offset == "Z" || ((offset == "+00:00" || offset == "-00:00") && is_clock(zone + 1));
  const auto day = std::chrono::year{at(0) * 100 + at(2)} / at(5) / at(8);
  return only_if(zoned && day.ok() && is_clock(11) && at(17) < 60, value);
}

// -- Schemas --------------------------------------------------------------------------------------

/// JavaScript reads such a number as infinite, which is then no JSON value.
bool has_infinite_number(std::string_view json) {
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '\\') {
      ++at;
    } else if (json[at] == '"') {
      in_string = !in_string;
    } else if (!in_string && json[at] >= '0' && json[at] <= '9') {
      const std::string number{json.substr(at, json.find_first_of(",]}", at) - at)};
      if (std::isinf(std::strtod(number.c_str(), nullptr)))
        return true;
      at += number.size();
    }
  }
  return false;
}

/// JSON Schema lets a property's schema be `true` or `false`, and MCP does not.
JsonView as_properties(const JsonView& value, Faults& faults) {
  const auto properties = as_object(value, faults);
  JsonObject copy;
  bool changed = false;
  for (const auto& [name, schema] : properties.members()) {
    auto mended = as_object(schema, faults);
    if (schema.is_true() || schema.is_false())
      mended = JsonView{schema.is_true() ? "{}" : R"({"not":{}})"};
    if (!mended.present() || has_infinite_number(mended.text()))
      return {};
    changed = changed || !is_untouched(mended, schema);
    copy.add({name, mended});
  }
  return changed ? JsonView{copy.json()} : properties;
}

/// In draft 3 a flag said whether the object itself must be there, which it always is.
JsonView as_required(const JsonView& value, Faults& faults) {
  return value.is_true() || value.is_false() ? JsonView{"[]"} : as_list_of<as_text>(value, faults);
}

/// Arguments are an object, whatever else the schema would allow.
JsonView as_object_type(const JsonView& value, Faults&) {
  const auto types = value.is_array() ? value.elements() : std::vector{value};
  if (value.equals("object"))
    return value;
  const auto is_object = [](const JsonView& type) { return to_lower(type.string()) == "object"; };
  return only_if(std::any_of(types.begin(), types.end(), is_object), JsonView{R"("object")"});
}

/// The faults of a schema's members say which schema.
JsonView mend_schema(std::string_view name, const JsonView& schema, const MemberRules& rules,
                     Faults& faults) {
  Faults own;
  auto mended = mend_members(schema, rules, own);
  for (const auto& fault : own)
    note_fault(faults, fmt::format("in its {}, {}", name, fault));
  return mended;
}

const MemberRules object_schema_rules{{"type", as_object_type, Need::telling},
                                      {"properties", as_properties, Need::telling},
                                      {"required", as_required, Need::telling},
                                      {"$schema", as_text}};

JsonView as_input_schema(const JsonView& value, Faults& faults) {
  auto schema = mend_schema("inputSchema", value.is_true() ? JsonView{"{}"} : value,
                            object_schema_rules, faults);
  if (!schema.present() || schema["type"].present())
    return schema;
  return with_member(schema, "type", JsonView{R"("object")"});
}

JsonView as_any(const JsonView& value, Faults&) {
  return value;
}

/// Only modern clients are shown one of another type, and they compile it when the tool is called.
JsonView as_output_schema(const JsonView& value, Faults& faults) {
  static const MemberRules other_rules{{"type", as_any}, {"$schema", as_text}};
  auto schema = mend_schema("outputSchema", value, other_rules, faults);
  if (!schema["type"].equals("object"))
    return schema;
  schema = mend_schema("outputSchema", schema, object_schema_rules, faults);
  if (!schema.present())
    return {};
  const auto checked = check_output_schema(schema);
  if (!checked)
    note_fault(faults,
               "clients could not compile its outputSchema, which has " + checked.error().detail);
  return only_if(static_cast<bool>(checked), schema);
}

// -- Definitions ----------------------------------------------------------------------------------

template <const MemberRules& Rules>
JsonView as_shape(const JsonView& value, Faults& faults) {
  return mend_members(value, Rules, faults);
}

const MemberRules icon_rules{{"src", as_text, Need::required},
                             {"mimeType", as_text},
                             {"sizes", as_list_of<as_text>},
                             {"theme", as_theme}};

const MemberRules hint_rules{{"title", as_text},
                             {"readOnlyHint", as_flag},
                             {"destructiveHint", as_flag},
                             {"idempotentHint", as_flag},
                             {"openWorldHint", as_flag}};

const MemberRules annotation_rules{
    {"audience", as_list_of<as_role>}, {"priority", as_priority}, {"lastModified", as_time}};

const MemberRules argument_rules{{"name", as_text, Need::required},
                                 {"title", as_text},
                                 {"description", as_text},
                                 {"required", as_flag}};

struct DefinitionKind {
  DefinitionKind(std::string_view called, std::string_view known_by, MemberRules own)
      : noun{called}, key{known_by}, rules{std::move(own)} {
    rules.insert(rules.end(), {{key, as_key, Need::required},
                               {"title", as_text},
                               {"description", as_text},
                               {"icons", as_list_of<as_shape<icon_rules>>},
                               {"_meta", as_object}});
  }

  std::string_view noun;
  /// The member that tells one from another.
  std::string_view key;
  MemberRules rules;
};

// A room's clients are never shown a tool's `execution`.
const DefinitionKind tool_kind{"tool",
                               "name",
                               {{"inputSchema", as_input_schema, Need::telling},
                                {"outputSchema", as_output_schema},
                                {"annotations", as_shape<hint_rules>}}};

const DefinitionKind prompt_kind{
    "prompt", "name", {{"arguments", as_list_of<as_shape<argument_rules>>, Need::telling}}};

const MemberRules resource_rules{{"name", as_text},
                                 {"mimeType", as_text},
                                 {"size", as_number},
                                 {"annotations", as_shape<annotation_rules>}};

const DefinitionKind resource_kind{"resource", "uri", resource_rules};
const DefinitionKind template_kind{"resource template", "uriTemplate", resource_rules};

JsonView mend_definition(const DefinitionKind& kind, const JsonView& definition,
                         Omissions& omissions) {
  Faults faults;
  auto mended = mend_members(definition, kind.rules, faults);
  if (!definition.is_object())
    faults = {"it is not an object"};
  if (!faults.empty() && omissions.size() < most_omissions) {
    // A query may hold a secret.
    const auto key = definition[kind.key].string();
    const auto which =
        key.empty() ? fmt::format("a {} with no {}", kind.noun, kind.key)
                    : fmt::format("the {} {}", kind.noun, in_quotes(key.substr(0, key.find('?'))));
    omissions.push_back(
        mended.present()
            ? fmt::format("lists {}, of which a part is left out: {}", which, join(faults, "; "))
            : fmt::format("lists {}, which is left out: {}", which, faults.back()));
  }
  if (mended.present() && !mended["name"].present())
    return with_member(mended, "name", mended[kind.key]);
  return mended;
}

Json mend_items(const DefinitionKind& kind, std::string_view key, Json page, Omissions& omissions) {
  JsonArray items;
  bool changed = false;
  for (const auto& item : page[key].elements()) {
    const auto mended = mend_definition(kind, item, omissions);
    changed = changed || !is_untouched(mended, item);
    if (mended.present())
      items.add(mended);
  }
  return changed ? with_member(page, key, items.json()) : std::move(page);
}

} // namespace

Json mend_tool(JsonView definition, Omissions& omissions) {
  const auto mended = mend_definition(tool_kind, definition, omissions);
  if (!mended.present())
    return {};
  if (!mended["inputSchema"].present())
    return without(mended, "inputSchema")
        .add("inputSchema", JsonView{R"({"type":"object"})"})
        .json();
  return Json::trusted(std::string{mended.text()});
}

Json mend_page(Method method, Json result, Omissions& omissions) {
  if (method == Method::list_prompts)
    return mend_items(prompt_kind, "prompts", std::move(result), omissions);
  if (method == Method::list_resources)
    return mend_items(resource_kind, "resources", std::move(result), omissions);
  if (method == Method::list_resource_templates)
    return mend_items(template_kind, "resourceTemplates", std::move(result), omissions);
  return result;
}

} // namespace roomhost::mcp
