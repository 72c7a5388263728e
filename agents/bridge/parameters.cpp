#include <roomhost/agents/bridge/parameters.hpp>

#include <roomhost/agents/bridge/object_schema.hpp>
#include <roomhost/agents/bridge/schema_document.hpp>
#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace roomhost {
namespace {

using Renames = std::map<std::string, std::string>;

constexpr std::size_t longest_property_name = 64;
constexpr std::size_t name_digest_digits = 8;

/// Anthropic's rule: `^[a-zA-Z0-9_.-]{1,64}$`.
bool providers_take_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_property_name &&
         std::all_of(name.begin(), name.end(),
                     [](char c) { return is_alphanumeric(c) || c == '_' || c == '.' || c == '-'; });
}

/// A new name for each that providers refuse, unlike all other names.
Renames choose_aliases(const std::set<std::string>& names) {
  Renames aliases;
  auto taken = names;
  for (const auto& name : names) {
    if (providers_take_name(name))
      continue;
    std::string alias;
    for (const char c : name)
      if (is_alphanumeric(c) || !alias.ends_with('_'))
        alias += is_alphanumeric(c) ? c : '_';
    const auto stem = alias.substr(0, longest_property_name - name_digest_digits - 1);
    for (auto digest = name; !providers_take_name(alias) || !taken.insert(alias).second;) {
      digest = sha256_hex(digest);
      alias = stem + '_' + digest.substr(0, name_digest_digits);
    }
    aliases.emplace(name, std::move(alias));
  }
  return aliases;
}

