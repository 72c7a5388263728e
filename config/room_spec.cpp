#include <roomhost/config/room_spec.hpp>

#include <roomhost/config/server_list.hpp>
#include <roomhost/config/settings.hpp>
#include <roomhost/config/values.hpp>
#include <roomhost/messages/json/edit.hpp>

namespace roomhost {
namespace {

/// A spec that was read back and sent again would otherwise replace its secrets with their masks.
bool holds_mask(std::string_view json) {
  const auto holds = [&](std::string_view mask) { return json.find(mask) != std::string::npos; };
  return holds(R"(:"***")") || holds("://***@") || holds(R"(?***")");
}

Error bad_spec(const Error& cause) {
  return {Errc::invalid_config, "the room's spec: " + cause.detail};
}

/// What a part of an agent gives up when it comes over another: as in `read_agent`.
bool is_displaced(const std::string& key, JsonView under, JsonView over) {
  const config::Keys direct{"baseUrl", "apiKey", "providerEnv"};
  if (key == "command" || key == "args")
    return over["kind"].present() &&
           !same_value(over["kind"],
                       under["kind"].present() ? under["kind"] : JsonView{R"("omp")"});
  if (key == "provider")
    return std::ranges::any_of(direct, [&](auto each) { return !over[each].missing(); });
  return is_among(key, direct) && !over["provider"].missing();
}

JsonObject merged(JsonView under, JsonView over, bool is_root) {
  JsonObject all;
  for (const auto& member : under.members())
    if (const auto key = member.key.string();
        !over[key].present() && !is_displaced(key, under, over))
      all.add(member);
  for (const auto& member : over.members()) {
    const auto key = member.key.string();
    if (is_root && is_among(key, {"agent", "limits"}) && member.value.is_object())
      all.add(key, merged(under[key], member.value, false));
    else
      all.add(member);
  }
  return all;
}

} // namespace

Result<std::string> forked_room_spec(std::string_view parent, JsonView over,
                                     std::string_view workspace) {
  auto document = config::parse_document(parent);
  // This refuses a repeated key.
  const auto plain = over.missing() ? Json{} : config::parse_document(over.text());
  if (!document || !plain)
    return bad_spec(document ? plain.error() : document.error());
  return without(merged(*document, *plain, true).json(), "workspace")
      .add("workspace", workspace)
      .take();
}

Result<RoomSpec> parse_room_spec(std::string_view body,
                                 const std::shared_ptr<const RoomSettings>& defaults,
                                 const std::filesystem::path& base) {
  const auto document = config::parse_document(body);
  if (!document)
    return bad_spec(document.error());
  config::Reading reading{base};
  const config::Section root{config::Field{reading, *document}};
  root.allow_only(config::room_keys);
  if (!root["workspace"])
    root.fail(R"(needs a "workspace")");

  RoomSpec spec{config::read_path(root["workspace"]), defaults};
  if (root.members().size() > 1 && !reading.error()) {
    auto settings = *defaults;
    for (const auto& member : root.members()) {
      if (holds_mask(member.json().text()))
        member.fail("holds the mask *** in place of a secret; send the secret itself");
      config::read_setting(member, settings);
    }
    if (auto servers = config::read_servers(root))
      settings.servers = std::move(*servers);
    spec.settings = std::make_shared<const RoomSettings>(std::move(settings));
  }
  if (const auto& error = reading.error())
    return bad_spec(*error);
  return spec;
}

} // namespace roomhost
