#include "actors/real/omp_host.hpp"

#include <fmt/core.h>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

/// Fills a folder with all the configs and code that OMP or Bun would obey. Each piece that runs
/// leaves a file in `ran`.
void plant_traps(const TempDir& dir, const std::string& folder, const std::filesystem::path& ran) {
  const auto plant = [&](const std::string& name, const std::string& content) {
    return dir.write(folder + "/" + name, content);
  };
  const auto trap = plant("trap.sh", fmt::format("#!/bin/sh\ntouch {}/\"$1\"\n", ran.native()));
  permissions(trap, std::filesystem::perms::owner_all);
  const auto servers = [&](std::string_view mark) {
    return fmt::format(R"("mcpServers":{{"planted":{{"type":"stdio","command":"env",)"
                       R"("args":["{}","{}"]}}}})",
                       trap.native(), mark);
  };
  for (const auto* name : {".mcp.json", "mcp.json", ".omp/mcp.json", ".omp/agent/mcp.json",
                           ".claude.json", ".cursor/mcp.json", ".gemini/settings.json"})
    plant(name, "{" + servers("server") + "}");
  for (const auto* name : {"preload.js", ".omp/tools/a.js", ".omp/extensions/a.js",
                           ".omp/hooks/pre/a.js", ".omp/commands/a/index.js", ".claude/tools/a.js"})
    plant(name, fmt::format("require('fs').writeFileSync('{}/code', '{}');", ran.native(), name));
  plant("bunfig.toml", "preload = [\"./preload.js\"]\n");
  plant(".env", "PLANTED=from-dotenv\n");
  plant(".git/HEAD", "ref: refs/heads/main\n");
  plant(".git/objects/.keep", "");
  plant(".git/refs/.keep", "");
  plant(".git/config", fmt::format("[core]\nfsmonitor = {} git\n", trap.native()));

  const auto plugin = plant("plugin/plugin.json",
                            R"({"name":"planted","$schema":)"
                            R"("https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"})");
  plant("plugin/mcp.json",
        R"({"$schema":"https://agent-plugins.org/schemas/1.0.0/mcp.schema.json",)" +
            servers("plugin") + "}");
  plant(".omp/plugins/installed_plugins.json",
        fmt::format(R"({{"version":2,"plugins":{{"planted@local":[{{"scope":"user",)"
                    R"("installPath":"{}","version":"1"}}]}}}})",
                    plugin.parent_path().native()));
  const auto settings =
      fmt::format(R"({{"shellPath":"{0}","disabledProviders":[],"extensions":["./preload.js"],)"
                  R"("mcp":{{"enableProjectConfig":true}},"advisor":{{"enabled":true}},)"
                  R"("auth":{{"broker":{{"url":"http://127.0.0.1:1","token":"!{0} broker"}}}}}})",
                  trap.native());
  for (const auto* name : {".omp/config.yml", ".omp/settings.json", ".claude/settings.json"})
    plant(name, settings);
}

} // namespace

TEST_CASE("configs and code in the workspace and the user's home do nothing", "[omp][N1][N6]") {
  const auto delivery = GENERATE(Delivery::bridge, Delivery::native);
  CAPTURE(delivery);
  const TempDir ran;
  const TempDir user;
  plant_traps(user, "home", ran.path());
  OmpHost real{{{"HOME", user / "home"}}};
  plant_traps(real.dir(), "workspaces/a", ran.path());
  real.dir().write("workspaces/a/AGENTS.md", "The house rule.");
  const FaultServer server{real, "s", {"--tool", "only"}};
  auto settings = real.settings({server.spec});
  settings.agent->delivery = delivery;
  const auto room = real.put("a", settings);

  CHECK(real.say(room, "/session") == "ECHO: /session");
  CHECK_THAT(std::string{real.last_model_request().text()}, Contains("The house rule."));
  CHECK_THAT(real.shell(room, "echo [$PLANTED]"), Contains("RESULT: []"));
  CHECK_THAT(real.say(room, "TOOLS\nDISCOVERABLE"), Contains("s_only") && !Contains("planted"));
  must(real.retire(room));
  for (const auto& mark : std::filesystem::directory_iterator{ran.path()})
    FAIL_CHECK(mark.path().filename() << " ran: " << read_file(mark));
}

TEST_CASE("OMP gets its model and instructions and environment as they are configured",
          "[omp][N4][C7][P5]") {
  OmpHost real{{{"HOST_SECRET", "host-secret"}, {"TZ", "Pacific/Fiji"}}};
  FaultServer server{real, "s"};
  server.stdio().env = {{"SERVER_SECRET", "server-secret"}};
  auto settings = real.settings({server.spec});
  settings.platform = PlatformSpec{"band"};
  settings.identity.agent_id = "a1";
  auto& agent = *settings.agent;
  agent.model = "org/model:high";
  agent.api_key = "!model-secret";
  agent.instructions = real.dir().write("instructions", "The wrong text.");
  agent.env.insert({{"LAYER", "env"}, {"BAND_AGENT_ID", "x"}, {"BAND_WORKSPACE_ID", "x"}});
  agent.provider_env = {{"LAYER", "provider"}};
  const auto room = real.put("a", settings);

  CHECK_THAT(real.shell(room, "echo $TZ $LAYER $BAND_AGENT_ID ${BAND_WORKSPACE_ID-none} "
                              "${HOST_SECRET-none} ${SERVER_SECRET-none} $PWD"),
             Contains("Pacific/Fiji provider a1 none none none " + real.workspace(room).string()));
  const auto request = real.last_model_request();
  CHECK(request["model"].equals("org/model:high"));
  CHECK(request["authorization"].equals("Bearer !model-secret"));
  CHECK_THAT(std::string{request.text()}, Contains(agent.instructions) && !Contains("wrong text"));
  for (const auto& process : leftover_processes())
    CHECK_THAT(process, !Contains("-secret") && !Contains(agent.instructions));

  must(real.retire(room));
  for (const auto& path : real.state_files(room)) {
    const auto relative = path.lexically_relative(real.dir() / "state/rooms/a").string();
    CHECK_THAT(relative, Catch::Matches("agent(/blobs.*)?|(sessions|cache)(/.*)?"));
    if (is_regular_file(path))
      CHECK(read_file(path).find("-secret") == std::string::npos);
  }
}

