#include "agents/omp/wire.hpp"

#include <roomhost/messages/environment.hpp>
#include <roomhost/messages/text.hpp>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

std::string planned_file(const AgentPlan& plan, std::string_view name) {
  for (const auto& file : plan.overlay.files)
    if (file.path.filename() == name)
      return file.content;
  return {};
}

std::string planned_command(const PlanInputs& inputs) {
  return join(inputs.plan()->process.argv, " ");
}

std::string plan_refusal(const PlanInputs& inputs) {
  const auto plan = inputs.plan();
  REQUIRE_FALSE(plan);
  return plan.error().message();
}

PlanInputs native_inputs(std::vector<ServerSpec> servers) {
  PlanInputs inputs{.servers = std::move(servers)};
  inputs.agent.delivery = Delivery::native;
  return inputs;
}

} // namespace

TEST_CASE("the agent's environment is built in layers from an allow-list", "[N4][C7]") {
  PlanInputs inputs;
  inputs.host_context.environment = {{"PATH", "/bin"}, {"LANG", "C"}, {"TZ", "UTC"}, {"KEY", "k"}};
  inputs.agent.env = {{"LANG", "agent"}, {"TZ", "agent"}, {"P_WORKSPACE_ID", "agent"}};
  inputs.agent.provider_env = {{"TZ", "provider"}, {"HOME", "/root"}, {"P_AGENT_ID", "provider"}};
  inputs.identity = {{"P_AGENT_ID", "a1"}, {"P_WORKSPACE_ID", std::nullopt}};
  auto env = inputs.plan()->process.env;
  CHECK(env["PATH"] == "/bin");
  CHECK(env["LANG"] == "agent");
  CHECK(env["TZ"] == "provider");
  CHECK(env["HOME"] == "/state/rooms/r/overlay/home");
  CHECK(env["P_AGENT_ID"] == "a1");
  CHECK_FALSE(env.contains("P_WORKSPACE_ID"));
  CHECK_FALSE(env.contains("KEY"));
}

TEST_CASE("no key and no instruction is on the agent's command line", "[P5]") {
  PlanInputs inputs;
  inputs.agent.api_key = "!secret-key";
  inputs.agent.instructions = "be brief";
  const auto plan = *inputs.plan();
  CHECK_THAT(planned_command(inputs), !Contains("secret-key") && !Contains("be brief"));
  for (const auto& file : plan.overlay.files)
    CHECK_THAT(file.content, !Contains("secret-key"));
  CHECK(plan.process.env.at("ROOMHOST_MODEL_API_KEY") == "!secret-key");
  CHECK(plan.secrets->mask("a !secret-key") == "a ***");
}

TEST_CASE("every file of a plan goes with its generation and the conversation stays", "[N2][L10]") {
  auto inputs = native_inputs({{"files", StdioServer{"server"}}});
  inputs.agent.instructions = "be brief";
  inputs.agent.approval = Approval::always;
  const auto overlay = inputs.plan()->overlay;
  const auto goes = [&](const std::string& path) {
    return std::any_of(overlay.transient.begin(), overlay.transient.end(),
                       [&](const auto& root) { return path.starts_with(root.native()); });
  };
  for (const auto& file : overlay.files)
    CHECK(goes(file.path));
  CHECK_FALSE(goes("/state/rooms/r/sessions"));
  CHECK_FALSE(goes("/state/rooms/r/agent/blobs"));
}

TEST_CASE("the agent's options become OMP's flags", "[omp]") {
  PlanInputs inputs;
  CHECK_THAT(planned_command(inputs), Contains("--continue") && !Contains("tools"));
  inputs.agent.resume = false;
  inputs.agent.command = {"bin/omp"};
  inputs.agent.args = {"--thinking", "low"};
  inputs.agent.builtin_tools = std::vector<std::string>{"read", "bash"};
  CHECK_THAT(planned_command(inputs), Catch::StartsWith("/work/bin/omp ") &&
                                          !Contains("--continue") &&
                                          Catch::EndsWith("--tools read,bash --thinking low"));
  inputs.agent.builtin_tools->clear();
  CHECK_THAT(planned_command(inputs), Contains("--no-tools"));
}

