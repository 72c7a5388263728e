#include "config_fixture.hpp"

namespace roomhost::test {
namespace {

using namespace std::chrono_literals;

struct ClientFixture : ConfigFixture {
  std::string warned;

  std::vector<ServerSpec> client(const std::string& file, const std::string& saved_as = {}) {
    name = saved_as.empty() ? file : saved_as;
    const auto config = load(read_file(source_path("tests/config/clients/" + file)));
    // Nothing else in a client's file may be taken for a setting of roomhost's.
    CHECK(config.settings == RoomSettings{.servers = config.settings.servers});
    CHECK(config.node == NodeSettings{});
    warned = join(config.warnings, "\n");
    return config.settings.servers;
  }
};

TEST_CASE_METHOD(ClientFixture, "Claude Desktop's file loads") {
  const auto servers = client("claude_desktop_config.json");
  REQUIRE(names(servers) == Strings{"filesystem", "search"});
  CHECK(stdio(servers[0]) ==
        StdioServer{"npx", {"-y", "@modelcontextprotocol/server-filesystem", "/srv/My Documents"}});
  CHECK(stdio(servers[1]).env == Environment{{"SEARCH_KEY", "written-in-place"}});
  CHECK(warned.empty());
}

TEST_CASE_METHOD(ClientFixture, "Claude Code's file loads with its denied tools", "[C10]") {
  const auto servers = client("claude_code.json");
  REQUIRE(names(servers) == Strings{"crm", "wiki", "notes", "billing"});
  CHECK(http(servers[0]) == HttpServer{"https://crm.example/mcp",
                                       {{"Authorization", "Bearer " + token}},
                                       HttpTransport::streamable});
  CHECK(permitted(servers[0], {"find", "delete_contact", "delete.contact", "delete_contacts"}) ==
        Strings{"find", "delete_contacts"});
  CHECK(http(servers[1]).transport == HttpTransport::sse);
  CHECK(permitted(servers[1], {"find"}).empty());
  CHECK_FALSE(servers[2].tools.restricts());
  CHECK_THAT(warned, Contains("sandbox: another client's sandbox is not applied"));
}

TEST_CASE_METHOD(ClientFixture, "Claude Code's entry for the workspace overrides the user's") {
  workspace = "/srv/shop/";
  const auto servers = client("claude_code.json");
  REQUIRE(names(servers) == Strings{"crm", "wiki", "notes"});
  CHECK(stdio(servers[2]).args == Strings{"--shop"});
}

TEST_CASE_METHOD(ClientFixture, "Cursor's file loads and its variables are known as secrets",
                 "[P5]") {
  const auto servers = client("cursor.json", ".cursor/mcp.json");
  REQUIRE(names(servers) == Strings{"notes", "crm"});
  CHECK(stdio(servers[0]) ==
        StdioServer{"python",
                    {workspace_text + "/tools/notes.py", "--cache", "/home/user/.cache"},
                    {{"KEY", token}}});
  CHECK(servers[0].secrets == Strings{token});
  CHECK(http(servers[1]) == HttpServer{"https://crm.example/mcp?key=" + token});
  CHECK(servers[1].secrets == Strings{token});
  CHECK(warned.empty());
}

TEST_CASE_METHOD(ClientFixture, "VS Code's file loads with paths from the project's folder") {
  dir.write(".env", "KEY=from-file\nMODE=lax\nDEBUG=1\n");
  const auto servers = client("vscode.json", ".vscode/mcp.json");
  REQUIRE(names(servers) == Strings{"notes", "docs"});
  CHECK(stdio(servers[0]) ==
        StdioServer{"notesd",
                    {"--port", "8123"},
                    {{"KEY", "from-file"}, {"MODE", "strict"}, {"RETRIES", "3"}},
                    path("tools")});
  CHECK(warned.empty());
}

TEST_CASE_METHOD(ClientFixture, "Windsurf's file loads", "[C10]") {
  const auto servers = client("windsurf.json");
  REQUIRE(names(servers) == Strings{"crm"});
  CHECK(http(servers[0]) == HttpServer{"https://crm.example/mcp", {{"X-Key", token}}});
  CHECK(permitted(servers[0], {"find", "delete_contact"}) == Strings{"find"});
}

TEST_CASE_METHOD(ClientFixture, "Cline's file loads with its timeouts in seconds") {
  const auto servers = client("cline_mcp_settings.json",
                              GENERATE("cline_mcp_settings.json", "cline_mcp_settings.JSON"));
  REQUIRE(names(servers) == Strings{"notes", "crm"});
  CHECK(servers[0].call_timeout == 60s);
  CHECK_FALSE(servers[0].tools.restricts());
  CHECK(servers[1].call_timeout == 30min);
  CHECK(http(servers[1]).transport == HttpTransport::streamable);
}

TEST_CASE_METHOD(ClientFixture, "Gemini CLI's file loads with its lists", "[C10]") {
  const auto servers = client("gemini.json", ".gemini/settings.json");
  REQUIRE(names(servers) == Strings{"notes", "crm"});
  CHECK(stdio(servers[0]).env == Environment{{"KEY", token}});
  CHECK(servers[0].call_timeout == 30s);
  CHECK(permitted(servers[0], {"read", "search", "erase", "write"}) == Strings{"read", "search"});
  CHECK(http(servers[1]).transport == HttpTransport::streamable);
  CHECK(permitted(servers[1], {"find", "export"}) == Strings{"find"});
}

TEST_CASE_METHOD(ClientFixture, "OpenCode's file loads with its globs", "[C10]") {
  dir.write("crm-token", "from-file\n");
  const auto servers = client("opencode.jsonc");
  REQUIRE(names(servers) == Strings{"notes", "my crm"});
  CHECK(stdio(servers[0]) == StdioServer{"notesd", {"-q"}, {{"KEY", token}}});
  CHECK(servers[0].start_timeout == 8s);
  CHECK_FALSE(servers[0].call_timeout);
  CHECK(permitted(servers[0], {"read_note", "search", "erase"}) == Strings{"read_note", "search"});
  CHECK(http(servers[1]).headers == Headers{{"Authorization", "Bearer from-file"}});
  CHECK(permitted(servers[1], {"write", "delete_all", "export"}) == Strings{"write"});
}

TEST_CASE_METHOD(ClientFixture, "OpenCode's second format is told from its first") {
  CHECK(names(client("opencode_v2.json")) == Strings{"notes"});
  const auto first = load(R"({"mcp": {"servers": {"type": "local", "command": ["a"]},
                                      "allowed": {"type": "local", "command": ["b"]}}})");
  CHECK(names(first.settings.servers) == Strings{"servers", "allowed"});
}