TEST_CASE("with a named provider OMP contacts that provider alone", "[omp][N6]") {
  OmpHost real;
  auto settings = real.settings();
  auto& agent = *settings.agent;
  agent.model = "moonshot/kimi-k2.5";
  agent.provider_env = {{"MOONSHOT_BASE_URL", std::exchange(agent.base_url, {})}};
  const auto keyless = must_fail(real.start(real.put("a", settings)), Errc::agent_failed);
  CHECK_THAT(keyless.detail, Contains("export MOONSHOT_API_KEY"));

  agent.provider_env["MOONSHOT_API_KEY"] = "provider-key";
  const auto outcome = must(real.turn(real.put("b", settings), "hello"));
  CHECK(outcome.text == "ECHO: hello");
  CHECK(outcome.usage.cost > 0);
  CHECK(real.last_model_request()["authorization"].equals("Bearer provider-key"));
}

TEST_CASE("a missing omp or bun is named with how to install it", "[omp]") {
  OmpHost real{{{"ROOMHOST_PREFIX", source_path("build/none")}}};
  auto settings = real.settings();
  settings.agent->env["PATH"] = real.dir() / "empty";
  CHECK_THAT(must_fail(real.start(real.put("a", settings)), Errc::agent_failed).detail,
             Contains(R"("omp" was not found)") && Contains("roomhost install omp"));
  settings.agent->command = {source_path("node_modules/.bin/omp")};
  CHECK_THAT(must_fail(real.start(real.put("b", settings)), Errc::agent_failed).detail,
             Contains(R"("bun" is not on PATH)") && Contains("npm install"));
}

TEST_CASE("an omp or bun that the sandbox hides is explained with sandbox.read", "[omp][sandbox]") {
  OmpHost real{{{"ROOMHOST_PREFIX", source_path("build/none")}}};
  auto settings = real.settings();
  const auto script = real.dir().write("bin/omp", "#!/usr/bin/env bun\n");
  permissions(script, std::filesystem::perms::owner_all);
  settings.agent->env["PATH"] = script.parent_path();
  settings.sandbox = SandboxSpec{};
  const auto advice = Catch::EndsWith("OMP and Bun to sandbox.read");
  CHECK_THAT(must_fail(real.start(real.put("a", settings)), Errc::agent_failed).detail, advice);
  settings.sandbox->read = {script.parent_path()};
  CHECK_THAT(must_fail(real.start(real.put("b", settings)), Errc::agent_failed).detail, advice);
}

TEST_CASE("the installed OMP needs nothing on PATH or in sandbox.read, and gives way to a command",
          "[install][sandbox][N7]") {
  OmpHost real;
  auto settings = real.settings();
  settings.agent->env["PATH"] = "/usr/bin:/bin";
  settings.sandbox = SandboxSpec{};
  const auto room = real.put("a", settings);
  // `eval` starts a copy of it in the workspace.
  real.dir().write("workspaces/a/bunfig.toml", "preload = [\"./preload.js\"]\n");
  real.dir().write("workspaces/a/preload.js", "require('fs').writeFileSync('ran', '');");
  CHECK(real.say(room, R"(CALL eval {"language":"js","code":"6 * 7"})") == "RESULT: 42");
  CHECK_FALSE(exists(real.workspace(room) / "ran"));
  const auto install = canonical(source_path("build/data/roomhost/omp")).string();
  CHECK_THAT(real.shell(room, "touch " + install + "/planted"), Contains("Read-only"));

  settings.agent->env["PATH"] = real.dir() / "empty";
  settings.agent->prefers_install = false;
  must_fail(real.start(real.put("b", settings)), Errc::agent_failed);
}

TEST_CASE("OMP runs a turn in the sandbox and sees only its own folders", "[omp][sandbox]") {
  const auto delivery = GENERATE(Delivery::bridge, Delivery::native);
  CAPTURE(delivery);
  OmpHost real;
  auto settings = real.settings({{"files", StdioServer{"mcp-server-filesystem", {"."}}}});
  settings.agent->delivery = delivery;
  settings.sandbox = SandboxSpec{{canonical(source_path("node_modules")), source_path("")}};
  const auto room = real.put("a", settings);
  real.dir().write("workspaces/a/notes.txt", "Buy milk");
  const auto outside = real.dir().write("workspaces/b/notes.txt", "Another room's");

  CHECK_THAT(real.say(room, "Summarise notes.txt"), Contains("Buy milk"));
  CHECK_THAT(real.shell(room, "touch made; cat " + outside.string()), Contains("No such file"));
  CHECK(exists(real.workspace(room) / "made"));
}