bool is_any_of(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

/// Writes a schema anew, with aliases for its properties and with what providers miss in it.
class SchemaCopier {
public:
  SchemaCopier(const Json& original, Renames aliases, bool state_open_objects)
      : document_{original}, aliases_{std::move(aliases)}, state_open_objects_{state_open_objects} {
  }

  Json copy_whole(const Json& schema) {
    auto whole = copy(schema, 0);
    if (targets_.empty())
      return whole;
    JsonObject definitions;
    for (const auto& member : whole["$defs"].members())
      definitions.add(member);
    for (std::size_t next = 0; next < targets_.size();) {
      const auto [name, target] = targets_[next++];
      definitions.add(name, copy(target, 1));
    }
    return without(whole, "$defs").add("$defs", definitions).json();
  }

  /// Each of these is known after a copy.
  const std::set<std::string>& names() const { return names_; }
  bool added_keywords() const { return added_keywords_; }

private:
  Json copy(const JsonView& schema, std::size_t depth) {
    if (depth == SchemaDocument::deepest || !(schema.is_object() || schema.is_array()))
      return Json::trusted(std::string{schema.text()});
    if (schema.is_array()) {
      JsonArray each;
      for (const auto& element : schema.elements())
        each.add(copy(element, depth + 1));
      return each.json();
    }
    JsonObject out;
    for (const auto& [key, value] : schema.members())
      out.add({key, copy_keyword(key.string(), value, depth + 1)});
    add_missing(out, schema, depth);
    return out.json();
  }

  JsonView copy_keyword(const std::string& key, const JsonView& value, std::size_t depth) {
    if (key == "$ref")
      return reference(value);
    if (key == "required")
      return copy_names(value);
    if (is_any_of(key, {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
                        "additionalProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf",
                        "not", "if", "then", "else"}))
      return copy(value, depth);
    const bool by_property =
        is_any_of(key, {"properties", "dependencies", "dependentRequired", "dependentSchemas"});
    if (!value.is_object() ||
        !(by_property || is_any_of(key, {"$defs", "definitions", "patternProperties"})))
      return value;
    JsonObject out;
    for (const auto& [name, inner] : value.members()) {
      const auto alias = by_property ? copy_name(name) : name;
      const auto copied = inner.is_array() ? copy_names(inner) : copy(inner, depth);
      out.add({alias, alias.text() == name.text() ? copied : with_own_name(copied, name)});
    }
    return out.json();
  }

  void add_missing(JsonObject& out, const JsonView& schema, std::size_t depth) {
    const auto type = schema["type"].text();
    const auto lacks = [&](const char* key) { return !schema[key].present(); };
    // OpenAI refuses an array without `items`, and OMP would send `{}` as `true`.
    if (type.find("\"array\"") != std::string_view::npos && lacks("items")) {
      out.add("items", JsonObject{}.add("description", "Any value."));
      added_keywords_ = true;
    }
    if (state_open_objects_ && depth > 0 && type.find("\"object\"") != std::string_view::npos &&
        schema["properties"].members().empty() && lacks("additionalProperties")) {
      out.add("additionalProperties", true);
      added_keywords_ = true;
    }
  }

  static Json text_value(std::string_view text) {
    std::string out;
    append_json(out, text);
    return Json::trusted(std::move(out));
  }

  /// The tool's descriptions speak of a property by the server's name.
  static JsonView with_own_name(const JsonView& schema, const JsonView& name) {
    if (!schema.is_object())
      return schema;
    const auto text = fmt::format("Stands for {}. {}", name.text(), schema["description"].string());
    return without(schema, "description").add("description", trim(text)).json();
  }

  JsonView copy_name(const JsonView& name) {
    if (!name.is_string())
      return name;
    const auto alias = aliases_.find(*names_.insert(name.string()).first);
    return alias == aliases_.end() ? name : text_value(alias->second);
  }

  JsonView copy_names(const JsonView& names) {
    if (!names.is_array())
      return names;
    JsonArray out;
    for (const auto& name : names.elements())
      out.add(copy_name(name));
    return out.json();
  }

  /// Only the top and the definitions are sure to stay in place. Any other target becomes one.
  JsonView reference(const JsonView& pointer) {
    const auto text = pointer.string();
    const bool definition = (text.starts_with("#/$defs/") || text.starts_with("#/definitions/")) &&
                            std::count(text.begin(), text.end(), '/') == 2;
    const auto target = definition || text == "#" ? JsonView{} : document_.target(pointer);
    if (!target.present())
      return pointer;
    const auto [entry, fresh] = target_names_.try_emplace(target.text().data());
    if (fresh) {
      entry->second = "ref_" + sha256_hex(text).substr(0, 2 * name_digest_digits);
      targets_.emplace_back(entry->second, target);
    }
    return text_value("#/$defs/" + entry->second);
  }

  SchemaDocument document_;
  Renames aliases_;
  bool state_open_objects_;
  std::set<std::string> names_;
  bool added_keywords_ = false;
  std::vector<std::pair<std::string, JsonView>> targets_;
  std::map<const char*, std::string> target_names_;
};

/// Walks arguments beside their schema, so that free-form data which looks like an alias stays.
class ArgumentRestorer {
public:
  ArgumentRestorer(const Json& original, const Renames& original_names)
      : document_{original}, original_names_{original_names} {}

  JsonView restore(const JsonView& value, const std::vector<JsonView>& schemas, std::size_t depth) {
    if (schemas.empty() || depth == SchemaDocument::deepest)
      return value;
    if (value.is_object())
      return restore_object(value, document_.parts(schemas), depth + 1);
    return value.is_array() ? restore_array(value, document_.parts(schemas), depth + 1) : value;
  }

private:
  using Parts = std::vector<SchemaDocument::Part>;

  Json restore_array(const JsonView& array, const Parts& parts, std::size_t depth) {
    std::vector<JsonView> schemas;
    for (const auto& part : parts) {
      for (const auto* key : {"items", "prefixItems", "additionalItems", "contains"}) {
        const auto value = document_.child(part.schema, key);
        const auto each = value.is_object() ? std::vector{value} : value.elements();
        schemas.insert(schemas.end(), each.begin(), each.end());
      }
    }
    JsonArray out;
    for (const auto& element : array.elements())
      out.add(restore(element, schemas, depth));
    return out.json();
  }

  Json restore_object(const JsonView& object, const Parts& parts, std::size_t depth) {
    JsonObject out;
    for (const auto& [key, value] : object.members()) {
      const auto original = original_names_.find(key.string());
      if (original != original_names_.end() && mentions(parts, original->second) &&
          !object[original->second].present())
        out.add(original->second, restore(value, schemas_of(parts, original->second), depth));
      else
        out.add({key, restore(value, schemas_of(parts, key.string()), depth)});
    }
    return out.json();
  }

  JsonView property(const JsonView& schema, const std::string& name) {
    return document_.child(document_.child(schema, "properties"), name);
  }

  bool mentions(const Parts& parts, const std::string& name) {
    return std::any_of(parts.begin(), parts.end(), [&](const SchemaDocument::Part& part) {
      if (property(part.schema, name).present())
        return true;
      const auto required = document_.child(part.schema, "required").elements();
      return std::any_of(required.begin(), required.end(),
                         [&](const JsonView& each) { return each.equals(name); });
    });
  }

  std::vector<JsonView> schemas_of(const Parts& parts, const std::string& name) {
    std::vector<JsonView> found;
    for (const auto& part : parts) {
      if (auto own = property(part.schema, name); own.present()) {
        found.push_back(std::move(own));
        continue;
      }
      if (auto rest = document_.child(part.schema, "additionalProperties"); rest.is_object())
        found.push_back(std::move(rest));
      for (const auto& pattern : document_.child(part.schema, "patternProperties").members())
        found.push_back(pattern.value);
    }
    return found;
  }

  SchemaDocument document_;
  const Renames& original_names_;
};

} // namespace

AgentParameters::AgentParameters(Json original, SchemaRules rules)
    : original_{std::move(original)}, schema_{original_} {
  if (rules == SchemaRules::none)
    return;
  schema_ = as_object_schema(original_);
  const bool state_open_objects = rules == SchemaRules::anthropic;
  // An alias must differ from every name, and only a first copy finds them all.
  SchemaCopier survey{original_, {}, state_open_objects};
  survey.copy_whole(schema_);
  auto aliases = choose_aliases(survey.names());
  if (aliases.empty() && !survey.added_keywords() && schema_.text() == original_.text())
    return;
  for (const auto& [name, alias] : aliases)
    original_names_.emplace(alias, name);
  schema_ = SchemaCopier{original_, std::move(aliases), state_open_objects}.copy_whole(schema_);
}

Json AgentParameters::for_server(const Json& arguments) const {
  if (original_names_.empty())
    return arguments;
  const auto restored =
      ArgumentRestorer{original_, original_names_}.restore(arguments, {original_}, 0);
  return Json::trusted(std::string{restored.text()});
}

} // namespace roomhost
