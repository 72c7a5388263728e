#include "story.hpp"

namespace roomhost::test {

TEST_CASE_METHOD(Story, "a start asks the resolver once after its claim and before all else",
                 "[R1]") {
  with_agent();
  hold("claim");
  hold("resolve");
  start();
  CHECK(asked("resolve") == 0);
  release("claim");
  run();
  CHECK(actions().history() == Names{"claim", "resolve"});
  const auto& request = world().resolve_requests().at(0);
  CHECK(request.room == room);
  CHECK(request.workspace == "/work/r");
  CHECK(request.generation == Generation{1});
}

TEST_CASE_METHOD(Story, "a restarted server gets the snapshot and not a new answer", "[R2][L11]") {
  go_live();
  world().resolver_answer.servers = {stdio_server("other")};
  files().die();
  advance(1s);
  CHECK(asked("files: initialize") == 2);
  CHECK(asked("resolve") == 1);
  CHECK(served_with(done(call())) == "token-r-1");
}

TEST_CASE_METHOD(Story, "static servers are never used beside a resolver", "[R3]") {
  settings.servers = {stdio_server("static")};
  put();
  hold("resolve");
  auto& started = start();
  SECTION("whose answer is empty") {
    world().resolver_answer.servers.clear();
    release("resolve");
    CHECK(tool_names().empty());
  }
  SECTION("that fails") {
    fail("resolve");
    CHECK(done(started).outcome() == "resolver_failed");
  }
  SECTION("that never answers") {
    advance(20s);
    CHECK_THAT(started.error().message(),
               Contains("resolver_failed") && Contains("startTimeoutMs"));
  }
  SECTION("that answers nonsense") {
    world().resolver_answer.servers = {stdio_server("twin"), stdio_server("twin")};
    release("resolve");
    CHECK(done(started).outcome() == "resolver_failed");
  }
  CHECK(asked("static: *") == 0);
}

TEST_CASE_METHOD(Story, "only a new generation resolves again", "[R4]") {
  CHECK(served_with(done(call())) == "token-r-1");
  CHECK(served_with(done(call())) == "token-r-1");
  retire();
  CHECK(served_with(done(call())) == "token-r-2");
  CHECK(asked("resolve") == 2);
}

TEST_CASE_METHOD(Story, "the platform's server is in every snapshot under its own name", "[R5]") {
  settings.platform = PlatformSpec{"band", http_server("band")};
  put();
  CHECK(tool_names() == Names{"echo", "files__echo"});
  retire();
  world().resolver_answer.servers = {stdio_server("band")};
  CHECK(done(start()).outcome() == "reserved_name");
  CHECK(asked("band: initialize") == 1);
}

TEST_CASE_METHOD(Story, "an answer that is overtaken by a retirement launches nothing", "[R6]") {
  with_agent();
  auto& started = start();
  until<msg::Resolved>({"resolution", "room"});
  auto& retired = retire();
  deliver_first<msg::Retire>({.to = "host"});
  deliver_first<msg::Retire>({.to = "room"});
  expect<msg::Resolved>();
  CHECK(done(retired).outcome() == "ok");
  CHECK(started.outcome() == "generation_retired");
  CHECK(actions().history() == Names{"claim", "resolve", "close resolver", "release"});
}

TEST_CASE_METHOD(Story, "a resolver that is too late is ended and not heard", "[R6]") {
  hold("resolve");
  hold("close resolver");
  auto& started = start();
  advance(20s);
  release("resolve");
  expect_no<msg::Resolved>();
  CHECK(started.outcome() == "waiting");
  release("close resolver");
  CHECK(done(started).outcome() == "resolver_failed");
  CHECK(asked("files: *") == 0);
}

TEST_CASE_METHOD(Story, "credentials that expire drain the generation", "[R7]") {
  world().resolver_answer.expires_in = 60s;
  auto& pending = pending_call();
  advance(60s);
  CHECK(status().state == RoomState::retiring);
  auto& next = call();
  let_through("files: call *");
  CHECK(served_with(done(pending)) == "token-r-1");
  CHECK(served_with(next) == "token-r-2");
}

TEST_CASE_METHOD(Story, "a turn does not begin on credentials that are half spent", "[R7]") {
  world().resolver_answer.expires_in = 60s;
  with_agent();
  go_live();
  advance(30s);
  CHECK(done(turn()).events.front().generation == Generation{1});
  advance(1s);
  CHECK(done(turn()).events.front().generation == Generation{2});
}

TEST_CASE_METHOD(Story, "credentials with no life at all still serve the work that waited",
                 "[R7]") {
  world().resolver_answer.expires_in = 0s;
  with_agent();
  CHECK(done(turn()).value().status == TurnStatus::completed);
  CHECK(asked("resolve") == 1);
}

TEST_CASE_METHOD(Story, "a refused token is replaced and a late refusal changes nothing",
                 "[R7][fault18]") {
  world().resolver_answer.servers = {http_server("files")};
  auto& refused = pending_call();
  pending_call();
  auto& old_server = files();
  old_server.refuse(0, RequestFailed::Cause::unauthorized);
  CHECK(done(refused).error().retryable);
  CHECK(status().last_error->code == Errc::credentials_refused);
  old_server.refuse(1, RequestFailed::Cause::unauthorized);
  let_through("files: call *");
  CHECK(served_with(done(call())) == "token-r-2");
  CHECK(old_server.calls().size() == 2);
  advance(1min);
  CHECK(status().state == RoomState::live);
  CHECK_FALSE(status().last_error);
}

TEST_CASE_METHOD(Story, "refusals in a row back off and show in the status", "[R7][fault18]") {
  world().resolver_answer.servers = {http_server("files")};
  std::size_t starts = 0;
  for (const auto delay : {0ms, 0ms, 1000ms, 2000ms, 4000ms}) {
    pending_call();
    if (delay > 0ms) {
      advance(delay - 1ms);
      CHECK(asked("resolve") == starts);
      advance(1ms);
    }
    REQUIRE(asked("resolve") == ++starts);
    files().refuse(0, RequestFailed::Cause::unauthorized);
    run();
  }
  CHECK_THAT(status().last_error->detail, Contains("5 in a row"));
  advance(1h);
  CHECK(asked("resolve") == starts);
}

TEST_CASE_METHOD(Story, "a refusal of a static header retires nothing", "[R7]") {
  settings.resolver.reset();
  settings.servers = {http_server("files")};
  put();
  pending_call();
  files().refuse(0, RequestFailed::Cause::unauthorized);
  run();
  CHECK(status().state == RoomState::live);
}

} // namespace roomhost::test
