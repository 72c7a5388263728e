#include <roomhost/config/spec_check.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/config/provider.hpp>
#include <roomhost/config/repository.hpp>
#include <roomhost/messages/allow_list.hpp>
#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace roomhost {
namespace {

Error unenforceable(std::string_view what) {
  return {Errc::invalid_config,
          fmt::format("{} cannot be enforced in native delivery, where the agent connects by "
                      "itself: remove it, or set agent.delivery to \"bridge\"",
                      what)};
}

Result<void> check_functions(const FunctionServer& functions, std::string_view server) {
  const auto refuse = [&](const std::string& why) {
    return Error{Errc::invalid_config, fmt::format("server {} {}", in_quotes(server), why)};
  };
  if (!functions)
    return refuse("is a null pointer");
  std::set<std::string_view> names;
  for (const auto& tool : functions->tools) {
    if (tool.name.empty())
      return refuse("has a tool with no name");
    if (!names.insert(tool.name).second)
      return refuse("has two tools named " + in_quotes(tool.name));
    if (!tool.run)
      return refuse("has no function for its tool " + in_quotes(tool.name));
    if (const auto schema = Json::parse(tool.input_schema); !schema || !schema->is_object())
      return refuse("has no JSON object as the schema of its tool " + in_quotes(tool.name));
  }
  return {};
}

Result<void> check_allow_list(const std::vector<std::string>& entries) {
  for (const auto& entry : entries)
    if (const auto valid = check_allow_entry(entry); !valid)
      return Error{Errc::invalid_config,
                   fmt::format("the allow-list's {}: {}", in_quotes(entry), valid.error().detail)};
  return {};
}

Result<void> check_own_network(const RoomSettings& settings, const NetworkSpec& network,
                               std::string_view server) {
  const auto what = "the network of server " + in_quotes(server);
  if (!settings.sandbox && network != NetworkSpec{})
    return Error{Errc::invalid_config,
                 what + R"( cannot be enforced without a sandbox: set "sandbox": true)"};
  if (settings.sandbox && delivers_natively(settings))
    return unenforceable(what);
  return check_allow_list(network.allow);
}

Result<void> check_link(const RoomSettings& settings, const ServerSpec& server,
                        std::string_view name) {
  if (const auto* stdio = std::get_if<StdioServer>(&server.link); stdio && stdio->network)
    return check_own_network(settings, *stdio->network, name);
  const auto* functions = std::get_if<FunctionServer>(&server.link);
  if (functions == nullptr)
    return {};
  if (delivers_natively(settings))
    return Error{
        Errc::invalid_config,
        fmt::format("the tools of server {} are functions of this program, which an agent "
                    "that connects by itself cannot reach: set agent.delivery to \"bridge\"",
                    in_quotes(name))};
  return check_functions(*functions, name);
}

Result<void> check_platform(const RoomSettings& settings) {
  const auto& platform = *settings.platform;
  if (trim(platform.name).empty())
    return Error{Errc::invalid_config, "platform.name is missing"};
  if (!platform.browser_tool.empty())
    if (const auto args = Json::parse(platform.browser_args); !args || !args->is_object())
      return Error{Errc::invalid_config, "platform.browserArgs must be a JSON object"};
  if (platform.server && platform.server->tools.restricts() && delivers_natively(settings))
    return unenforceable("the tool filter of platform.server");
  return platform.server ? check_link(settings, *platform.server, platform.name) : Result<void>{};
}

Result<void> check_provider(const AgentSpec& agent) {
  const auto& provider = *agent.provider;
  const auto refuse = [](std::string why) { return Error{Errc::invalid_config, std::move(why)}; };
  if (!agent.base_url.empty() || !agent.api_key.empty() || !agent.provider_env.empty())
    return refuse("agent.provider does not go with baseUrl, apiKey or providerEnv");
  if (const auto& kind = kind_of(agent); std::ranges::count(kind.apis, provider.api) == 0)
    return refuse(fmt::format(
        R"(an agent of kind "{}" speaks only "{}", and agent.provider.api is "{}")", kind.name,
        config::api_name(kind.apis.front()), config::api_name(provider.api)));
  if (printable(provider.key) != provider.key)
    return refuse("agent.provider.key must not hold a line break or another control character");
  if (provider.url.empty() && provider.key.empty() && provider.headers.empty())
    return refuse(R"(agent.provider needs a "key", unless its "url" takes none)");
  if (provider.url.empty() && config::provider_of_model(agent.model) != nullptr)
    return refuse(fmt::format("agent.model {} is not a model of agent.provider, whose api is {}",
                              in_quotes(agent.model), config::api_name(provider.api)));
  return {};
}

Result<void> check_agent_settings(const AgentSpec& agent, const Budget& budget) {
  if (auto checked = agent.provider ? check_provider(agent) : Result<void>{}; !checked)
    return checked;
  if (auto checked = kind_of(agent).check(agent); !checked)
    return checked;
  return check_budget(budget, agent);
}

} // namespace

