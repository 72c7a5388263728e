#include <roomhost/config/make_snapshot.hpp>

#include <roomhost/config/repository.hpp>
#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/names.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/url.hpp>
#include <roomhost/messages/workspace_binding.hpp>

#include <boost/url/url_view.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace roomhost {
namespace {

std::optional<boost::urls::url> url_of(const SnapshotServer& server) {
  const auto* http = std::get_if<HttpServer>(&server.spec.link);
  if (http == nullptr)
    return std::nullopt;
  return parse_url(http->url);
}

std::string platform_origin(const boost::urls::url_view& url) {
  const bool secure = url.scheme_id() == boost::urls::scheme::https;
  const unsigned port = !url.port().empty() ? url.port_number() : secure ? 443U : 80U;
  return fmt::format("{}://{}:{}", secure ? "https" : "http", to_lower(url.host()), port);
}

std::string_view without_trailing_slashes(std::string_view path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

/// Finds the platform's endpoints among the servers, which are still in the order given.
Result<void> recognise_platform(const PlatformSpec& platform,
                                std::vector<SnapshotServer>& servers) {
  SnapshotServer* chosen = nullptr;
  std::string origin;
  for (auto& server : servers) {
    const auto url = url_of(server);
    if (!url ||
        without_trailing_slashes(url->path()) != without_trailing_slashes(platform.endpoint_path))
      continue;
    if (chosen != nullptr && platform_origin(*url) != origin)
      return Error{Errc::identity_mismatch,
                   fmt::format("the platform is ambiguous: servers {} and {} both have "
                               "platform.endpointPath, on different origins",
                               in_quotes(chosen->spec.name), in_quotes(server.spec.name))};
    origin = platform_origin(*url);
    if (chosen == nullptr || server.spec.name == platform.name)
      chosen = &server;
  }
  for (auto& server : servers)
    if (const auto url = url_of(server); url && platform_origin(*url) == origin)
      server.internal = true;
  if (chosen != nullptr && !platform.server)
    chosen->canonical = true;
  return {};
}

bool carries_only(const boost::urls::url_view& url, std::string_view key, std::string_view value) {
  bool found = false;
  for (const auto& parameter : url.params()) {
    if (parameter.key == key && trim(parameter.value) != value)
      return false;
    found = found || parameter.key == key;
  }
  return found;
}

Result<void> check_caller(const PlatformSpec& platform, const Identity& identity,
                          const SnapshotServer& server) {
  const auto agent_id = trim(identity.agent_id);
  if (agent_id.empty() || trim(identity.workspace_id).empty())
    return Error{Errc::identity_mismatch,
                 fmt::format("the platform's server {} needs both identity.agentId and "
                             "identity.workspaceId",
                             in_quotes(server.spec.name))};
  if (const auto url = url_of(server); url && !carries_only(*url, platform.caller_param, agent_id))
    return Error{Errc::identity_mismatch,
                 fmt::format("the URL of server {} must carry the room's identity.agentId in its "
                             "query parameter {}",
                             in_quotes(server.spec.name), in_quotes(platform.caller_param))};
  return {};
}

Result<void> apply_platform(const RoomSettings& settings, std::string_view workspace,
                            std::vector<SnapshotServer>& servers) {
  const auto& platform = *settings.platform;
  if (platform.server) {
    for (const auto& server : servers)
      if (server.spec.name == platform.name)
        return Error{Errc::reserved_name, fmt::format("the server name {} is the platform's own",
                                                      in_quotes(platform.name))};
    servers.push_back({bound_to(workspace, *platform.server), true, true});
    servers.back().spec.name = platform.name;
  }
  if (!platform.endpoint_path.empty())
    if (auto recognised = recognise_platform(platform, servers); !recognised)
      return recognised;
  for (const auto& server : servers)
    if (server.internal && !platform.caller_param.empty())
      if (auto checked = check_caller(platform, settings.identity, server); !checked)
        return checked;
  return {};
}

} // namespace

Result<std::shared_ptr<const Snapshot>>
make_snapshot(const RoomSettings& settings, ResolvedServers external, std::string_view workspace) {
  const bool resolved = settings.resolver.has_value();
  if (auto checked = check_servers(settings, external.servers); !checked) {
    if (resolved && checked.error().code == Errc::invalid_config)
      return Error{Errc::resolver_failed, "in the resolver's answer, " + checked.error().detail};
    return checked.error();
  }
  if (resolved)
    if (auto checked = check_resolved_agent(settings, external.provider); !checked)
      return checked.error();
  if (external.repository)
    if (auto checked = config::check_repository(*external.repository); !checked)
      return Error{Errc::resolver_failed, "in the resolver's answer, " + checked.error().detail};
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->provider = std::move(external.provider);
  snapshot->expires_in = external.expires_in;
  auto& servers = snapshot->servers;
  for (auto& spec : external.servers) {
    const auto* http = std::get_if<HttpServer>(&spec.link);
    const bool renewable = resolved && http != nullptr && !http->headers.empty();
    servers.push_back({bound_to(workspace, std::move(spec)), false, false, renewable});
  }
  for (const auto& spec : settings.own_servers)
    servers.push_back({bound_to(workspace, spec)});
  if (settings.platform)
    if (auto applied = apply_platform(settings, workspace, servers); !applied)
      return applied.error();
  std::sort(servers.begin(), servers.end(), [](const auto& left, const auto& right) {
    return left.canonical != right.canonical ? left.canonical : left.spec.name < right.spec.name;
  });
  return {std::move(snapshot)};
}

std::map<std::string, std::optional<std::string>> identity_variables(const RoomSettings& settings) {
  std::map<std::string, std::optional<std::string>> variables;
  if (!settings.platform)
    return variables;
  const auto prefix = to_upper(safe_name(settings.platform->name, "platform"));
  if (const auto id = trim(settings.identity.agent_id); !id.empty())
    variables[prefix + "_AGENT_ID"] = id;
  auto& workspace_id = variables[prefix + "_WORKSPACE_ID"];
  if (const auto id = trim(settings.identity.workspace_id); !id.empty())
    workspace_id = id;
  return variables;
}

} // namespace roomhost
