#pragma once

#include <roomhost/messages/json/json.hpp>

#include <map>

namespace roomhost {

/// Finds its way in one JSON Schema, and reads each of its containers at most once to do so.
class SchemaDocument {
public:
  /// What lies deeper in a schema, or in arguments, is left as it is.
  static constexpr std::size_t deepest = 256;

  /// One of the schemas that describe a value.
  struct Part {
    JsonView schema;
    /// False for an alternative, and for all that it leads to.
    bool always_applies = true;
  };

  explicit SchemaDocument(JsonView root) : root_{std::move(root)} {}

  /// An object's member, or an array's element by its number.
  JsonView child(const JsonView& container, const std::string& key);

  /// What a `$ref` such as `"#/$defs/a"` points at. Absent for any that is not a local pointer.
  JsonView target(const JsonView& reference);

  /// These schemas, and all that they lead to by references, combinations and conditions.
  std::vector<Part> parts(const std::vector<JsonView>& schemas);

private:
  JsonView root_;
  /// By where each container's text begins.
  std::map<const char*, std::map<std::string, JsonView>> children_;
};

} // namespace roomhost
