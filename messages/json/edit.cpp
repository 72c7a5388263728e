#include <roomhost/messages/json/edit.hpp>

namespace roomhost {
namespace {

JsonObject& add_all_but(JsonObject& copy, JsonView object, std::string_view key) {
  for (const auto& member : object.members())
    if (!member.key.equals(key))
      copy.add(member);
  return copy;
}

} // namespace

JsonObject without(JsonView object, std::string_view key) {
  JsonObject rest;
  add_all_but(rest, object, key);
  return rest;
}

Json with_member(JsonView object, std::string_view key, JsonView value) {
  JsonObject copy;
  return add_all_but(copy.add(key, value), object, key).json();
}

bool same_value(JsonView one, JsonView other) {
  const auto by_key = [](JsonView object) {
    std::map<std::string, JsonView> members;
    for (const auto& member : object.members())
      members.insert_or_assign(member.key.string(), member.value);
    return members;
  };
  for (std::vector<std::pair<JsonView, JsonView>> pairs{{one, other}}; !pairs.empty();) {
    const auto [left, right] = pairs.back();
    pairs.pop_back();
    if (left.text() == right.text())
      continue;
    if (left.is_object() && right.is_object()) {
      auto rest = by_key(right);
      for (const auto& [key, value] : by_key(left)) {
        const auto found = rest.extract(key);
        pairs.emplace_back(value, found ? found.mapped() : JsonView{});
      }
      if (!rest.empty())
        return false;
    } else if (left.is_array() && right.is_array()) {
      const auto lefts = left.elements();
      const auto rights = right.elements();
      if (lefts.size() != rights.size())
        return false;
      for (std::size_t i = 0; i < lefts.size(); ++i)
        pairs.emplace_back(lefts[i], rights[i]);
    } else if (!left.is_string() || !right.equals(left.string())) {
      return false;
    }
  }
  return true;
}

} // namespace roomhost
