#include "config_fixture.hpp"

#include <fmt/core.h>

namespace roomhost::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE_METHOD(ConfigFixture, "Each of roomhost's own keys reaches its setting") {
  const auto config = load(R"({
    "workspace": "work/../desk/", "workspaceRoot": "~/rooms",
    "mcpServers": {"crm": {"url": "https://crm.example", "caFile": "ca.pem", "required": false,
      "prefix": false, "alwaysLoad": true, "startTimeoutMs": 6e4, "callTimeoutMs": 30}},
    "platform": {"name": "band", "server": {"command": "bandd"}, "endpointPath": "/mcp",
      "callerParam": "who", "browserTool": "tab", "browserArgs": {"n": 1.50}},
    "agent": {"command": ["bin/omp", "--x"], "args": ["${workspaceRoot}"], "model": "m",
      "baseUrl": "http://localhost:1/v1", "apiKey": "${TOKEN}", "delivery": "native",
      "instructions": "Be brief.", "builtinTools": [], "approval": "writes",
      "contextWindow": 32000, "maxTokens": 4000, "images": false, "toolResults": "full",
      "env": {"A": "b"}, "providerEnv": {"KEY": "${TOKEN}"}},
    "identity": {"agentId": "a1", "workspaceId": "w1"},
    "toolPolicy": {"allow": ["crm/*"], "deny": ["*"]},
    "activity": {"toolNames": false},
    "sandbox": {"read": ["tools"], "write": ["${workspaceFolder}/../out"], "network": false}
  })");
  const auto& settings = config.settings;
  CHECK(config.workspace == path("desk"));
  CHECK(config.workspace_root == "/home/user/rooms");
  CHECK(settings.servers.at(0) ==
        ServerSpec{"crm", HttpServer{.url = "https://crm.example", .ca_file = path("ca.pem")},
                   false, false, true, 60s, 30ms});
  CHECK(settings.platform == PlatformSpec{"band", ServerSpec{"band", StdioServer{"bandd"}}, "/mcp",
                                          "who", "tab", R"({"n":1.50})"});
  CHECK(settings.agent == AgentSpec{.command = {path("bin/omp"), "--x"},
                                    .args = {workspace_text},
                                    .model = "m",
                                    .base_url = "http://localhost:1/v1",
                                    .api_key = token,
                                    .delivery = Delivery::native,
                                    .instructions = "Be brief.",
                                    .builtin_tools = Strings{},
                                    .approval = Approval::writes,
                                    .env = {{"A", "b"}},
                                    .provider_env = {{"KEY", token}},
                                    .context_window = 32000,
                                    .max_tokens = 4000,
                                    .images = false,
                                    .tool_results = ToolResults::full});
  CHECK(settings.identity == Identity{"a1", "w1"});
  CHECK(settings.tool_policy == ToolFilter{Strings{"crm/*"}, {"*"}});
  CHECK_FALSE(settings.tool_names_in_activity);
  CHECK(settings.sandbox == SandboxSpec{{path("tools")}, {workspace_text + "/../out"}, false});
}

TEST_CASE_METHOD(ConfigFixture, "A resolver is a command in the file's folder or a URL") {
  CHECK(load(R"({"resolver": {"command": ["./resolve", "./a"], "env": {"K": "${TOKEN}"}}})")
            .settings.resolver ==
        ResolverSpec{CommandResolver{
            {path("resolve"), "./a"}, {{"K", token}}, std::filesystem::canonical(dir.path())}});
  CHECK(load(R"({"resolver": {"url": "https://r.example", "headers": {"K": "v"}, "caFile": "ca"}})")
            .settings.resolver ==
        ResolverSpec{HttpResolver{"https://r.example", {{"K", "v"}}, path("ca")}});
}

TEST_CASE_METHOD(ConfigFixture, "Each limit takes its whole range and no more") {
  for (const auto& key : limit_keys()) {
    const auto with = [&](std::int64_t value) {
      return fmt::format(R"({{"limits": {{"{}": {}}}}})", key.name, value);
    };
    const auto most = static_cast<std::int64_t>(key.most);
    const auto least = static_cast<std::int64_t>(key.least);
    for (const auto value : {least, most})
      CHECK(over_limit(Errc::limit_exceeded, "", load(with(value)).settings.limits, key.member)
                .detail == fmt::format(" (limits.{} is {})", key.name, value));
    for (const auto value : {least - 1, most + 1})
      CHECK_THAT(error(with(value)), Contains(fmt::format("limits.{}: must be", key.name)));
  }
}

TEST_CASE_METHOD(ConfigFixture, "Each of the node's keys reaches its setting") {
  CHECK(load(R"({"node": {"allowedHosts": ["h"], "allowedOrigins": ["https://o"], "maxRooms": 1,
    "maxLiveGenerations": 2, "maxConnections": 3, "maxHeaderBytes": 4, "maxBodyBytes": 5,
    "requestTimeoutMs": 6, "idleConnectionMs": 7, "turnsKept": 8, "mcpSessionsPerRoom": 9,
    "mcpSessionIdleMs": 10}})")
            .node == NodeSettings{{"h"}, {"https://o"}, 1, 2, 3, 4, 5, 6ms, 7ms, 8, 9, 10ms});
}

