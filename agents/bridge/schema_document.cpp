#include <roomhost/agents/bridge/schema_document.hpp>

#include <roomhost/messages/text.hpp>

#include <boost/url/pct_string_view.hpp>

#include <set>

namespace roomhost {

JsonView SchemaDocument::child(const JsonView& container, const std::string& key) {
  const auto [entry, fresh] = children_.try_emplace(container.text().data());
  auto& children = entry->second;
  if (fresh) {
    for (const auto& member : container.members())
      children.emplace(member.key.string(), member.value);
    for (const auto& element : container.elements())
      children.emplace(std::to_string(children.size()), element);
  }
  const auto found = children.find(key);
  return found == children.end() ? JsonView{} : found->second;
}

JsonView SchemaDocument::target(const JsonView& reference) {
  auto pointer = reference.string();
  if (const auto escaped = boost::urls::make_pct_string_view(pointer))
    pointer = escaped->decode();
  if (pointer != "#" && !pointer.starts_with("#/"))
    return {};
  auto found = root_;
  for (auto rest = std::string_view{pointer}.substr(1); !rest.empty();) {
    std::string key{rest.substr(1, rest.find('/', 1) - 1)};
    rest.remove_prefix(key.size() + 1);
    replace_all(key, "~1", "/");
    replace_all(key, "~0", "~");
    found = child(found, key);
  }
  return found;
}

std::vector<SchemaDocument::Part> SchemaDocument::parts(const std::vector<JsonView>& schemas) {
  std::vector<Part> found;
  std::set<const char*> seen;
  const auto add = [&](const JsonView& schema, bool always_applies) {
    if (schema.is_object() && seen.insert(schema.text().data()).second)
      found.push_back({schema, always_applies});
  };
  for (const auto& schema : schemas)
    add(schema, true);
  for (std::size_t next = 0; next < found.size();) {
    const auto [schema, always_applies] = found[next++];
    add(target(child(schema, "$ref")), always_applies);
    for (const auto& each : child(schema, "allOf").elements())
      add(each, always_applies);
    for (const auto* key : {"anyOf", "oneOf"})
      for (const auto& each : child(schema, key).elements())
        add(each, false);
    for (const auto* key : {"then", "else"})
      add(child(schema, key), false);
  }
  return found;
}

} // namespace roomhost
