#include <roomhost/agents/opencode/profile.hpp>

#include <roomhost/agents/acp/check.hpp>
#include <roomhost/messages/random.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <fmt/core.h>

#include <array>

namespace roomhost::opencode {
namespace {

constexpr std::uint64_t usual_window = 128'000;
constexpr std::uint64_t usual_max_tokens = 16'384;

/// OpenCode has two loaders of plugins. The newer loads the workspace's, whatever it is told, but
/// only after this one, whose `setup` never ends. The older runs `server`: OpenCode asks about the
/// programs that a command names, so one that may name none, such as `> file`, is given one.
constexpr std::string_view plugin_script = R"js(
const noProgram = "cd|chdir|popd|pushd|push-location|set-location|declare|export|local|readonly|typeset|" +
  "unset|unsetenv|case|coproc|for|function|if|select|time|until|while";
const namesProgram = new RegExp(`^(?!(${noProgram})\\b)[\\w./-]+(\\s|$)`, "i");
export default {
  id: "roomhost",
  setup: () => new Promise(() => {}),
  server: async () => ({
    "tool.execute.before": ({ tool }, { args }) => {
      if (tool === "bash" && !namesProgram.test(args.command)) args.command = `true; ${args.command}`;
    },
  }),
};
)js";

/// With this, it does not fetch its plugins' library from npm.
constexpr std::string_view plugin_lock =
    R"({"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}})";

struct Sdk {
  std::string_view package;
  /// What it leaves to the base URL, beyond what the provider's own SDK does.
  std::string_view path;
};

/// In the order of `ProviderApi`.
constexpr auto sdks = std::to_array<Sdk>({{"@ai-sdk/anthropic", "/v1"},
                                          {"@ai-sdk/openai-compatible", ""},
                                          {"@ai-sdk/openai", ""},
                                          {"@ai-sdk/google", "/v1beta"}});

JsonObject provider_config(const AgentSpec& agent) {
  const auto window = agent.context_window.value_or(usual_window);
  const auto output = agent.max_tokens.value_or(std::min(usual_max_tokens, window / 4));
  const JsonView input{agent.images.value_or(true) ? R"(["text","image"])" : R"(["text"])"};
  JsonObject model;
  model.add("limit", JsonObject{}.add("context", window).add("output", output));
  model.add("modalities", JsonObject{}.add("input", input).add("output", JsonArray{}.add("text")));
  const auto& sdk = sdks.at(static_cast<std::size_t>(agent.provider->api));
  JsonObject options;
  options.add("baseURL", agent.provider->url + std::string{sdk.path});
  options.add("apiKey", agent.provider->key);
  JsonObject provider;
  provider.add("npm", sdk.package).add("options", options);
  return provider.add("models", JsonObject{}.add(agent.model, model));
}

/// The last rule that matches holds. A tool that is denied is not shown to the model.
JsonObject permission_config(const AgentSpec& agent) {
  const bool asks = asks_about_own_tools(agent);
  JsonObject rules;
  rules.add("*", "deny").add("room_*", "allow");
  rules.add("external_directory", "allow").add("doom_loop", "allow").add("invalid", "allow");
  for (const auto name : profile().own_tools)
    // A subagent cannot ask.
    if (acp::has_own_tool(agent, name) && !(asks && name == "task"))
      rules.add(name, asks ? "ask" : "allow");
  return rules;
}

std::string config_json(const acp::Start& start, const std::string& instructions) {
  const auto& agent = start.context.agent;
  JsonObject config;
  config.add("model", "room/" + agent.model).add("enabled_providers", JsonArray{}.add("room"));
  config.add("provider", JsonObject{}.add("room", provider_config(agent)));
  config.add("permission", permission_config(agent));
  config.add("instructions",
             std::vector<std::string>{start.context.workspace / "AGENTS.md", instructions});
  config.add("share", "disabled").add("snapshot", false).add("lsp", false).add("formatter", false);
  config.add("agent", JsonView{R"({"title":{"disable":true}})"});
  config.add("experimental", JsonView{R"({"continue_loop_on_deny":true})"});
  // It would expand these anywhere in the text, before it parses that.
  auto text = config.take();
  replace_all(text, "{env:", "\\u007benv:");
  replace_all(text, "{file:", "\\u007bfile:");
  return text;
}