TEST_CASE_METHOD(ConfigFixture, "The live agents are a number or auto") {
  const auto with = [](const std::string& value) {
    return R"({"node": {"maxLiveAgents": )" + value + "}}";
  };
  CHECK(load(with("3")).node == NodeSettings{.max_live_agents = 3});
  CHECK(load(with(R"("auto")")).node == NodeSettings{.live_agents_by_memory = true});
  for (const auto* value : {"0", "-1", "1.5"})
    CHECK_THAT(error(with(value)), Contains("node.maxLiveAgents: must be a whole number from 1"));
  for (const auto* value : {R"("3")", R"("Auto")", "true"})
    CHECK_THAT(error(with(value)), Contains(R"(node.maxLiveAgents: must be "auto", or a whole)"));
}

TEST_CASE_METHOD(ConfigFixture, "A config needs neither servers nor a model") {
  for (const auto* text : {"{}", R"({"mcpServers": {}})", R"({"$schema": "x", "//": 1, "//": 2})"})
    CHECK(load(text).settings == RoomSettings{});
  CHECK(load(R"({"agent": {}})").settings.agent == AgentSpec{});
}

TEST_CASE_METHOD(ConfigFixture, "Roomhost's keys can be added to another client's file") {
  const auto config = load(R"({"theme": "x", "servers": {}, "agent": {"model": "m"},
                               "sandbox": true, "node": {"maxRooms": 3}})");
  CHECK(config.settings.agent == AgentSpec{.model = "m"});
  CHECK(config.settings.sandbox == SandboxSpec{});
  CHECK(config.node.max_rooms == 3);
}

TEST_CASE_METHOD(ConfigFixture, "A wrong setting is refused with its path and its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("mcpservers": {})", R"(did you mean "mcpServers"?)"},
      {R"("theme": 1, "servers": {}, "toolPolcy": {})", R"(did you mean "toolPolicy"?)"},
      {R"("agents": {"model": "m"})", R"(did you mean "agent"?)"},
      {R"("theme": 1, "agent": {"modle": "m"})",
       R"(agent.modle: unknown key; did you mean "model"?)"},
      {R"("limits": {"callTimeout": 5})", R"(did you mean "callTimeoutMs"?)"},
      {R"("node": {"maxRoom": 5})", R"(did you mean "maxRooms"?)"},
      {R"("node": {"turnsKept": 0})", "node.turnsKept: must be a whole number from 1"},
      {R"("limits": {"tools": 1.5})", "limits.tools: must be a whole number"},
      {R"("sandbox": {"enabled": true})", "the keys here are read, write, network"},
      {R"("sandbox": "true")", "sandbox: must be true, false or an object"},
      {R"("agent": "omp")", "agent: must be an object"},
      {R"("agent": {"delivery": "direct"})", R"(must be one of "bridge", "native")"},
      {R"("agent": {"baseUrl": "localhost:1"})", "agent.baseUrl: must start with http"},
      {R"("toolPolicy": {"deny": ["delete_*"]})", "toolPolicy.deny[0]: must be server/tool"},
      {R"("resolver": {})", R"(resolver: needs a "command" or a "url")"},
      {R"("resolver": {"command": ["a"], "url": "http://b"})", "keep one"},
      {R"("resolver": {"command": ["${workspaceFolder}/r"]})", "cannot be used here"},
      {R"("platform": {})", R"(platform: needs a "name")"},
      {R"("mcpServers": {"s": "x"})", "mcpServers.s: must be an object"},
      {R"("mcpServers": {"": {"command": "x"}})", "name must not be blank"},
      {R"("mcpServers": {"a": {}}, "servers": {"b": {}})", R"(both "mcpServers" and "servers")"},
      {R"("mcpServers": [{"name": "a"}, {"name": "a"}])", R"(the name "a" is repeated)"},
      {R"("theme": 1, "agent": {"dock": "left"}, "mcp": {"allowed": []})",
       "looked for the root keys mcpServers, servers, mcp, context_servers, mcp_servers"},
  };
  for (const auto& [members, expected] : cases)
    CHECK_THAT(error("{" + members + "}"), Contains(expected));
}

TEST_CASE_METHOD(ConfigFixture,
                 "A path in a client's folder is the project's unless it is only there") {
  name = ".cursor/mcp.json";
  dir.write(".cursor/.env", "FROM=beside");
  const std::string members = R"("command": "./x", "cwd": ".", "envFile": ".env")";
  CHECK(stdio(server(members)) ==
        StdioServer{"./x", {}, {{"FROM", "beside"}}, std::filesystem::canonical(dir.path())});
  dir.write(".env", "FROM=project");
  CHECK(stdio(server(members)).env.at("FROM") == "project");
}

TEST_CASE_METHOD(ConfigFixture,
                 "The workspace of an envFile is the flag's or the file's or the default") {
  for (const std::string folder : {"flag", "file", "default"})
    dir.write(folder + "/.env", "FROM=" + folder);
  const auto from = [&](const std::string& root_key, const std::filesystem::path& flag) {
    const auto text = entry(R"("command": "x", "envFile": "${workspaceFolder}/.env")");
    const auto config =
        load_config(dir.write(name, "{" + root_key + text.substr(1)), {}, flag, dir / "default");
    REQUIRE(config);
    return stdio(config->settings.servers.at(0)).env.at("FROM");
  };
  CHECK(from(R"("workspace": "file",)", dir / "flag") == "flag");
  CHECK(from(R"("workspace": "file",)", {}) == "file");
  CHECK(from("", {}) == "default");
}

} // namespace
} // namespace roomhost::test
