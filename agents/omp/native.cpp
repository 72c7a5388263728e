#include <roomhost/agents/omp/native.hpp>

#include <roomhost/agents/launching.hpp>
#include <roomhost/messages/environment.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/url.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace roomhost::omp {
namespace {

// OMP compares the schemas' addresses, and does not fetch them.
constexpr std::string_view plugin_manifest =
    R"({"$schema":"https://agent-plugins.org/schemas/1.0.0/plugin.schema.json","name":"room"})";
constexpr std::string_view plugin_servers_schema =
    "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json";
constexpr std::string_view plugin_tool_prefix = "mcp__room_";

/// OMP cuts a tool's whole name at 64 bytes.
constexpr std::size_t stem_bytes = 16;

std::string stem_of(std::string_view server) {
  auto stem = to_lower(server);
  std::erase_if(stem, [](char c) { return !is_alphanumeric(c); });
  return stem.empty() ? "server" : stem.substr(0, stem_bytes);
}

/// Whether a name in `names`, besides the one entry for `name`, starts with it.
bool starts_another(const std::multiset<std::string>& names, const std::string& name) {
  const auto next = std::next(names.lower_bound(name));
  return next != names.end() && next->starts_with(name);
}

bool is_loopback_url(const boost::urls::url& url) {
  if (url.host_type() == boost::urls::host_type::ipv4)
    return url.host_ipv4_address().to_bytes()[0] == 127;
  return url.encoded_host() == "[::1]" || to_lower(url.host()) == "localhost";
}

/// Why OMP would skip or alter the server. Empty if it would not.
std::string_view objection_to(const HttpServer& server) {
  const auto url = parse_url(server.url);
  if (!url)
    return "its URL is not valid";
  if (url->has_userinfo() || url->has_fragment())
    return "OMP skips a URL with a user, a password or a fragment";
  if (url->scheme_id() != boost::urls::scheme::https && !is_loopback_url(*url))
    return "OMP skips a plain http URL that is not on loopback";
  if (to_lower(server.url).find("mcp.exa.ai") != std::string::npos)
    return "OMP replaces Exa's server with a search of its own";
  if (!server.ca_file.empty())
    return "OMP has no caFile for one server";
  std::set<std::string> seen;
  for (const auto& [name, value] : server.headers) {
    if (!seen.insert(to_lower(name)).second)
      return "OMP skips a server with two headers that differ only in case";
    if (std::any_of(value.begin(), value.end(),
                    [](unsigned char c) { return c > '~' || (c < ' ' && c != '\t'); }))
      return "OMP cannot send a header value that is not printable ASCII";
  }
  return {};
}

JsonObject http_entry(const HttpServer& server) {
  JsonObject entry;
  entry.add("type", server.transport == HttpTransport::sse ? "sse" : "streamable-http");
  return entry.add("url", server.url).add("headers", server.headers);
}

/// The guard turns into the server, with the folder and the environment from `file` and nothing of
/// OMP's. OMP skips an absolute command, so it finds the guard on a `PATH` of one folder.
JsonObject guard_entry(const std::filesystem::path& guard, const std::string& file) {
  JsonObject entry;
  entry.add("type", "stdio").add("command", guard.filename().native());
  entry.add("args", JsonArray{}.add("exec").add(file));
  return entry.add("env", JsonObject{}.add("PATH", guard.parent_path().native()));
}

} // namespace

NativeNames::NativeNames(const std::vector<ServerSpec>& servers) {
  std::multiset<std::string> stems;
  for (const auto& server : servers)
    stems.insert(stem_of(server.name));
  for (const auto& server : servers) {
    auto name = stem_of(server.name);
    // Longer than any stem, so it starts none; and of one length, so it starts no other like it.
    if (starts_another(stems, name))
      name.append(sha256_hex(server.name)).resize(stem_bytes + 8);
    by_server_.emplace(server.name, name);
    by_overlay_name_.emplace(std::move(name), server.name);
  }
}

NativeNames::Names::const_iterator NativeNames::owner(std::string_view tool) const {
  if (!tool.starts_with(plugin_tool_prefix))
    return by_overlay_name_.end();
  tool.remove_prefix(plugin_tool_prefix.size());
  return by_overlay_name_.find(tool.substr(0, tool.find('_')));
}

std::map<std::string, std::size_t> NativeNames::count(const std::vector<std::string>& tools) const {
  std::map<std::string, std::size_t> counts;
  for (const auto& [server, name] : by_server_)
    counts.emplace(server, 0);
  for (const auto& tool : tools)
    if (const auto found = owner(tool); found != by_overlay_name_.end())
      ++counts[found->second];
  return counts;
}

std::string NativeNames::familiar(std::string tool) const {
  if (const auto found = owner(tool); found != by_overlay_name_.end())
    tool.replace(0, plugin_tool_prefix.size() + found->first.size(), "mcp__" + found->second);
  return tool;
}

std::optional<std::pair<std::string, std::string>> NativeNames::split(std::string_view tool) const {
  const auto found = owner(tool);
  if (found == by_overlay_name_.end())
    return std::nullopt;
  tool.remove_prefix(std::min(tool.size(), plugin_tool_prefix.size() + found->first.size() + 1));
  return std::pair{found->second, std::string{tool}};
}

Result<void> add_plugin(Overlay& overlay, const AgentContext& context, const NativeNames& names,
                        const Layout& layout) {
  const auto& machine = context.host_context;
  JsonObject entries;
  std::set<std::string> http_entries;
  for (const auto& server : context.servers) {
    if (server.tools.restricts())
      return not_native(server, "OMP cannot filter a server's tools");
    if (std::holds_alternative<FunctionServer>(server.link))
      return not_native(server, "its tools are functions of this program");
    const auto& name = names.of(server.name);
    if (const auto* stdio = std::get_if<StdioServer>(&server.link)) {
      const auto file = fmt::format("{}/{}.process", layout.plugin(), name);
      overlay.files.push_back(
          {file, encode_process(server_process(*stdio, context.workspace, machine.environment))});
      entries.add(name, guard_entry(machine.guard, file));
      continue;
    }
    const auto& http = std::get<HttpServer>(server.link);
    if (const auto why = objection_to(http); !why.empty())
      return not_native(server, why);
    if (!http_entries.insert(http_entry(http).take()).second)
      return not_native(server, "OMP skips a second server with the same URL and headers");
    entries.add(name, http_entry(http));
  }
  overlay.files.push_back({layout.plugin() + "/plugin.json", std::string{plugin_manifest}});
  overlay.files.push_back(
      {layout.plugin() + "/mcp.json",
       JsonObject{}.add("$schema", plugin_servers_schema).add("mcpServers", entries).take()});
  return {};
}

} // namespace roomhost::omp
