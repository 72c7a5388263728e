#include <roomhost/agents/launching.hpp>

#include <roomhost/messages/environment.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {

bool has_default_command(const AgentSpec& agent) {
  return agent.prefers_install && agent.command == AgentSpec{}.command;
}

Result<void> check_flags(const AgentSpec& agent, std::span<const OwnedFlag> owned_flags) {
  for (const std::string_view argument : agent.args)
    for (const auto& owned : owned_flags)
      if (argument.substr(0, argument.find('=')) == owned.flag)
        return Error{Errc::invalid_config,
                     fmt::format("agent.args cannot hold {}: {}", owned.flag, owned.instead)};
  return {};
}

std::vector<std::string> given_command(const AgentContext& context) {
  auto argv = context.agent.command;
  if (argv.front().find('/') != std::string::npos)
    argv.front() = context.workspace / argv.front();
  return argv;
}

Environment agent_environment(const AgentContext& context, Environment defaults, Environment own) {
  auto env = std::move(own);
  env["DBUS_SYSTEM_BUS_ADDRESS"] = env["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=/dev/null";
  for (const auto* given : {&context.agent.provider_env, &context.agent.env})
    env.insert(given->begin(), given->end());
  env.merge(defaults);
  env.merge(inherited_environment(context.host_context.environment));
  for (const auto& [name, value] : context.identity) {
    if (value)
      env[name] = *value;
    else
      env.erase(name);
  }
  return env;
}

std::shared_ptr<const Secrets> secrets_of(const AgentContext& context) {
  auto secrets = std::make_shared<Secrets>();
  secrets->add(context.agent);
  for (const auto& server : context.servers)
    secrets->add(server);
  return secrets;
}

std::string without_attachments(std::string_view prompt) {
  std::string plain;
  for (const char c : prompt) {
    if (c == '@' && (plain.empty() || !is_alphanumeric(plain.back())))
      plain += "\u2060";
    plain += c;
  }
  return plain;
}

Error not_native(const ServerSpec& server, std::string_view why) {
  return {Errc::invalid_config,
          fmt::format("server {} cannot be delivered natively: {}; change that, or set "
                      "agent.delivery to \"bridge\"",
                      in_quotes(server.name), why)};
}

} // namespace roomhost
