#include "config_fixture.hpp"

#include <roomhost/config/file/config_copy.hpp>
#include <roomhost/config/file/json_layout.hpp>
#include <roomhost/config/file/node_section.hpp>
#include <roomhost/config/file/server_copy.hpp>
#include <roomhost/config/provider.hpp>
#include <roomhost/config/sandbox.hpp>
#include <roomhost/config/server_entry.hpp>
#include <roomhost/config/settings.hpp>
#include <roomhost/node/embedded_files.hpp>

#include <algorithm>

namespace roomhost::test {
namespace {

struct CopyFixture : ConfigFixture {
  /// The copy goes into the folder `to`, and both files are read for that workspace.
  std::string check_copy_means_the_same(const std::string& text, const std::string& to) {
    INFO(name << " copied to " << to);
    workspace = dir / to;
    const auto original = load(text);
    const auto copy = config::copy_config(dir / name, workspace, config::IfServerless::refuse);
    INFO((copy ? "" : copy.error().detail));
    REQUIRE(copy);
    auto written = config::laid_out(copy->members);
    INFO(written);
    CHECK_THAT(written, !Contains(token));
    name = to + "/roomhost.json";
    auto copied = load(written).settings;
    REQUIRE(copied.servers.size() == original.settings.servers.size());
    // Patterns move to the room's policy, which the tests of `init` put to real servers.
    for (std::size_t i = 0; i < copied.servers.size(); ++i) {
      auto& server = copied.servers[i];
      const auto& source = original.settings.servers[i];
      if (config::allows_by_pattern(source)) {
        CHECK(std::exchange(copied.tool_policy, {}).allow);
        server.tools.allow = source.tools.allow;
      }
      // Codex's named variables become ordinary ones, whose values are listed as secrets too.
      CHECK(std::includes(server.secrets.begin(), server.secrets.end(), source.secrets.begin(),
                          source.secrets.end()));
      server.secrets = source.secrets;
    }
    CHECK(copied == original.settings);
    return written;
  }
};

Strings schema_keys(JsonView object) {
  Strings keys;
  for (const auto& member : object["properties"].members())
    keys.push_back(member.key.string());
  return keys;
}

void check_same_keys(JsonView object, const config::Keys& keys) {
  const Strings expected{keys.begin(), keys.end()};
  CHECK_THAT(schema_keys(object), Catch::UnorderedEquals(expected));
}

} // namespace

TEST_CASE_METHOD(CopyFixture, "a copy of each client's file means what the file means") {
  const auto [sample, place] = GENERATE(table<std::string, std::string>({
      {"acp.json", "acp.json"},
      {"claude_code.json", ".claude.json"},
      {"claude_desktop_config.json", "claude_desktop_config.json"},
      {"cline_mcp_settings.json", "cline_mcp_settings.json"},
      {"codex.toml", ".codex/config.toml"},
      {"cursor.json", ".cursor/mcp.json"},
      {"gemini.json", ".gemini/settings.json"},
      {"omp.json", ".omp/mcp.json"},
      {"opencode.jsonc", "opencode.jsonc"},
      {"opencode_v2.json", "opencode.json"},
      {"vscode.json", ".vscode/mcp.json"},
      {"windsurf.json", "mcp_config.json"},
      {"zed.json", ".zed/settings.json"},
  }));
  const std::string to = GENERATE("project", "elsewhere", ".");
  name = "project/" + place;
  dir.write("project/crm-token", token);
  dir.write(to + "/.env", "DEBUG=1\nFROM_FILE=yes\n");
  check_copy_means_the_same(read_file(source_path("tests/config/clients/" + sample)), to);
}

TEST_CASE_METHOD(CopyFixture, "a copy keeps variables and moves paths") {
  name = "project/.mcp.json";
  environment["URL"] = "https://crm.example";
  dir.write("project/key", token);
  dir.write("project/.env", "A=b\n");
  const auto written = check_copy_means_the_same(
      R"({"toolPolicy": {"deny": ["*/erase"]}, "mcpServers": {
        "a": {"command": "~/a", "args": ["$${TEXT}", "${UNSET:-${file:key}}"], "envFile": ".env",
              "cwd": "${HOME}/work", "alwaysLoad": true, "required": false, "trust": true},
        "b": {"url": "${URL}/mcp", "caFile": "ca.pem", "env": {"UNUSED": "kept"}}}})",
      ".");
  for (const auto* part : {R"("~/a")", R"("$${TEXT}")", "${UNSET:-${file:./project/key}}",
                           R"("${HOME}/work")", R"("${URL}/mcp")", R"("./project/ca.pem")",
                           R"("//trust": true)", R"("//env": { "UNUSED": "kept" })"})
    CHECK_THAT(written, Contains(part));
}

TEST_CASE("the schema has the keys and the bounds that the reader has") {
  const auto schema = config::plain_json(embedded_file("config/schema.json").value());
  REQUIRE(schema);
  const auto root = (*schema)["properties"];
  auto root_keys = config::room_keys;
  root_keys.insert(root_keys.end(), {"workspaceRoot", "node"});
  check_same_keys(*schema, root_keys);
  check_same_keys(root["agent"], config::agent_keys);
  check_same_keys(root["sandbox"], config::sandbox_keys);
  check_same_keys(root["node"], config::node_keys());

  CHECK(schema_keys(root["limits"]).size() == limit_keys().size());
  for (const auto& key : limit_keys()) {
    INFO(key.name);
    const auto limit = root["limits"]["properties"][key.name];
    CHECK(limit["minimum"].text() == std::to_string(key.least));
    CHECK(limit["maximum"].text() == std::to_string(key.most));
  }

  const auto server = (*schema)["definitions"]["serverThatIsOn"];
  for (const auto& key : schema_keys(server)) {
    INFO(key);
    CHECK(is_among(key, config::server_keys()));
  }
  for (const auto key : config::server_keys()) {
    INFO(key);
    CHECK((server["properties"][key].present() || is_among(key, config::respelt_server_keys())));
  }
}

} // namespace roomhost::test
