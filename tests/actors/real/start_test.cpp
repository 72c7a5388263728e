#include "actors/real/fault_server.hpp"

#include <fmt/core.h>

namespace roomhost::test {
namespace {

using Catch::Contains;

TEST_CASE("twenty first calls to a slow starter make one process", "[fault3][L2]") {
  RealHost real;
  const FaultServer server{real, "slow", {"--gate", real.dir() / "gate"}};
  const auto room = real.put("room", settings_with({server.spec}));
  std::vector<Pending<ToolResult>> calls(20);
  for (std::size_t i = 0; i < calls.size(); ++i)
    calls[i] = real.begin_call(room, "slow__say", fmt::format(R"({{"text":"{}"}})", i));
  server.wait_to_see(real, "initialize");

  real.dir().write("gate", "");
  for (std::size_t i = 0; i < calls.size(); ++i)
    CHECK(text_of(must(real.wait(calls[i]))) == std::to_string(i));
  CHECK(server.count("start") == 1);
}

TEST_CASE("a retirement during the handshake leaves no process", "[fault3][L9]") {
  RealHost real;
  const FaultServer server{real, "slow", {"--gate", real.dir() / "gate"}};
  const auto room = real.put("room", settings_with({server.spec}));
  const auto call = real.begin_call(room, "slow__say");
  server.wait_to_see(real, "initialize");

  must(real.retire(room));
  CHECK(leftover_processes().empty());
  must_fail(real.wait(call), Errc::generation_retired);
  CHECK(server.count("start") == 1);
}

TEST_CASE("a server that never answers initialize is stopped at its deadline", "[fault4][L9]") {
  RealHost real;
  FaultServer mute{real, "mute", {"--gate", real.dir() / "never"}};
  mute.spec.start_timeout = Millis{500};
  const FaultServer well{real, "well"};
  const auto room = real.put("room", settings_with({mute.spec, well.spec}));

  const auto started = real.start(room);
  REQUIRE_FALSE(started);
  CHECK_THAT(started.error().detail, Contains("mute") && Contains("startTimeoutMs"));
  CHECK(leftover_processes().empty());
}

TEST_CASE("a server's own start deadline lets it outlast the room's", "[fault5][L9]") {
  RealHost real;
  FaultServer warming{real, "warming", {"--gate", real.dir() / "warm"}};
  warming.spec.start_timeout = std::chrono::minutes{2};
  // Its failure shows that the room's own deadline has passed.
  FaultServer witness{real, "witness", {"--gate", real.dir() / "never"}};
  witness.spec.required = false;
  auto settings = settings_with({warming.spec, witness.spec});
  settings.limits.start_timeout = Millis{500};
  const auto room = real.put("room", settings);
  const auto call = real.begin_call(room, "warming__say", R"({"text":"warm"})");
  real.wait_for<event::ServerChanged>([](auto& server) { return server.error.has_value(); });
  REQUIRE_FALSE(call.done());

  real.dir().write("warm", "");
  CHECK(text_of(must(real.wait(call))) == "warm");
  CHECK(warming.count("start") == 1);
}

TEST_CASE("a command that cannot run says why", "[fault6][P6]") {
  RealHost real;
  const auto [command, cause] = GENERATE(table<StdioServer, std::string>({
      {{"no-such-program"}, "not found"},
      {{"./plain"}, "not executable"},
      {{"sh", {"-c", "echo the database is locked >&2; exit 4"}}, "4: the database is locked"},
  }));
  real.dir().write("workspaces/room/plain", "#!/bin/sh\n");
  const auto room = real.put("room", settings_with({{"broken", command}}));

  const auto error = must_fail(real.start(room), Errc::server_failed);
  CHECK_THAT(error.detail, Contains("broken") && Contains(cause));
  CHECK(real.status(room).last_error == error);
  CHECK(leftover_processes().empty());
}

TEST_CASE("an optional server fails alone", "[L9]") {
  RealHost real;
  const FaultServer well{real, "well", {"--tool", "works"}};
  const ServerSpec missing{.name = "missing", .link = StdioServer{"no-such"}, .required = false};
  const auto room = real.put("room", settings_with({missing, well.spec}));

  CHECK(names_of(must(real.tools(room))) == std::vector<std::string>{"well__works"});
  const auto failed =
      real.wait_for<event::ServerChanged>([](auto& server) { return server.error.has_value(); });
  CHECK(failed.server == "missing");
}

TEST_CASE("a workspace has one owner under every spelling", "[L1]") {
  RealHost real;
  const auto owner = real.put("owner", {});
  std::filesystem::create_directory_symlink(real.workspace(owner), real.dir() / "link");
  const auto spelling = real.dir() / GENERATE("link", "workspaces/../workspaces/owner/.");
  const RoomId rival{"rival"};
  must(real.host().put(rival, {spelling, std::make_shared<RoomSettings>()}));
  must(real.start(owner));

  must_fail(real.start(rival), Errc::workspace_busy);
  must(real.retire(owner));
  must(real.start(rival));
}

TEST_CASE("another process sees the claim for as long as the room is live", "[L1]") {
  RealHost real;
  const auto room = real.put("room", {});
  const auto free_elsewhere = [&] {
    return std::system(fmt::format("flock -n '{}' true", real.workspace(room).string()).c_str()) ==
           0;
  };
  must(real.start(room));
  CHECK_FALSE(free_elsewhere());
  must(real.retire(room));
  CHECK(free_elsewhere());
}

} // namespace
} // namespace roomhost::test