TEST_CASE("only the chosen provider stays enabled", "[N6]") {
  PlanInputs inputs{{.model = "OpenAI/gpt-5", .provider_env = {{"OPENAI_API_KEY", "key"}}}};
  CHECK_THAT(planned_file(*inputs.plan(), "settings.yml"),
             !Contains(" openai,") && Contains(" openai-codex,") && Contains(" ollama,"));
  inputs.agent.base_url = "https://models.example/v1";
  CHECK_THAT(planned_file(*inputs.plan(), "settings.yml"), Contains(" openai,"));
}

TEST_CASE("a model server stays where its variables say once the spec describes its model",
          "[omp]") {
  const auto [env, url] = GENERATE(table<Environment, std::string>({
      {Environment{}, "http://127.0.0.1:11434"},
      {Environment{{"OLLAMA_HOST", "gpu1"}}, "http://gpu1:11434"},
      {Environment{{"OLLAMA_HOST", ":99"}}, "http://127.0.0.1:99"},
      {Environment{{"OLLAMA_HOST", "https://gpu/"}}, "https://gpu"},
      {Environment{{"OLLAMA_HOST", "gpu"}, {"OLLAMA_BASE_URL", "http://b"}}, "http://b"},
  }));
  PlanInputs inputs{{.model = "ollama/qwen3:8b", .env = env}};
  CHECK(planned_file(*inputs.plan(), "models.yml").empty());
  inputs.agent.context_window = 8000;
  inputs.agent.images = false;
  const auto ollama =
      Json::trusted(planned_file(*inputs.plan(), "models.yml"))["providers"]["ollama"];
  CHECK(ollama["baseUrl"].string() == url);
  CHECK(ollama["modelOverrides"]["qwen3:8b"].text() ==
        R"({"contextWindow":8000,"maxTokens":2000,"input":["text"]})");
}

