#include "actors/real/fault_server.hpp"

#include <roomhost/messages/text.hpp>

namespace roomhost::test {
namespace {

using Catch::Contains;

TEST_CASE("a launcher's whole tree is gone after retirement", "[fault1][P1]") {
  const std::string launcher =
      GENERATE(R"("$@"; exit)", R"(setsid --wait "$@"; exit)",
               R"((setsid "$@" --journal /dev/null </dev/null >/dev/null &); "$@"; exit)");
  RealHost real;
  FaultServer server{real, "deep", {"--stubborn"}};
  server.launch_through(launcher);
  auto settings = settings_with({server.spec});
  settings.limits.close_timeout = Millis{3000};
  const auto room = real.put("room", settings);
  must(real.start(room));
  CHECK(leftover_processes().size() >= 3);

  must(real.retire(room));
  CHECK(leftover_processes().empty());
  CHECK(server.count("eof") == 1);
}

TEST_CASE("an exit is known from the process although a child keeps its stdout", "[fault1][L11]") {
  RealHost real;
  FaultServer server{real, "parent"};
  server.launch_through(R"(sleep 3600 & exec "$@")");
  const auto room = real.put("room", settings_with({server.spec}));

  const auto error = must_fail(real.call(room, "parent__drop"), Errc::server_failed);
  CHECK_THAT(error.detail, Contains("status 9"));
}

TEST_CASE("a server that exits at the end of its input gets no signal", "[fault1][P1]") {
  RealHost real;
  const FaultServer server{real, "polite"};
  auto settings = settings_with({server.spec});
  settings.limits.close_timeout = std::chrono::minutes{2};
  const auto room = real.put("room", settings);
  must(real.start(room));

  must(real.retire(room));
  CHECK(server.count("eof") == 1);
  CHECK(server.count("sigterm") == 0);
}

TEST_CASE("a server that floods stderr and logs on stdout still works", "[fault11][P4]") {
  RealHost real;
  const FaultServer server{real, "noisy", {"--noisy"}};
  const auto room = real.put("room", settings_with({server.spec}));
  CHECK(text_of(must(real.call(room, "noisy__say", R"({"text":"heard"})"))) == "heard");

  const auto error =
      must_fail(real.call(room, "noisy__drop", R"({"stderr":" last words"})"), Errc::server_failed);
  CHECK_THAT(error.detail, Contains("eee last words"));
  CHECK(error.detail.size() < 16 * kib);
}

TEST_CASE("a server that stops reading times out its own call and no other", "[fault10][P4][T4]") {
  RealHost real;
  FaultServer deaf{real, "deaf"};
  deaf.spec.call_timeout = Millis{3000};
  const FaultServer well{real, "well"};
  const auto room = real.put("room", settings_with({deaf.spec, well.spec}));
  must(real.call(room, "deaf__deafen"));

  const auto stuck =
      real.begin_call(room, "deaf__say", R"({"text":")" + std::string(mib, 'x') + R"("})");
  CHECK(text_of(must(real.call(room, "well__say", R"({"text":"here"})"))) == "here");
  CHECK_THAT(must_fail(real.wait(stuck), Errc::timed_out).detail, Contains("callTimeoutMs"));
  CHECK(real.status(room).pending_calls == 0);
}

TEST_CASE("a server gets its own environment and the allow-list and nothing else", "[P3]") {
  RealHost real{{{"ANTHROPIC_API_KEY", "provider-key"},
                 {"ROOMHOST_TOKEN", "admin-token"},
                 {"HOME", "/home/someone"},
                 {"LANG", "C.UTF-8"}}};
  FaultServer server{real, "probe"};
  server.stdio().env = {{"OWN", "$HOME `literal`"}};
  const auto room = real.put("room", settings_with({server.spec}));

  const auto answer = must(real.call(room, "probe__surroundings"));
  const auto found = answer.result["structuredContent"];
  CHECK(found["env"]["OWN"].string() == "$HOME `literal`");
  CHECK(found["env"]["HOME"].string() == "/home/someone");
  CHECK(found["env"]["LANG"].string() == "C.UTF-8");
  CHECK_FALSE(found["env"]["ANTHROPIC_API_KEY"].present());
  CHECK_FALSE(found["env"]["ROOMHOST_TOKEN"].present());
  CHECK(found["cwd"].string() == real.workspace(room));
}

TEST_CASE("a server has only the three standard descriptors", "[P3]") {
  RealHost real;
  FaultServer server{real, "probe"};
  server.launch_through(R"(exec ls /proc/self/fd >descriptors)");
  const auto room = real.put("room", settings_with({server.spec}));

  must_fail(real.start(room), Errc::server_failed);
  // The fourth is the folder that ls is reading.
  CHECK(printable(read_file(real.workspace(room) / "descriptors")) == "0 1 2 3 ");
}

TEST_CASE("the operator learns why a server died but not its secrets", "[P5][P6]") {
  RealHost real;
  FaultServer server{real, "vault"};
  server.stdio().env = {{"TOKEN", "tok-4f9a7c21"}};
  const auto room = real.put("room", settings_with({server.spec}));

  const auto error =
      must_fail(real.call(room, "vault__drop", R"({"stderr":"bad token tok-4f9a7c21!"})"),
                Errc::server_failed);
  CHECK_THAT(error.detail, Contains("vault") && Contains("status 9") && Contains("bad token ***!"));
  CHECK(real.wait_for<event::CallEnded>().error == error);
  must(real.retire(room));
  CHECK_THAT(real.event_log(), !Contains("tok-4f9a7c21"));
}

TEST_CASE("no secret is in the arguments of any process", "[P5]") {
  RealHost real;
  FaultServer server{real, "vault"};
  server.stdio().env = {{"TOKEN", "tok-4f9a7c21"}};
  must(real.start(real.put("room", settings_with({server.spec}))));

  CHECK_THAT(join(leftover_processes(), "\n"),
             Contains("fault-server.mjs") && !Contains("tok-4f9a7c21"));
}

TEST_CASE("a refused HTTP server is named without its query or headers", "[P5]") {
  RealHost real;
  const auto token = real.dir().write("token", "another");
  FaultServer server{real, "crm", {"--http", "--token-file", token.string()}};
  server.http().url += "?key=query-secret";
  server.http().headers = {{"Authorization", "Bearer header-secret"}};
  const auto room = real.put("room", settings_with({server.spec}));

  const auto started = real.start(room);
  REQUIRE_FALSE(started);
  CHECK_THAT(started.error().detail, Contains("crm") && Contains("401"));
  real.wait_for<event::RoomChanged>([](auto& room) { return room.state == RoomState::idle; });
  CHECK_THAT(started.error().detail + real.event_log(), !Contains("-secret"));
}

} // namespace
} // namespace roomhost::test
