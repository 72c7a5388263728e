#include "actors/real/fault_server.hpp"

namespace roomhost::test {
namespace {

using Catch::Contains;

std::size_t server_failures(const RealHost& real) {
  const auto changes = real.seen<event::ServerChanged>();
  return std::count_if(changes.begin(), changes.end(),
                       [](const auto& change) { return change.state == ServerState::failed; });
}

/// The time from each failure of a server to its next attempt.
std::vector<Millis> restart_delays(const RealHost& real) {
  std::vector<Millis> delays;
  std::optional<std::chrono::system_clock::time_point> failed_at;
  for (const auto& event : real.events()) {
    const auto* server = std::get_if<event::ServerChanged>(&event.body);
    if (server && server->state == ServerState::failed)
      failed_at = event.time;
    else if (server && server->state == ServerState::connecting && failed_at)
      delays.push_back(std::chrono::ceil<Millis>(event.time - *std::exchange(failed_at, {})));
  }
  return delays;
}

TEST_CASE("a server that crashes after each handshake waits longer each time", "[fault7][L11]") {
  RealHost real;
  const FaultServer server{real, "shaky", {"--crash-after-listing", real.dir() / "broken"}};
  const auto room = real.put("room", settings_with({server.spec}));
  must(real.start(room));

  real.dir().write("broken", "");
  must_fail(real.call(room, "shaky__drop"), Errc::server_failed);
  real.run_until("five failures", [&] { return server_failures(real) == 5; });
  CHECK(server.count("start") == 5);
  const auto delays = restart_delays(real);
  REQUIRE(delays.size() == 4);
  // Load only lengthens a delay. It can shorten a measured one, so the bound has slack.
  CHECK(delays.back() > Millis{1000});
}

TEST_CASE("a server that was down for long is tried again by the next call", "[fault8][L11]") {
  RealHost real;
  const FaultServer server{real, "away", {"--down-while", real.dir() / "down"}};
  const auto room = real.put("room", settings_with({server.spec}));
  must(real.start(room));
  const auto down = real.dir().write("down", "");
  must_fail(real.call(room, "away__drop"), Errc::server_failed);
  real.run_until("the unprompted attempts to end", [&] { return server_failures(real) == 5; });

  std::filesystem::remove(down);
  CHECK(text_of(must(real.call(room, "away__say", R"({"text":"back"})"))) == "back");
  CHECK(server.count("start") == 6);
  CHECK(real.status(room).generation == Generation{1});
}

TEST_CASE("a call whose connection drops after its effect is not sent again", "[fault9][L11]") {
  RealHost real;
  const FaultServer server{real, "bank",
                           GENERATE(values<std::vector<std::string>>({{}, {"--http"}}))};
  const auto room = real.put("room", settings_with({server.spec}));
  must(real.call(room, "bank__say", R"({"text":"a connection to keep alive"})"));

  const auto error = must_fail(real.call(room, "bank__drop"), Errc::server_failed);
  CHECK_THAT(error.detail, Contains("may have run"));
  CHECK_FALSE(error.retryable);
  must(real.call(room, "bank__say", R"({"text":"again"})"));
  CHECK(server.count("effect") == 1);
}

TEST_CASE("a forgotten session is renewed once for ten callers", "[fault17][L11]") {
  RealHost real;
  const FaultServer server{real, "web", {"--http"}};
  const auto room = real.put("room", settings_with({server.spec}));
  must(real.call(room, "web__forget_session"));

  std::vector<Pending<ToolResult>> calls(10);
  for (auto& call : calls)
    call = real.begin_call(room, "web__say", R"({"text":"once"})");
  for (const auto& call : calls)
    CHECK(text_of(must(real.wait(call))) == "once");
  CHECK(server.count("http-404") >= 2); // One is for the probe.
  CHECK(server.count("initialize") == 2);
  CHECK(server.count("tools/call") == 1 + calls.size());
}

} // namespace
} // namespace roomhost::test