TEST_CASE_METHOD(ClientFixture, "the last of OpenCode's ordered rules counts", "[C10]") {
  const auto config = load(R"({
    "mcp": {"servers": {"notes": {"type": "local", "command": ["a"]}}},
    "permissions": [{"action": "notes_*", "resource": "*", "effect": "deny"},
                    {"action": "notes_read", "resource": "*", "effect": "allow"},
                    {"action": "notes_list", "resource": "*", "effect": "ask"},
                    {"action": "notes_find", "resource": "*", "effect": "allow"},
                    {"action": "*", "resource": "*.env", "effect": "deny"}],
    "agents": {
      "build": {"permissions": [{"action": "notes_find", "resource": "*", "effect": "deny"}]},
      "plan": {"permissions": [{"action": "*", "resource": "*", "effect": "deny"}]}}})");
  CHECK(permitted(config.settings.servers.at(0), {"read", "list", "find", "erase"}) ==
        Strings{"read", "list"});
}

TEST_CASE_METHOD(ClientFixture, "Zed's settings load without its own agent and node") {
  const auto servers = client("zed.json");
  REQUIRE(names(servers) == Strings{"notes", "older", "crm"});
  CHECK(servers[0].call_timeout == 20min);
  CHECK(stdio(servers[1]) == StdioServer{"olderd", {"-v"}, {{"A", "b"}}});
  CHECK(http(servers[2]).url == "https://crm.example/mcp");
}

TEST_CASE_METHOD(ClientFixture, "Codex's TOML loads with its variables by name", "[C10]") {
  const auto servers = client("codex.toml");
  REQUIRE(names(servers) == Strings{"crm", "notes"});
  CHECK(http(servers[0]).headers ==
        Headers{{"Authorization", "Bearer " + token}, {"X-Key", token}, {"X-Region", "eu"}});
  CHECK(servers[0].start_timeout == 750ms);
  CHECK(stdio(servers[1]) ==
        StdioServer{"notesd", {"-q", "C:\\notes", "café"}, {{"MODE", "strict"}, {"TOKEN", token}}});
  CHECK(servers[1].start_timeout == 2500ms);
  CHECK(servers[1].call_timeout == 45s);
  CHECK(permitted(servers[1], {"read", "erase", "write"}) == Strings{"read"});
  CHECK_THAT(warned, Contains(R"(env_vars[1]: the variable "OPTIONAL" is not set)"));
}

TEST_CASE_METHOD(ClientFixture, "OMP's file loads and disabledServers beats enabledServers") {
  const auto servers = client("omp.json", ".omp/mcp.json");
  REQUIRE(names(servers) == Strings{"notes", "forced"});
  CHECK(servers[0].call_timeout == 1h);
}

TEST_CASE_METHOD(ClientFixture, "An ACP list of servers loads") {
  const auto servers = client("acp.json");
  REQUIRE(names(servers) == Strings{"notes", "crm"});
  CHECK(stdio(servers[0]) == StdioServer{"/opt/notes/notesd", {"-q"}, {{"KEY", "x"}}});
  CHECK(http(servers[1]).headers == Headers{{"X-Key", "y"}});
}

} // namespace
} // namespace roomhost::test
