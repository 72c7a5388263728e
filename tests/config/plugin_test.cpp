#include "config_fixture.hpp"

#include <roomhost/config/file/config_copy.hpp>

namespace roomhost::test {
namespace {

const std::string plugin_file = R"({
  "db": {"command": "${CLAUDE_PLUGIN_ROOT}/bin/db", "env": {"KEY": "${TOKEN}"}},
  "issues": {"type": "http", "url": "https://issues.example/mcp"}
})";

} // namespace

TEST_CASE_METHOD(ConfigFixture, "a plugin's file loads, with paths from its own folder") {
  name = ".mcp.json";
  const auto servers = load(plugin_file).settings.servers;
  REQUIRE(names(servers) == Strings{"db", "issues"});
  CHECK(stdio(servers[0]) == StdioServer{path("bin/db"), {}, {{"KEY", token}}});
  CHECK(http(servers[1]).transport == HttpTransport::streamable);

  environment["CLAUDE_PLUGIN_ROOT"] = "/elsewhere";
  CHECK(stdio(load(plugin_file).settings.servers.at(0)).command == "/elsewhere/bin/db");
}

TEST_CASE_METHOD(ConfigFixture, "a copy of a plugin's file still finds the plugin") {
  const TempDir project;
  const auto copy = config::copy_config(dir.write(".mcp.json", plugin_file), project.path(),
                                        config::IfServerless::copy_nothing);
  REQUIRE(copy);
  const auto loaded = load_config(project.write(name, copy->members.text()), environment, {});
  REQUIRE(loaded);
  CHECK(stdio(loaded->settings.servers.at(0)).command == path("bin/db"));
}

TEST_CASE_METHOD(ConfigFixture, "a server at the root may be called as a root key is") {
  for (const std::string key : {"workspace", "notes", "node", "mcp", "tools", "sandbox"}) {
    const auto config = load(R"({")" + key + R"(": {"command": "x", "env": {"A": "b"}}})");
    CHECK(names(config.settings.servers) == Strings{key});
  }
}

TEST_CASE_METHOD(ConfigFixture, "roomhost's own keys may stand beside servers at the root") {
  const auto config = load(R"({"$schema": "x", "agent": {"command": "omp", "model": "a/b"},
                               "s": {"command": "x"}, "off": {"command": "y", "disabled": true}})");
  CHECK(names(config.settings.servers) == Strings{"s"});
  CHECK(config.settings.agent.has_value());
}

TEST_CASE_METHOD(ConfigFixture, "a repository at the root is a server only if it could be one") {
  const auto with = [&](const std::string& members) {
    return load(R"({"checkpoints": true, "repository": {)" + members + "}}").settings;
  };
  for (const auto* members : {R"("url": "https://h/r.git")", R"("url": "/srv/r")",
                              R"("url": "https://h/r", "ref": "main")"}) {
    CHECK(with(members).repository);
    CHECK(with(members).servers.empty());
  }
  CHECK(names(with(R"("url": "https://h/mcp")").servers) == Strings{"repository"});
}

TEST_CASE_METHOD(ConfigFixture, "other things at the root are not taken for servers") {
  CHECK(load(R"({"mcpServers": {}, "s": {"command": "x"}})").settings.servers.empty());
  CHECK(load(R"({"limits": {}, "theme": "dark", "proxy": {"url": "http://a.example"}})")
            .settings.servers.empty());
  CHECK_THAT(error(R"({"statusLine": {"type": "command", "command": "x"}})"),
             Contains("no MCP servers found"));
  CHECK_THAT(error(R"({"a": {"command": "x"}, "b": {"comand": "x"}})"), Contains("b.comand"));
}

} // namespace roomhost::test
