#include <roomhost/agents/codex/profile.hpp>

#include <roomhost/agents/acp/check.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

namespace roomhost::codex {
namespace {

constexpr std::string_view key_variable = "ROOMHOST_MODEL_KEY";
constexpr Millis optional_server_time{5000};

/// A JSON string is a TOML string, but for one character that TOML wants escaped.
std::string toml_string(std::string_view text) {
  std::string quoted;
  append_json(quoted, text);
  replace_all(quoted, "\x7f", "\\u007f");
  return quoted;
}

/// What ACP cannot say about a server. The session's own entry is laid over it.
std::string server_table(std::string_view name, bool is_http, Millis start, Millis call) {
  return fmt::format("[mcp_servers.{}]\n{}\nstartup_timeout_sec = {}\ntool_timeout_sec = {}\n",
                     name, is_http ? R"(url = "http://session.invalid")" : R"(command = "false")",
                     std::chrono::duration<double>{start}.count(),
                     std::chrono::duration<double>{call}.count());
}

std::string server_tables(const acp::Start& start) {
  const auto& limits = start.context.limits;
  // The room has its own deadlines, for a call and for its approval.
  if (start.context.agent.delivery == Delivery::bridge)
    return server_table(acp::bridge_name, true, limits.start_timeout, limits.turn_timeout);
  std::string tables;
  for (const auto& [spec, name, entry] : start.native_servers) {
    const auto timeout = spec.start_timeout.value_or(limits.start_timeout);
    tables += server_table(name, entry["url"].present(),
                           spec.required ? timeout : std::min(timeout, optional_server_time),
                           spec.call_timeout.value_or(limits.call_timeout));
  }
  return tables;
}

/// Its own sandbox is off, as the room's is the one that confines it.
std::string config_toml(const acp::Start& start) {
  const auto& agent = start.context.agent;
  return fmt::format(
      R"(model = {}
model_provider = "room"
{}
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false, hooks = false, goals = false, shell_snapshot = false }}
projects.{}.trust_level = "untrusted"
[model_providers.room]
name = "room"
base_url = {}
env_key = "{}"
wire_api = "responses"
request_max_retries = 2
stream_max_retries = 2
{})",
      toml_string(agent.model),
      agent.context_window ? fmt::format("model_context_window = {}", *agent.context_window) : "",
      toml_string(start.context.workspace.native()), toml_string(agent.provider->url), key_variable,
      server_tables(start));
}

void prepare_codex(acp::Start& start) {
  start.env = {{"CODEX_HOME", start.layout.own()},
               {std::string{key_variable}, start.context.agent.provider->key},
               // Its index has absolute paths, which a moved state folder would get wrong.
               {"CODEX_SQLITE_HOME", start.layout.home()},
               {"NO_BROWSER", "1"},
               {"INITIAL_AGENT_MODE", "agent-full-access"},
               {"DISABLE_MCP_CONFIG_FILTERING", "true"}};
  start.files = {{start.layout.own() + "/config.toml", config_toml(start)}};
  // The adapter trusts the folder as it is spelt here, and so would run the workspace's MCP
  // servers. Codex looks it up by its plain spelling, which the config marks as untrusted.
  start.cwd += "/.";
  start.session_meta.add("mcpStartupAwaitTimeoutMs", start.context.limits.start_timeout.count());
}

Result<void> check_native_approval(const AgentSpec& agent) {
  if (agent.delivery == Delivery::native && may_ask(agent))
    return acp::cannot_honour(profile().name, "approval",
                              R"(it calls its own servers unasked. Set delivery to "bridge")");
  return {};
}

ToolUse identify_call(const acp::ReportedCall& call) {
  const auto& input = call.input;
  if (call.name != "exec_command" && input["server"].is_string() && input["tool"].is_string())
    return {call.id, input["tool"].string(), input["server"].string(),
            input["arguments"].is_object() ? input.share(input["arguments"]) : JsonObject{}.json()};
  const auto name = !call.name.empty()    ? call.name
                    : call.kind == "edit" ? "apply_patch"
                                          : call.kind;
  return {call.id, name, "", call.arguments()};
}

bool reports_failure(JsonView update) {
  return update["_meta"]["codex"]["threadStatus"]["type"].equals("systemError");
}

std::string failed_server(std::string_view call_id) {
  constexpr std::string_view prefix = "mcp_startup.";
  if (!call_id.starts_with(prefix))
    return {};
  call_id.remove_prefix(prefix.size());
  return std::string{call_id.substr(0, call_id.find('.'))};
}

} // namespace

const acp::Profile& profile() {
  static const acp::Profile codex{
      .name = "codex",
      .program = "codex-acp",
      .programs = "Codex and its ACP adapter",
      .version_command = "codex-acp --version",
      .apis = {ProviderApi::openai_responses},
      .capabilities = {.steering = true, .images = true, .resume = true, .native_delivery = true},
      .memory_bytes = 384 * mib,
      .takes_context_window = true,
      .transient = {"config.toml", ".env", "AGENTS.md", "auth.json", "hooks.json", "rules",
                    "skills", "shell_snapshots", "tmp"},
      // Its index, which names the parent's files, goes with the generation.
      .conversation = {{"codex/sessions"}, [](ForkedFile&) {}},
      .check = check_native_approval,
      .prepare = prepare_codex,
      .identify = identify_call,
      .reports_failure = reports_failure,
      .failed_server = failed_server};
  return codex;
}

} // namespace roomhost::codex