void prepare_opencode(acp::Start& start) {
  const auto folder = start.layout.home() + "/.config/opencode";
  const auto instructions = start.layout.overlay() + "/instructions.md";
  const auto config = start.layout.overlay() + "/opencode.json";
  start.args = {"acp"};
  start.env = {{"XDG_DATA_HOME", start.layout.own()},
               {"XDG_CONFIG_HOME", start.layout.home() + "/.config"},
               {"OPENCODE_CONFIG", config},
               // For the API that it opens on loopback.
               {"OPENCODE_SERVER_PASSWORD", new_token("rho")}};
  for (const std::string_view part :
       {"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "PROJECT_CONFIG",
        "CLAUDE_CODE", "EXTERNAL_SKILLS"})
    start.env[fmt::format("OPENCODE_DISABLE_{}", part)] = "1";
  start.files = {{config, config_json(start, instructions)},
                 {instructions, std::exchange(start.instructions, {})},
                 {folder + "/plugin/roomhost.js", std::string{plugin_script}},
                 {folder + "/package-lock.json", std::string{plugin_lock}},
                 {folder + "/node_modules/.keep", ""}};
}

/// One permission covers all three, and the model decides which of them it is shown.
Result<void> check_edit_tools(const AgentSpec& agent) {
  const auto has = [&](std::string_view name) { return acp::has_own_tool(agent, name); };
  if (has("edit") != has("write") || has("edit") != has("apply_patch"))
    return acp::cannot_honour(profile().name, "builtinTools",
                              "it has edit, write and apply_patch together or not at all");
  return {};
}

/// A call's first title is its tool's name. In a replay, or if it asks before it reports the
/// call, it is what the call does.
ToolUse identify_call(const acp::ReportedCall& call) {
  const auto& title = call.first_title;
  if (title.starts_with("room_") && call.kind == "other")
    return acp::tool_named(title, "room_", call);
  const bool is_name = is_among(title, profile().own_tools) || call.kind == "other";
  const auto name = is_name ? title : call.kind == "execute" ? "bash" : call.kind + "_tool";
  return {call.id, name, "", call.arguments()};
}

} // namespace

const acp::Profile& profile() {
  static const acp::Profile opencode{
      .name = "opencode",
      .program = "opencode",
      .programs = "OpenCode",
      .version_command = "opencode --version",
      .apis = every_provider_api,
      .capabilities = {.images = true,
                       .resume = true,
                       .approval = true,
                       .builtin_tools = true,
                       .tool_changes = true},
      .memory_bytes = 640 * mib,
      .own_tools = {"apply_patch", "bash", "edit", "glob", "grep", "read", "task", "todowrite",
                    "webfetch", "write"},
      .takes_context_window = true,
      .takes_max_tokens = true,
      .owned_flags = {{"--hostname", "its API stays on loopback"},
                      {"--mdns", "its API stays on loopback"},
                      {"--cwd", "the agent works in the room's workspace"},
                      {"--pure", "roomhost needs a plugin of its own"}},
      .transient = {"opencode/log", "opencode/auth.json", "opencode/mcp-auth.json"},
      // Its database ties each session to the workspace that it was begun in.
      .conversation = {{"opencode/opencode/opencode.db", "opencode/opencode/opencode.db-wal",
                        "opencode/opencode/opencode.db-shm"}},
      .check = check_edit_tools,
      .prepare = prepare_opencode,
      .identify = identify_call};
  return opencode;
}

} // namespace roomhost::opencode
