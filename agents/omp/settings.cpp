#include <roomhost/agents/omp/settings.hpp>

#include <roomhost/agents/omp/extension.hpp>
#include <roomhost/agents/omp/models.hpp>
#include <roomhost/agents/omp/providers.hpp>
#include <roomhost/messages/json/writer.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace roomhost::omp {
namespace {

// clang-format off
constexpr auto omp_tool_names = std::to_array<std::string_view>({
    "ask", "ast_edit", "ast_grep", "bash", "browser", "checkpoint", "computer", "context_notes",
    "debug", "edit", "eval", "find", "generate_image", "github", "glob", "goal", "grep", "hub",
    "init_experiment", "learn", "log_experiment", "lsp", "manage_skill", "memory_edit",
    "new_context", "propose", "read", "recall", "reflect", "reject", "report_issue", "resolve",
    "retain", "rewind", "run_experiment", "search", "security_scan", "task", "think", "todo", "tts",
    "update_notes", "wait", "web_search", "write", "yield"});

/// Where OMP finds servers, hooks, tools and commands. `agents-md` stays on: AGENTS.md is only text.
constexpr auto config_sources = std::to_array<std::string_view>({
    "agents", "claude", "claude-md", "claude-plugins", "cline", "codex", "cursor", "gemini",
    "github", "mcp-json", "native", "omp-plugins", "opencode", "skillshare", "ssh-json", "vscode",
    "windsurf"});
// clang-format on

/// OMP reads a workspace's settings before it learns which sources are off, so each one that could
/// run a program or reach another host is pinned, even to its default. Maps would be merged with
/// the workspace's; an empty list replaces them.
constexpr std::string_view pinned_settings = R"(
advisor: {enabled: false}
auth: {broker: {url: "", token: ""}}
autoResume: false
autolearn: {enabled: false}
bash: {direnv: "off", patterns: []}
browser: {enabled: false}
collab: {autoStart: "off"}
computer: {enabled: false}
contextPromotion: {enabled: false}
dev: {autoqa: false}
enabledModels: []
enabledProviders: []
extensions: []
images: {urls: {enabled: false}}
interruptMode: wait
marketplace: {autoUpdate: "off"}
mcp: {enableProjectConfig: false}
memories: {enabled: false}
memory: {backend: "off"}
modelRoles: []
plan: {defaultOnStartup: false}
power: {sleepPrevention: "off"}
prewalk: {enabled: false}
providers: {tinyModel: online, memoryModel: online, autoThinkingModel: online,
            unexpectedStopModel: online}
python: {interpreter: ""}
retry: {modelFallback: false}
searxng: {endpoint: ""}
shellPath: ""
speech: {enabled: false}
startup: {checkUpdate: false}
steeringMode: all
task: {enableLsp: false, agentModelOverrides: []}
workspace: {additionalDirectories: []}
)";

/// What `rpc-ui` would add for a person at a terminal. The model sees the same in both deliveries.
constexpr std::string_view no_terminal = "ask: {enabled: false}\ntui: {reactions: false}\n";

/// With a named provider OMP fetches its maker's list of models, and no setting stops it. Bun runs
/// this first. OMP then goes by the list that it came with, and by the provider's own. The
/// fast form reads no preload, and has this built in.
constexpr std::string_view catalog_blocker = R"(const real = fetch;
const blocked = (target) => String(target.url ?? target).startsWith("https://catalog.stencil.so/");
globalThis.fetch = Object.assign(
  async (target, options) =>
    blocked(target) ? new Response(null, { status: 403 }) : real(target, options),
  real,
);
)";

constexpr std::uint64_t smallest_usual_window = 65'536;

std::vector<std::string_view> disabled_providers(const AgentSpec& agent) {
  const auto kept = uses_endpoint(agent) ? "" : provider_of(agent.model);
  auto ids = providers_except(kept);
  std::remove_copy(config_sources.begin(), config_sources.end(), std::back_inserter(ids), kept);
  if (agent.delivery != Delivery::native)
    ids.emplace_back("agent-plugins");
  return ids;
}

JsonObject tool_settings(const AgentSpec& agent) {
  JsonObject tools;
  tools.add("xdev", discovers_tools(agent));
  // Tracing adds a parameter `i` to each tool, and would swallow a real one of that name.
  tools.add("intentTracing", false);
  tools.add("speculativeExecution", JsonObject{}.add("enabled", false));
  // The extension asks in its place.
  tools.add("approvalMode", "yolo");
  return tools.add("approval", JsonArray{});
}

JsonObject compaction_settings(const AgentSpec& agent) {
  JsonObject compaction;
  compaction.add("remoteEndpoint", "");
  // OMP's first choice draws the history as pictures, and an endpoint may take none.
  if (uses_endpoint(agent))
    compaction.add("methodOrder", JsonArray{}.add("soft").add("shake"));
  // OMP's own amounts would fill a small window, and leave nothing to compact.
  if (agent.context_window && *agent.context_window < smallest_usual_window) {
    const auto quarter = *agent.context_window / 4;
    compaction.add("keepRecentTokens", quarter);
    compaction.add("reserveTokens", std::max(quarter, agent.max_tokens.value_or(0)));
  }
  return compaction;
}

} // namespace

std::span<const std::string_view> own_tool_names() {
  return omp_tool_names;
}

bool has_builtin_tool(const AgentSpec& agent, std::string_view name) {
  const auto& chosen = agent.builtin_tools;
  return !chosen || std::find(chosen->begin(), chosen->end(), name) != chosen->end();
}

bool discovers_tools(const AgentSpec& agent) {
  return agent.delivery == Delivery::bridge && has_builtin_tool(agent, "read") &&
         has_builtin_tool(agent, "write");
}

void add_settings(Overlay& overlay, const AgentSpec& agent, const Layout& layout) {
  overlay.files.push_back(
      {layout.settings(),
       fmt::format("tools: {}\ncompaction: {}\ndisabledProviders: [{}]{}{}",
                   tool_settings(agent).take(), compaction_settings(agent).take(),
                   fmt::join(disabled_providers(agent), ", "), pinned_settings, no_terminal)});
  if (!uses_endpoint(agent)) {
    overlay.files.push_back({layout.launch() + "/bunfig.toml", "preload = [\"./preload.mjs\"]\n"});
    overlay.files.push_back({layout.launch() + "/preload.mjs", std::string{catalog_blocker}});
  }
  if (auto models = models_file(agent); !models.empty())
    overlay.files.push_back({layout.models(), std::move(models)});
  overlay.files.push_back({layout.extension(), extension_source(agent)});
  // OMP takes a text with no line break for the name of a file.
  if (!agent.instructions.empty())
    overlay.files.push_back({layout.instructions(), agent.instructions + '\n'});
}

} // namespace roomhost::omp
