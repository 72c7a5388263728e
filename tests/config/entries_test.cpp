#include "config_fixture.hpp"

#include <random>

namespace roomhost::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE_METHOD(ConfigFixture, "An entry that is unclear or wrong is refused with its cause") {
  const std::string run = R"("command": "x", )";
  const std::string web = R"("url": "https://a.example", )";
  const std::vector<std::pair<std::string, std::string>> cases{
      {run + web, R"(s: has both "command" and "url")"},
      {"", R"(s: needs a "command" or a "url")"},
      {R"("settings": {})", "s: is a Zed extension"},
      {web + R"("serverUrl": "https://b.example")", R"("url" and "serverUrl" differ)"},
      {web + R"("type": "stdio")", R"(s.type: does not go with "url")"},
      {run + R"("type": "sse")", R"(s.type: does not go with "command")"},
      {web + R"("type": "ws")", "s.type: this transport is not supported"},
      {web + R"("type": "http", "transportType": "sse")", "differ"},
      {R"("httpUrl": "https://a.example", "type": "sse")", "means Streamable HTTP"},
      {R"("command": ["x"], "args": ["y"])", R"(array as "command", and "args" too)"},
      {run + R"("era": "2026")", R"(s.era: must be one of "auto", "legacy", "modern")"},
      {web + R"("type": "sse", "era": "modern")", R"(s.era: cannot be "modern" over HTTP+SSE)"},
      {run + R"("roots": ["/srv"])", "s.roots: must be true or false"},
      {R"("command": "")", "s.command: must name a program"},
      {R"("command": [])", "s.command: must name a program"},
      {run + R"("args": "-q")", "s.args: must be an array"},
      {run + R"("args": [null])", "s.args[0]: must not be null"},
      {run + R"("args": ["a\u0000workspace\u0000"])", "s.args[0]: must not hold a NUL"},
      {run + R"("enabled": true, "disabled": true)", "contradict each other"},
      {run + R"("disabled": "false")", "s.disabled: must be true or false"},
      {run + R"("env": {}, "environment": {})", R"(both "env" and "environment")"},
      {run + R"("env": {"K": "${input:key}"})", "s.env.K: nobody can be prompted for ${input:key}"},
      {run + R"("env": {"K=s3cret-t0ken": ""})", "s.env: the name of entry 1"},
      {run + R"("env": ["K=s3cret-t0ken"])", "s.env[0]: must be {"},
      {run + R"("env": {"K": ["s3cret-t0ken"]})", "s.env.K: must be a string"},
      {run + R"("envFile": "none.env")", "none.env: cannot be read: No such file"},
      {run + R"("sandboxEnabled": true)", "s.sandboxEnabled: VS Code's sandbox cannot be applied"},
      {run + R"("blockedTools": ["a"])", "s.blockedTools: looks like a tool filter"},
      {run + R"("includeTools": ["a*"])", "s.includeTools[0]: must be a tool's exact name"},
      {run + R"("includeTools": [], "enabled_tools": [])", "keep one"},
      {run + R"("excludeTools": "a")", "s.excludeTools: must be an array"},
      {run + R"("timeout": "60")", "s.timeout: must be a number"},
      {run + R"("callTimeoutMs": 3600001)", "must be a whole number from 1 to 3600000"},
      {run + R"("startTimeoutMs": 5, "startup_timeout_sec": 5)", "keep one"},
      {R"("comand": "x")", R"(s.comand: unknown key; did you mean "command"?)"},
      {run + R"("always_load": true)", R"(did you mean "alwaysLoad"?)"},
      {run + R"("requried": true)", R"(did you mean "required"?)"},
      {run + R"("timeoutMs": 5)", R"(did you mean "callTimeoutMs"?)"},
      {R"("url": "unix:///run/a.sock")", "s.url: must start with http:// or https://"},
      {R"("url": "https://a.example/?k=s3cret-t0ken x")", "s.url: is not a valid URL"},
      {R"("url": "https:///mcp")", "s.url: has no host"},
      {R"("url": "http://a.example:70000")", "s.url: needs a port"},
      {R"("url": "http://a.example:99999")", "s.url: needs a port"},
      {web + R"("headers": {"K: s3cret-t0ken": ""})", "is not a valid header name"},
      {web + R"("headers": {"K": "s3cret-t0ken\r\nX: y"})",
       "headers.K: must not hold a line break"},
      {web + R"("headers": {"K": "a", "k": "b"})", "header names ignore case"},
      {web + R"("headers": {"authorization": "a"}, "bearer_token_env_var": "TOKEN")", "twice"},
      {web + R"("bearer_token_env_var": "UNSET")", R"(the variable "UNSET" is not set)"},
      {web + R"("bearer_token_env_var": "s3cret-t0ken")", "the variable that it names is not set"},
      {web + R"("caFile": "${workspaceFolder}/ca.pem")", "${workspaceFolder} cannot be used here"},
  };
  for (const auto& [members, expected] : cases)
    CHECK_THAT(error(entry(members)), Contains("mcpServers.s") && Contains(expected));
}

TEST_CASE_METHOD(ConfigFixture, "What only another client acts on stays text and gets a warning") {
  const std::vector<std::pair<std::string, std::string>> values{
      {"$TOKEN", "$NAME is kept as text"},
      {"!cat s3cret-t0ken", "no command is run"},
      {"KEY", "the value is its own name"}};
  for (const auto& [value, expected] : values) {
    const auto members = R"("command": "x", "env": {"KEY": ")" + value + "\"}";
    CHECK(stdio(server(members)).env.at("KEY") == value);
    CHECK_THAT(warnings(entry(members)), Contains("mcpServers.s.env.KEY: ") && Contains(expected));
  }
  CHECK_THAT(
      warnings(entry(R"("url": "http://a", "headersHelper": "x", "auth": {"type": "x"}, "cwd": "x",
                               "colour": 1)")),
      Contains("s.headersHelper: is not used") && Contains("s.auth: is not used") &&
          Contains("s.cwd: is not used") && Contains("s.colour: unknown key"));
}

TEST_CASE_METHOD(ConfigFixture, "A command with a space is never split") {
  CHECK(stdio(server(R"("command": "notesd -q")")) == StdioServer{"notesd -q"});
  CHECK_THAT(warnings(entry(R"("command": "notesd -q")")), Contains(R"(arguments in "args")"));
  dir.write("my tools/notesd", "");
  CHECK(warnings(entry(R"("command": "./my tools/notesd")")).empty());
}

TEST_CASE_METHOD(ConfigFixture, "A bare timeout under 1000 is seconds and the unit is told") {
  CHECK(server(R"("command": "x", "timeout": 999)").call_timeout == 999s);
  CHECK(server(R"("command": "x", "timeout": 1000)").call_timeout == 1s);
  CHECK(server(R"("command": "x", "timeout": 0.5)").call_timeout == 500ms);
  CHECK(server(R"("command": "x", "timeout": 1e30)").call_timeout == 1h);
  CHECK(server(R"("command": "x", "timeout": 9, "callTimeoutMs": 7)").call_timeout == 7ms);
  CHECK_THAT(warnings(entry(R"("command": "x", "timeout": 60)")), Contains("taken as 60 seconds"));
  CHECK_THAT(warnings(entry(R"("command": "x", "timeout": 5000)")),
             Contains("taken as 5000 milliseconds"));
}

TEST_CASE_METHOD(ConfigFixture, "An empty allow list allows nothing", "[C10]") {
  CHECK(permitted(server(R"("command": "x", "includeTools": [])"), {"a"}).empty());
  CHECK(permitted(server(R"("command": "x", "tools": ["a"])"), {"a", "b"}) == Strings{"a"});
  CHECK_FALSE(server(R"("command": "x", "tools": ["*"])").tools.restricts());
  CHECK(load(R"({"mcp": {"allowed": []}, "mcpServers": {"s": {"command": "x"}}})")
            .settings.servers.empty());
}

TEST_CASE_METHOD(ConfigFixture, "A restriction that cannot be honoured is refused", "[C10]") {
  CHECK_THAT(error(R"({"mcp": {"gh": {"type": "local", "command": ["x"]}},
                       "tools": {"gh_delete_*": false, "gh_delete_draft": true}})"),
             Contains("tools.gh_delete_draft: allows some of what an earlier rule denies"));
  CHECK_THAT(error(R"({"mcpServers": {}, "deniedMcpServers": [{"serverUrl": "https://*"}]})"),
             Contains("deniedMcpServers[0]: cannot be honoured"));
}

TEST_CASE_METHOD(ConfigFixture, "OpenCode's globs permit what its own matching would", "[C10]") {
  std::mt19937 random{7};
  const auto some = [&](std::string_view letters, std::size_t most) {
    std::string text(1 + random() % most, ' ');
    for (auto& c : text)
      c = letters[random() % letters.size()];
    return text;
  };
  int honoured = 0;
  for (int round = 0; round < 300; ++round) {
    std::map<std::string, bool> rules;
    for (int i = 0; i < 3; ++i)
      rules[some("ab_**?", 5)] = random() % 3 == 0;
    std::string text = R"({"mcp": {"a": {"type": "local", "command": ["x"]}}, "tools": {)";
    for (const auto& [glob, allows] : rules)
      text += '"' + glob + (allows ? "\": true," : "\": false,");
    const auto config = load_config(dir.write(name, text + "}}"), environment);
    if (!config)
      continue;
    ++honoured;
    for (int i = 0; i < 20; ++i) {
      const auto tool = some("ab_", 4);
      bool expected = true;
      for (const auto& [glob, allows] : rules)
        expected = glob_matches(glob, "a_" + tool) ? allows : expected;
      CAPTURE(text, tool);
      REQUIRE(permitted(config->settings.servers.at(0), {tool}).empty() == !expected);
    }
  }
  CHECK(honoured > 200);
}

} // namespace
} // namespace roomhost::test
