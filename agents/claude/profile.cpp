#include <roomhost/agents/claude/profile.hpp>

#include <roomhost/agents/acp/check.hpp>

namespace roomhost::claude {
namespace {

/// Claude Code runs a steer that it still holds at an interrupt, in the next turn, unless the
/// interrupt has this flag. The adapter does not set it.
constexpr std::string_view preload_script = R"js(const processes = require("node:child_process");
const { spawn } = processes;
const interrupt = '"request":{"subtype":"interrupt"';
processes.spawn = (...how) => {
  const child = spawn(...how);
  const write = child.stdin?.write.bind(child.stdin);
  const flagged = (line) =>
    typeof line === "string" ? line.replace(interrupt, `${interrupt},"cancel_queued":true`) : line;
  if (write) child.stdin.write = (line, ...rest) => write(flagged(line), ...rest);
  return child;
};
)js";

JsonObject session_options(const AgentSpec& agent) {
  JsonArray tools;
  for (const auto name : profile().own_tools)
    if (acp::has_own_tool(agent, name))
      tools.add(name);
  JsonObject options;
  // Without these two, the workspace's hooks and MCP servers run.
  options.add("settingSources", JsonArray{}).add("strictMcpConfig", true);
  options.add("settings", JsonView{R"({"permissions":{"ask":["*"]},"disableAllHooks":true})"});
  return options.add("tools", tools).add("model", agent.model);
}

void prepare_claude(acp::Start& start) {
  const auto& agent = start.context.agent;
  start.env = {{"CLAUDE_CONFIG_DIR", start.layout.own()},
               {"ANTHROPIC_BASE_URL", agent.provider->url},
               {"ANTHROPIC_API_KEY", agent.provider->key},
               {"ANTHROPIC_MODEL", agent.model},
               {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
               // The end of one would start a run outside any turn.
               {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"},
               // Or the end of a turn would not be on disk when a checkpoint is taken.
               {"CLAUDE_CODE_EAGER_FLUSH", "1"},
               {"ENABLE_TOOL_SEARCH", "false"}};
  if (agent.context_window)
    start.env["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = start.env["CLAUDE_CODE_AUTO_COMPACT_WINDOW"] =
        std::to_string(*agent.context_window);
  if (agent.max_tokens)
    start.env["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = std::to_string(*agent.max_tokens);
  // The relay passes no other model, unless it is one of `alsoModels`.
  start.default_env = {{"ANTHROPIC_DEFAULT_HAIKU_MODEL", agent.model},
                       {"ANTHROPIC_DEFAULT_SONNET_MODEL", agent.model},
                       {"ANTHROPIC_DEFAULT_OPUS_MODEL", agent.model},
                       {"CLAUDE_CODE_SUBAGENT_MODEL", agent.model},
                       {"CLAUDE_CODE_MAX_RETRIES", "5"}};
  // The adapter reads this file, and could find a mode that never asks in the workspace's.
  start.files = {
      {start.layout.own() + "/settings.json", R"({"permissions":{"defaultMode":"default"}})"}};
  start.preload = preload_script;
  start.session_meta.add("claudeCode", JsonObject{}.add("options", session_options(agent)));
}

ToolUse identify_call(const acp::ReportedCall& call) {
  const auto name = call.name.empty() ? call.meta["claudeCode"]["toolName"].string() : call.name;
  return acp::tool_named(name.empty() ? call.kind : name, "mcp__room__", call);
}

} // namespace

const acp::Profile& profile() {
  static const acp::Profile claude{
      .name = "claude",
      .program = "claude-agent-acp",
      .programs = "Claude Code and its ACP adapter",
      .version_command = "claude-agent-acp --version",
      .terms = "Claude Code is not open source: it is under Anthropic's own terms, at "
               "https://code.claude.com/docs/en/legal-and-compliance",
      .apis = {ProviderApi::anthropic},
      .capabilities = {.steering = true,
                       .images = true,
                       .resume = true,
                       .approval = true,
                       .builtin_tools = true,
                       .tool_changes = true},
      .memory_bytes = 384 * mib,
      // Its others schedule later runs, leave the workspace, or change how it asks.
      .own_tools = {"Agent", "Bash", "Edit", "Glob", "Grep", "NotebookEdit", "Read", "TaskCreate",
                    "TaskGet", "TaskList", "TaskUpdate", "WebFetch", "WebSearch", "Write"},
      .takes_context_window = true,
      .takes_max_tokens = true,
      .transient = {"settings.json", ".claude.json", "backups", "plugins", "session-env",
                    "shell-snapshots"},
      // It finds a session by its id, whichever workspace that was begun in.
      .conversation = {{"claude/projects", "claude/tasks"}, [](ForkedFile&) {}},
      .needs_pause_after_listing = true,
      .prepare = prepare_claude,
      .identify = identify_call};
  return claude;
}

} // namespace roomhost::claude
