#include <roomhost/agents/bridge/object_schema.hpp>

#include <roomhost/agents/bridge/schema_document.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <array>
#include <set>

namespace roomhost {
namespace {

constexpr auto refused_at_the_top =
    std::to_array<std::string_view>({"$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"});

bool has_object_top(const Json& schema) {
  return schema["type"].equals("object") && schema["properties"].is_object() &&
         std::none_of(refused_at_the_top.begin(), refused_at_the_top.end(),
                      [&](std::string_view key) { return schema[key].present(); });
}

class SchemaMerger {
public:
  explicit SchemaMerger(const Json& schema)
      : schema_{schema}, document_{schema}, parts_{document_.parts({schema})} {}

  Json merged() {
    JsonObject out;
    out.add("type", "object").add("properties", properties());
    if (const auto& names = required(schema_, 0); !names.empty())
      out.add("required", std::vector<std::string>{names.begin(), names.end()});
    if (const auto text = description(); !text.empty())
      out.add("description", text);
    out.add_if_present("additionalProperties", first("additionalProperties"));
    out.add_if_present("patternProperties", first("patternProperties"));

    std::set<std::string_view> done{refused_at_the_top.begin(), refused_at_the_top.end()};
    done.insert({"type", "properties", "required", "description", "additionalProperties",
                 "patternProperties"});
    for (const auto& member : schema_.members())
      if (!done.contains(member.key.string()))
        out.add(member);
    return out.json();
  }

private:
  using Names = std::set<std::string>;

  /// The different schemas that the parts give one property.
  struct Property {
    JsonView key;
    std::set<std::string_view> seen;
    JsonArray schemas;
    bool all_apply = true;
  };

  JsonView first(const std::string& key) {
    for (const auto& part : parts_)
      if (auto value = document_.child(part.schema, key); value.present() && part.always_applies)
        return value;
    return {};
  }

  JsonObject properties() {
    std::vector<Property> found;
    std::map<std::string, std::size_t> places;
    for (const auto& part : parts_) {
      for (const auto& [key, value] : document_.child(part.schema, "properties").members()) {
        const auto [place, fresh] = places.emplace(key.string(), found.size());
        auto& property = fresh ? found.emplace_back(Property{key}) : found[place->second];
        property.all_apply = property.all_apply && part.always_applies;
        if (property.seen.insert(value.text()).second)
          property.schemas.add(value);
      }
    }
    JsonObject out;
    for (const auto& [key, seen, schemas, all_apply] : found) {
      if (seen.size() == 1)
        out.add({key, JsonView{*seen.begin()}});
      else
        out.add({key, JsonObject{}.add(all_apply ? "allOf" : "anyOf", schemas).json()});
    }
    return out;
  }

  /// The names that `schema` requires whichever of its alternatives is taken.
  const Names& required(const JsonView& schema, std::size_t depth) {
    const auto [entry, fresh] = required_.try_emplace(schema.text().data());
    if (!fresh || depth == deepest_combination)
      return entry->second;
    Names names;
    const auto add = [&](const Names& more) { names.insert(more.begin(), more.end()); };
    for (const auto& name : document_.child(schema, "required").elements())
      names.insert(name.string());
    add(required(document_.target(document_.child(schema, "$ref")), depth + 1));
    for (const auto& part : document_.child(schema, "allOf").elements())
      add(required(part, depth + 1));
    for (const auto* key : {"anyOf", "oneOf"})
      add(required_by_all(document_.child(schema, key).elements(), depth + 1));
    return entry->second = std::move(names);
  }

  Names required_by_all(const std::vector<JsonView>& alternatives, std::size_t depth) {
    auto common = alternatives.empty() ? Names{} : required(alternatives.front(), depth);
    for (const auto& alternative : alternatives) {
      const auto& names = required(alternative, depth);
      std::erase_if(common, [&](const std::string& name) { return !names.contains(name); });
    }
    return common;
  }

  /// Says in words what merging the alternatives loses.
  std::string description() {
    auto text = first("description").string();
    const auto alternatives = first("oneOf").present() ? first("oneOf") : first("anyOf");
    std::set<std::string> forms;
    for (const auto& alternative : alternatives.elements()) {
      const auto& names = required(alternative, 1);
      forms.insert("(" + join({names.begin(), names.end()}, ", ") + ")");
    }
    if (forms.size() > 1 && !forms.contains("()"))
      text += " Give one of these sets of parameters: " + join({forms.begin(), forms.end()}, ", ");
    return std::string{trim(text)};
  }

  static constexpr std::size_t deepest_combination = 16;

  const Json& schema_;
  SchemaDocument document_;
  std::vector<SchemaDocument::Part> parts_;
  std::map<const char*, Names> required_;
};

} // namespace

Json as_object_schema(const Json& schema) {
  return has_object_top(schema) ? schema : SchemaMerger{schema}.merged();
}

} // namespace roomhost
