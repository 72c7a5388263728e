#include <roomhost/agents/gemini/profile.hpp>

#include <roomhost/agents/acp/check.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

namespace roomhost::gemini {
namespace {

constexpr std::string_view shell_tool = "run_shell_command";

constexpr std::string_view settings_json = R"({
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 3,
              "sessionRetention": {"enabled": false}},
  "advanced": {"ignoreLocalEnv": true},
  "hooksConfig": {"enabled": false},
  "skills": {"enabled": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}
})";

/// A workspace that is not trusted loses the room's tools, and one that is has its `.gemini`
/// obeyed. So it is trusted, and this is loaded first, to send each look for that folder to
/// nowhere.
constexpr std::string_view preload_script = R"(const path = require("node:path");
const { join } = path;
const home = process.env.GEMINI_CLI_HOME;
path.join = (...parts) =>
  parts[1] === ".gemini" && parts[0] !== home ? join("/proc/none", ...parts.slice(1)) : join(...parts);
)";

std::string policy_rule(std::string_view tool, std::string_view decision, int priority) {
  return fmt::format("[[rule]]\ntoolName = \"{}\"\ndecision = \"{}\"\npriority = {}\n", tool,
                     decision, priority);
}

/// A tool that is denied is not shown to the model.
std::string policy_toml(const AgentSpec& agent) {
  const bool asks = asks_about_own_tools(agent);
  // A rule for one server matches nothing, and the room's is the only one.
  auto rules = policy_rule("*", "deny", 800) + policy_rule("*", "allow", 900) + "mcpName = \"*\"\n";
  for (const auto name : profile().own_tools)
    if (acp::has_own_tool(agent, name))
      rules += policy_rule(name, asks ? "ask_user" : "allow", 900);
  return rules;
}

void prepare_gemini(acp::Start& start) {
  const auto& agent = start.context.agent;
  const auto folder = start.layout.own() + "/.gemini";
  start.args = {"--acp", "--model=" + agent.model};
  start.env = {{"GEMINI_CLI_HOME", start.layout.own()},
               {"GOOGLE_GEMINI_BASE_URL", agent.provider->url},
               {"GEMINI_API_KEY", agent.provider->key},
               {"GEMINI_CLI_NO_RELAUNCH", "true"},
               {"GEMINI_CLI_TRUST_WORKSPACE", "true"}};
  start.preload = preload_script;
  start.files = {{folder + "/settings.json", std::string{settings_json}},
                 {folder + "/policies/room.toml", policy_toml(agent)},
                 {folder + "/GEMINI.md", std::exchange(start.instructions, {})}};
}

Result<void> check_shell_approval(const AgentSpec& agent) {
  if (acp::has_own_tool(agent, shell_tool) && needs_approval(agent, {}, shell_tool, false))
    return acp::cannot_honour(
        profile().name, "approval",
        R"(it never asks before a command that it knows only reads. Use "writes", or leave )"
        "run_shell_command out of builtinTools");
  return {};
}

/// Only a call's id has its tool's name.
ToolUse identify_call(const acp::ReportedCall& call) {
  auto name = call.id.substr(0, std::min(call.id.find("__"), call.id.find('-')));
  auto tool = acp::tool_named(std::move(name), "mcp_room_", call);
  // A replay has only the tool's own title.
  if (call.locations.missing())
    tool.arguments = JsonObject{}.json();
  // It gives the folder of a command, if that is not the workspace, in its explanation.
  for (const auto& part : call.content.elements())
    if (const auto text = part["content"]["text"].string();
        tool.name == shell_tool && !call.ended() && text.starts_with("[in "))
      tool.arguments = JsonObject{}.add("command", call.title).add("where", text).json();
  return tool;
}

/// It finds a workspace's chats by this marker beside them.
void relocate_project(ForkedFile& file) {
  if (file.path.ends_with("/.project_root") && file.head == file.from)
    file.head = file.to;
}

} // namespace

const acp::Profile& profile() {
  constexpr std::string_view by_approval = "use agent.approval and agent.builtinTools";
  static const acp::Profile gemini{
      .name = "gemini",
      .program = "gemini",
      .programs = "Gemini CLI",
      .version_command = "gemini --version",
      .apis = {ProviderApi::gemini},
      .capabilities = {.images = true,
                       .resume = true,
                       .approval = true,
                       .builtin_tools = true,
                       .tool_changes = true},
      .memory_bytes = 384 * mib,
      // Its subagents would neither ask nor report what they do.
      .own_tools = {"glob", "google_web_search", "grep_search", "list_background_processes",
                    "list_directory", "read_background_output", "read_file", "replace", shell_tool,
                    "web_fetch", "write_file", "write_todos"},
      .owned_flags = {{"--model", "use agent.model"},
                      {"-m", "use agent.model"},
                      {"--yolo", by_approval},
                      {"-y", by_approval},
                      {"--approval-mode", by_approval},
                      {"--allowed-tools", by_approval},
                      {"--policy", by_approval},
                      {"--admin-policy", by_approval}},
      .transient = {".env", ".gemini/.env", ".gemini/settings.json", ".gemini/GEMINI.md",
                    ".gemini/policies", ".gemini/extensions", ".gemini/agents", ".gemini/commands"},
      .conversation = {{"gemini/.gemini/tmp"}, relocate_project},
      .own_messages = {"<session_context>", "[Function Response: "},
      .check = check_shell_approval,
      .prepare = prepare_gemini,
      .identify = identify_call};
  return gemini;
}

} // namespace roomhost::gemini
