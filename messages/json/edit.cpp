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

} // namespace roomhost