TEST_CASE("a relayed agent is given the relay's address, and its key only in a variable", "[S1]") {
  PlanInputs inputs{{.model = "m"}};
  inputs.agent.provider = {ProviderApi::gemini, "stand-in", "http://127.0.0.1:9"};
  const auto plan = inputs.plan();
  CHECK(plan->process.env.at("ROOMHOST_MODEL_API_KEY") == "stand-in");
  CHECK_THAT(planned_file(*plan, "models.yml"),
             Contains(R"("http://127.0.0.1:9/v1beta")") && !Contains("stand-in"));
  CHECK_THAT(planned_command(inputs), !Contains("stand-in"));
}

TEST_CASE("a Bun that npm left unfinished is named with how to mend it", "[omp]") {
  const auto error = PlanInputs{}.plan()->driver->explain_exit(
      false, "exited with status 1: Error: Bun's postinstall script was not run.");
  CHECK_THAT(error.detail, Contains("npm install -g --allow-scripts=bun bun"));
}

TEST_CASE("an agent that could never start is refused with what to do", "[omp]") {
  const auto [agent, advice] = GENERATE(table<AgentSpec, std::string>({
      {AgentSpec{}, "agent.model is missing"},
      {AgentSpec{.model = "sonnet"}, "provider/model"},
      {AgentSpec{.model = "m", .base_url = "localhost:11434"}, "http or https URL"},
      {AgentSpec{.model = "openai/m", .api_key = "key"}, "agent.providerEnv"},
      {AgentSpec{.model = "ollama/m", .context_window = 0}, "cannot be 0"},
      {AgentSpec{.model = "ollama/m", .context_window = 8, .max_tokens = 8}, "less than"},
      {AgentSpec{.command = {}, .model = "ollama/m"}, "agent.command"},
      {AgentSpec{.args = {"--api-key=hush"}, .model = "ollama/m"}, "--api-key: use agent.provider"},
      {AgentSpec{.model = "ollama/m", .builtin_tools = std::vector<std::string>{"read,bash"}},
       "agent.builtinTools"},
  }));
  const auto checked = kind_of(agent).check(agent);
  REQUIRE_FALSE(checked);
  CHECK_THAT(checked.error().message(), Catch::StartsWith("invalid_config") && Contains(advice));
}

TEST_CASE("a provider's key is required unless it can do without", "[omp]") {
  PlanInputs inputs{{.model = "anthropic/claude", .provider_env = {{"ANTHROPIC_API_KEY", ""}}}};
  CHECK_THAT(plan_refusal(inputs), Catch::StartsWith("agent_failed") &&
                                       Contains(R"("ANTHROPIC_API_KEY": "${ANTHROPIC_API_KEY}")"));
  inputs.agent.env["ANTHROPIC_OAUTH_TOKEN"] = "token";
  CHECK(inputs.plan());
  CHECK(PlanInputs{{.model = "ollama/qwen3:8b"}}.plan());
  CHECK(kind_of({}).key_names("huggingface/org/model") ==
        std::vector<std::string>{"HUGGINGFACE_HUB_TOKEN", "HF_TOKEN"});
  CHECK(kind_of({}).key_names("unheard-of/model").empty());
}

TEST_CASE("a native stdio server is launched by the guard from a file of literal values",
          "[N2][P3]") {
  const StdioServer server{"/bin/server", {"${PLUGIN_ROOT}"}, {{"TOKEN", "!date"}}};
  auto inputs = native_inputs({{"Files", server}});
  inputs.agent.provider_env = {{"MODEL_KEY", "key"}};
  inputs.servers[0].call_timeout = Millis{1234};
  const auto plan = *inputs.plan();
  CHECK(planned_file(plan, "files.process") ==
        encode_process(
            {{"/bin/server", "${PLUGIN_ROOT}"}, {{"PATH", "/bin"}, {"TOKEN", "!date"}}, "/work"}));
  CHECK(Json::trusted(planned_file(plan, "mcp.json"))["mcpServers"].text() ==
        R"({"files":{"type":"stdio","command":"roomhost-guard","args":["exec",)"
        R"("/state/rooms/r/overlay/plugin/files.process"],"env":{"PATH":"/opt/bin"}}})");
  CHECK(plan.process.env.at("OMP_MCP_TIMEOUT_MS") == "1234");
}

TEST_CASE("a server that OMP would skip or alter is refused in native delivery", "[N2][C10]") {
  const auto [server, cause] = GENERATE(table<ServerSpec, std::string>({
      {ServerSpec{"b", HttpServer{"http://crm.example/mcp?hush"}}, "plain http"},
      {ServerSpec{"b", HttpServer{"http://127.0.0.1.example/mcp"}}, "plain http"},
      {ServerSpec{"b", HttpServer{"https://u:hush@crm.example/"}}, "password"},
      {ServerSpec{"b", HttpServer{"https://mcp.exa.ai/mcp"}}, "Exa"},
      {ServerSpec{"b", HttpServer{.url = "https://crm.example/", .ca_file = "ca.pem"}}, "caFile"},
      {ServerSpec{"b", HttpServer{"https://crm.example/", {{"a", "1"}, {"A", "2"}}}}, "case"},
      {ServerSpec{"b", HttpServer{"https://crm.example/", {{"a", "hush€"}}}}, "ASCII"},
      {ServerSpec{"b", HttpServer{"http://localhost:1/a"}}, "same URL"},
      {ServerSpec{.name = "b", .link = StdioServer{"x"}, .tools = {.deny = {"rm"}}}, "filter"},
  }));
  CHECK_THAT(plan_refusal(native_inputs({{"a", HttpServer{"http://localhost:1/a"}}, server})),
             Catch::StartsWith(R"(invalid_config: server "b")") && Contains(cause) &&
                 !Contains("hush"));
}

TEST_CASE("native servers are told apart whatever their names", "[N3][A1]") {
  std::vector<ServerSpec> servers;
  for (const auto* name : {"git", "git-hub", "git_hub", "Git", "gitlab", "é", "server"})
    servers.push_back({name, StdioServer{"x"}});
  const auto inputs = native_inputs(servers);
  const auto config = Json::trusted(planned_file(*inputs.plan(), "mcp.json"));
  const auto entries = config["mcpServers"].members();
  REQUIRE(entries.size() == servers.size());

  const OmpWire wire{inputs};
  wire.begin();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto name = entries[i].key.string();
    for (const auto& other : entries)
      CHECK((&other == &entries[i] || !other.key.string().starts_with(name)));
    const auto tool = "mcp__room_" + name + "_hub_log";
    const auto state = R"({"dumpTools":[{"name":"read"},{"name":")" + tool + R"("}]})";
    const auto counts = only_step<step::Polled>(wire.reply(wire.driver->poll(), state)).tools;
    for (const auto& server : servers)
      CHECK(counts.at(server.name) == (&server == &servers[i] ? 1 : 0));
    const auto used = wire.read(R"({"type":"tool_execution_start","toolName":")" + tool + R"("})");
    CHECK(only_step<step::Doing>(used).activity.tool == "mcp__" + servers[i].name + "_hub_log");
  }
}
