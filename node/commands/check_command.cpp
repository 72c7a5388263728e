#include <roomhost/node/commands/commands.hpp>

#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/node/commands/room_config.hpp>

#include <fmt/core.h>

namespace roomhost {
namespace {

/// Never a command or a URL, since a variable may have put a secret into either.
std::string server_summary(const ServerSpec& server) {
  const auto* http = std::get_if<HttpServer>(&server.link);
  const auto* transport = !http ? "stdio" : http->transport == HttpTransport::sse ? "sse" : "http";
  return fmt::format("{} ({}{})", server.name, transport, server.required ? "" : ", optional");
}

std::string servers_summary(const RoomSettings& settings) {
  if (settings.resolver)
    return "from the resolver, at each start";
  std::vector<std::string> servers;
  servers.reserve(settings.servers.size());
  for (const auto& server : settings.servers)
    servers.push_back(server_summary(server));
  return servers.empty() ? "none" : join(servers, ", ");
}

std::string agent_summary(const std::optional<AgentSpec>& agent) {
  if (!agent)
    return "none";
  return fmt::format("{}, {} delivery", agent->model,
                     agent->delivery == Delivery::native ? "native" : "bridge");
}

} // namespace

ExitStatus check_command(const RoomOptions& options) {
  const auto setup = load_room(options);
  if (!setup)
    return fail_with(setup.error());
  const auto& settings = setup->settings;
  if (const auto checked = check_settings(settings); !checked)
    return fail_with(
        {checked.error().code, fmt::format("{}: {}", options.config, checked.error().detail)});
  fmt::print("{} is valid\n", printable(options.config));
  fmt::print("  servers:  {}\n", printable(servers_summary(settings)));
  if (settings.platform)
    fmt::print("  platform: {}\n", printable(settings.platform->name));
  fmt::print("  agent:    {}\n", printable(agent_summary(settings.agent)));
  return ExitStatus::done;
}

} // namespace roomhost
