#include <roomhost/node/commands/doctor/machine_checks.hpp>

#include <roomhost/agents/install_folder.hpp>
#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/url.hpp>
#include <roomhost/node/commands/doctor/relay_check.hpp>
#include <roomhost/node/commands/install/recipe.hpp>
#include <roomhost/transport/process/installed_program.hpp>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <fmt/core.h>

namespace roomhost::doctor {
namespace {

constexpr Millis connect_timeout{5000};

/// An agent may retry an endpoint that is not there for minutes, so it is worth knowing first.
Finding check_model_endpoint(const boost::urls::url& url) {
  using boost::asio::ip::tcp;
  const auto host = url.host_address();
  const auto port = stated_port(url) != 0                           ? stated_port(url)
                    : url.scheme_id() == boost::urls::scheme::https ? 443
                                                                    : 80;
  boost::asio::io_context loop;
  tcp::socket socket{loop};
  boost::system::error_code failure;
  const auto addresses = tcp::resolver{loop}.resolve(host, std::to_string(port), failure);
  if (!failure) {
    failure = boost::asio::error::timed_out;
    boost::asio::async_connect(
        socket, addresses, [&](boost::system::error_code code, const auto&) { failure = code; });
    loop.run_for(connect_timeout);
  }
  if (!failure)
    return {Verdict::ok, "model", fmt::format("{} listens on port {}", host, port)};
  return {Verdict::warning, "model",
          fmt::format("cannot reach {} on port {}: {}", host, port, to_lower(failure.message())),
          "start the model's server, or correct agent.baseUrl; a proxy was not tried"};
}

/// The name of the variable that gives the agent its model's key.
std::optional<std::string> given_key(const AgentSpec& agent) {
  for (const auto& name : kind_of(agent).key_names(agent.model))
    if (agent.provider_env.contains(name) || agent.env.contains(name))
      return name;
  return std::nullopt;
}

} // namespace

Finding check_agent_program(const AgentSpec& agent, const Environment& environment) {
  const auto& kind = kind_of(agent);
  const std::string name{kind.program};
  const auto folder = install_folder(agent, environment);
  const auto installer = fmt::format("`roomhost install {}`", kind.name);
  if (!has_default_command(agent))
    return {Verdict::ok, "program", "agent.command is set, to " + in_quotes(agent.command.front())};
  if (!installed_program(folder, name))
    return {
        Verdict::ok, "program",
        fmt::format("rooms look for {} on PATH; {} {}", name, installer,
                    kind.has_fast_form ? "makes one that starts faster" : "gets the tested one")};
  const auto which = fmt::format("{}, {} {} made", (folder / name).native(),
                                 kind.has_fast_form ? "the fast form that" : "which", installer);
  if (install::Recipe{kind}.made(folder))
    return {Verdict::ok, "program", which};
  return {Verdict::warning, "program", which + " for another release of roomhost",
          fmt::format("run {} again", installer)};
}

bool leaves_key_to_resolver(const RoomSettings& settings) {
  const auto& agent = *settings.agent;
  return settings.resolver && !agent.provider && agent.base_url.empty() && !given_key(agent);
}

Finding check_model_access(const RoomSettings& settings, const Environment& environment) {
  const auto& agent = *settings.agent;
  if (agent.provider)
    return check_relay(agent, environment);
  if (leaves_key_to_resolver(settings))
    return {Verdict::ok, "key",
            "none is set, so the resolver must give a provider if the model needs one"};
  if (settings.sandbox && settings.sandbox->restricts_network() && settings.sandbox->allow.empty())
    return {Verdict::warning, "model", "the sandbox has no network, so the agent cannot reach it",
            "set agent.provider, whose relay is reached even so"};
  if (const auto url = parse_url(agent.base_url))
    return check_model_endpoint(*url);
  if (const auto key = kind_of(agent).check_key(agent); !key)
    return {Verdict::failed, "key", key.error().detail};
  if (agent.kind == AgentKindId::acp)
    return {Verdict::ok, "key", "no provider is set, so the agent must reach its model by itself"};
  if (const auto name = given_key(agent))
    return {Verdict::ok, "key",
            *name + " is set (the provider was not asked if it is good); the agent can read it, "
                    "which with agent.provider and a sandbox it could not"};
  return {Verdict::ok, "key", agent.model + " is not known to need one"};
}

} // namespace roomhost::doctor