Result<void> check_budget(const Budget& budget, const AgentSpec& agent) {
  const auto refuse = [](const std::string& why) {
    return Error{Errc::invalid_config, "the budget cannot be enforced without " + why};
  };
  if (budget != Budget{} && !agent.provider)
    return refuse("agent.provider, since only the relay can count and stop requests");
  if (!budget.turn_cost && !budget.room_cost)
    return {};
  const auto& others = agent.provider->also_models;
  if (!agent.provider->prices && !others.contains(agent.model))
    return refuse("agent.provider.prices");
  for (const auto& [model, prices] : others)
    if (!prices)
      return refuse(fmt::format("prices for {} in agent.provider.alsoModels", in_quotes(model)));
  return {};
}

AgentSpec with_provider(AgentSpec agent, const std::optional<ProviderSpec>& resolved) {
  if (!resolved)
    return agent;
  agent.provider = resolved;
  agent.base_url = agent.api_key = "";
  agent.provider_env.clear();
  config::drop_provider_name(agent);
  return agent;
}

Result<void> check_resolved_agent(const RoomSettings& settings,
                                  const std::optional<ProviderSpec>& resolved) {
  if (!settings.agent)
    return {};
  return check_agent_settings(with_provider(*settings.agent, resolved), settings.budget);
}

bool delivers_natively(const RoomSettings& settings) {
  return settings.agent && settings.agent->delivery == Delivery::native;
}

Result<void> check_servers(const RoomSettings& settings, const std::vector<ServerSpec>& servers) {
  const auto count = servers.size() + settings.own_servers.size() +
                     (settings.platform && settings.platform->server ? 1 : 0);
  if (count > settings.limits.servers)
    return over_limit(Errc::limit_exceeded, fmt::format("{} servers are too many", count),
                      settings.limits, &Limits::servers);
  std::set<std::string_view> names;
  for (const auto* list : {&settings.own_servers, &servers}) {
    for (const auto& server : *list) {
      if (!names.insert(server.name).second)
        return Error{Errc::invalid_config,
                     fmt::format("two servers are named {}", in_quotes(server.name))};
      if (server.tools.restricts() && delivers_natively(settings))
        return unenforceable("the tool filter of server " + in_quotes(server.name));
      if (auto checked = check_link(settings, server, server.name); !checked)
        return checked;
    }
  }
  return {};
}

Result<void> check_settings(const RoomSettings& settings) {
  if (settings.tool_policy.restricts() && delivers_natively(settings))
    return unenforceable("toolPolicy");
  if (settings.platform)
    if (auto checked = check_platform(settings); !checked)
      return checked;
  const auto servers =
      settings.resolver ? check_servers(settings, {}) : check_servers(settings, settings.servers);
  if (!servers)
    return Error{Errc::invalid_config, servers.error().detail};
  if (settings.resolver)
    if (const auto* callback = std::get_if<CallbackResolver>(&*settings.resolver))
      if (!*callback || !**callback)
        return Error{Errc::invalid_config, "the resolver is an empty function"};
  if (settings.sandbox)
    if (auto checked = check_allow_list(settings.sandbox->allow); !checked)
      return checked;
  if (settings.repository)
    if (auto checked = config::check_repository(*settings.repository); !checked)
      return checked;
  if (!settings.resolver)
    return check_resolved_agent(settings, std::nullopt);
  // What a resolver's provider could put right is checked at the start.
  const auto& apis = kind_of(settings.agent.value_or(AgentSpec{})).apis;
  const ProviderSpec any{
      .api = apis.front(), .url = "https://provider.invalid", .prices = Prices{}};
  const bool direct = settings.agent && !settings.agent->base_url.empty();
  return direct ? kind_of(*settings.agent).check(*settings.agent)
                : check_resolved_agent(settings, any);
}

Result<void> check_id_and_workspace(const RoomId& room, std::string_view workspace) {
  if (!room.valid())
    return Error{Errc::invalid_config, "a room id must match [A-Za-z0-9][A-Za-z0-9_.-]{0,127}"};
  if (!workspace.starts_with('/') || workspace.find('\0') != std::string::npos)
    return Error{Errc::invalid_config, "the workspace must be an absolute path"};
  return {};
}

Result<void> check_spec(const RoomId& room, const RoomSpec& spec) {
  if (auto checked = check_id_and_workspace(room, spec.workspace); !checked)
    return checked;
  if (!spec.settings)
    return Error{Errc::invalid_config, "the room has no settings"};
  return check_settings(*spec.settings);
}

} // namespace roomhost
