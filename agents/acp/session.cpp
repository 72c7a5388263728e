#include <roomhost/agents/acp/session.hpp>

#include <roomhost/messages/environment.hpp>
#include <roomhost/messages/names.hpp>
#include <roomhost/messages/version.hpp>

#include <fmt/core.h>

namespace roomhost::acp {
namespace {

constexpr std::size_t native_name_bytes = 24;

JsonArray named_values(const std::map<std::string, std::string>& values) {
  JsonArray pairs;
  for (const auto& [name, value] : values)
    pairs.add(JsonObject{}.add("name", name).add("value", value));
  return pairs;
}

Json http_entry(std::string_view name, const std::string& url, const Headers& headers) {
  JsonObject entry;
  entry.add("type", "http").add("name", name).add("url", url);
  return entry.add("headers", named_values(headers)).json();
}

Json stdio_entry(std::string_view name, const std::filesystem::path& command,
                 const std::vector<std::string>& args, const Environment& env) {
  JsonObject entry;
  entry.add("name", name).add("command", command.native()).add("args", args);
  return entry.add("env", named_values(env)).json();
}

} // namespace

Greeting::Greeting(JsonView result) {
  const auto can = result["agentCapabilities"];
  const auto sessions = can["sessionCapabilities"];
  // Only a load replays the conversation.
  if (can["loadSession"].is_true())
    reopens_with = "session/load";
  else if (sessions["resume"].is_object())
    reopens_with = "session/resume";
  takes_images = can["promptCapabilities"]["image"].is_true();
  takes_http = can["mcpCapabilities"]["http"].is_true();
  takes_instructions = sessions["systemPrompt"].is_object();
  takes_title = sessions["title"].is_object();
  steers = result["_meta"]["steering"]["supported"].is_true();
}

/// With no `fs` and no `terminal`, the agent uses its own tools. With no `notices`, it would put
/// its warnings into the answer.
JsonObject initialize_params() {
  JsonObject params;
  params.add("protocolVersion", 1);
  params.add("clientCapabilities", JsonView{R"({"session":{"notices":{}}})"});
  return params.add("clientInfo", JsonObject{}.add("name", "roomhost").add("version", version()));
}

JsonObject text_content(std::string_view text) {
  return JsonObject{}.add("type", "text").add("text", text);
}

JsonObject session_params(const SessionOptions& options, const Greeting& greeting,
                          const ToolAccess& tools) {
  JsonArray servers;
  for (const auto& server : options.native_servers)
    servers.add(server.entry);
  if (!options.native && greeting.takes_http)
    servers.add(http_entry(bridge_name, tools.url, {{"Authorization", "Bearer " + tools.token}}));
  else if (!options.native)
    servers.add(stdio_entry(bridge_name, options.guard, {"tools", tools.url},
                            {{"ROOMHOST_TOOLS_TOKEN", tools.token}}));
  JsonObject params;
  params.add("cwd", options.cwd).add("mcpServers", servers);
  if (greeting.takes_instructions && !options.instructions.empty())
    params.add("systemPrompt",
               JsonObject{}
                   .add("mode", "append")
                   .add("content", JsonArray{}.add(text_content(options.instructions))));
  return options.meta.members().empty() ? params : params.add("_meta", options.meta);
}

Result<std::vector<NativeServer>> native_servers(const AgentContext& context, const Layout& layout,
                                                 Overlay& overlay) {
  const auto& machine = context.host_context;
  NameTable names{native_name_bytes};
  std::vector<NativeServer> servers;
  for (const auto& spec : context.servers) {
    const auto name = names.assign(spec.name, {}, safe_name(spec.name, "server"));
    if (!name)
      return name.error();
    if (const auto* stdio = std::get_if<StdioServer>(&spec.link)) {
      // The guard turns into the server, with a folder and an environment that ACP cannot state.
      const auto file = fmt::format("{}/{}.process", layout.overlay(), *name);
      overlay.files.push_back(
          {file, encode_process(server_process(*stdio, context.workspace, machine.environment))});
      servers.push_back({spec, *name, stdio_entry(*name, machine.guard, {"exec", file}, {})});
      continue;
    }
    const auto* http = std::get_if<HttpServer>(&spec.link);
    if (http == nullptr || http->transport == HttpTransport::sse)
      return not_native(spec, "the agent takes only stdio and Streamable HTTP");
    if (!http->ca_file.empty())
      return not_native(spec, "the agent has no caFile for one server");
    servers.push_back({spec, *name, http_entry(*name, http->url, http->headers)});
  }
  return servers;
}

} // namespace roomhost::acp
