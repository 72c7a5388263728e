#include <roomhost/config/room_spec.hpp>

#include <roomhost/config/server_list.hpp>
#include <roomhost/config/settings.hpp>
#include <roomhost/config/values.hpp>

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

} // namespace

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
