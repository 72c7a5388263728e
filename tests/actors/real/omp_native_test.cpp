#include "actors/real/omp_host.hpp"

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

TEST_CASE("in native delivery OMP reaches stdio and HTTP servers with literal values",
          "[omp][N2][N3][P3][A1]") {
  OmpHost real;
  const std::string literal = "!touch ran ${HOME} ${PLUGIN_ROOT}";
  FaultServer local{real, "git"};
  local.stdio().env = {{"TOKEN", literal}, {"NAME", "PATH"}, {"EMPTY", ""}};
  FaultServer remote{real, "git-hub", {"--http", "--tool", "status"}};
  remote.http().headers = {{"Authorization", literal}};
  const Peer sse{"tests/peers/everything.mjs", {"sse"}};
  auto settings = real.settings({
      local.spec,
      remote.spec,
      {"old", HttpServer{sse.url() + "/sse", {}, HttpTransport::sse}},
      {.name = "broken", .link = StdioServer{"false"}, .required = false},
  });
  settings.agent->delivery = Delivery::native;
  settings.agent->builtin_tools.emplace();
  settings.agent->api_key = "model-key";
  settings.agent->provider_env = {{"PROVIDER_KEY", "provider-key"}};
  const auto room = real.put("a", settings);

  CHECK(real.say(room, "CALL status") == "RESULT: git-hub/status");
  CHECK(real.tools_in_activity() == std::vector<std::string>{"mcp__git-hub_status"});
  CHECK(remote.saw("authorization").back() == literal);
  CHECK(real.say(room, R"(CALL old_echo {"message":"hi"})") == "RESULT: Echo: hi");
  must_fail(real.call(room, "git__say"), Errc::native_delivery);

  const auto process = "/proc/" + local.saw("start").at(0);
  const auto env = '\0' + read_file(process + "/environ");
  for (const auto& pair : {"TOKEN=" + literal, std::string{"NAME=PATH"}, std::string{"EMPTY="}})
    CHECK(env.find('\0' + pair + '\0') != std::string::npos);
  for (const auto* leak : {"model-key", "provider-key", "PI_CODING_AGENT_DIR"})
    CHECK(env.find(leak) == std::string::npos);
  CHECK(std::filesystem::equivalent(process + "/cwd", real.workspace(room)));

  const auto held = real.begin_turn(room, "CALL hold");
  local.wait_to_see(real, "tools/call");
  held.operation.cancel();
  CHECK(must(real.wait(held)).status == TurnStatus::cancelled);
  CHECK(real.status(room).activity == Activity{});

  using std::filesystem::perms;
  const auto files_with_secret = [&] {
    auto files = real.state_files(room);
    std::erase_if(files, [&](const auto& path) {
      return !is_regular_file(path) || read_file(path).find(literal) == std::string::npos;
    });
    return files;
  };
  CHECK(files_with_secret().size() == 2);
  for (const auto& file : files_with_secret()) {
    CHECK(status(file).permissions() == (perms::owner_read | perms::owner_write));
    CHECK(status(file.parent_path()).permissions() == perms::owner_all);
  }
  must(real.retire(room));
  CHECK(files_with_secret().empty());
}

TEST_CASE("a native server that answers just as OMP stops waiting for it is not lost",
          "[omp][N3]") {
  OmpHost real;
  const StdioServer late{source_path("bench/servers/sleepy.sh"), {"0.25"}};
  auto settings = real.settings({{"late", late}});
  settings.agent->delivery = Delivery::native;
  settings.agent->builtin_tools.emplace();

  CHECK(real.say(real.put("a", settings), "TOOLS") == "TOOLS: mcp__room_late_wake");
}

TEST_CASE("the tools of git-hub do not make a native start take git for ready", "[omp][N3][L9]") {
  OmpHost real;
  const FaultServer working{real, "git-hub"};
  const ServerSpec broken{
      .name = "git", .link = StdioServer{"false"}, .start_timeout = Millis{2000}};
  auto settings = real.settings({working.spec, broken});
  settings.agent->delivery = Delivery::native;
  const auto room = real.put("a", settings);

  const auto error = must_fail(real.start(room), Errc::server_failed);
  CHECK_THAT(error.detail, Contains(R"("git")") && !Contains("git-hub"));
  CHECK_FALSE(exists(real.dir() / "state/rooms/a/overlay"));
}
