#include "story.hpp"

namespace roomhost::test {

TEST_CASE_METHOD(Story, "a server that dies fails its own calls at once and no others",
                 "[L11][fault9]") {
  world().resolver_answer.servers.push_back(stdio_server("notes"));
  auto& pending = pending_call();
  files().die();
  CHECK_THAT(done(pending).error().detail, Contains("status 1") && Contains("may have run"));
  CHECK_FALSE(pending.error().retryable);
  CHECK(done(call("notes__echo")).outcome() == "ok");
  advance(1min);
  CHECK(files().calls().empty());
}

TEST_CASE_METHOD(Story, "a server is restarted only once its last process is gone", "[L11]") {
  go_live();
  hold("close files");
  files().die();
  auto& waiting = call();
  advance(3s);
  fail("close files");
  CHECK(done(waiting).error().retryable);
  advance(3s);
  CHECK(asked("files: initialize") == 1);
  release("close files");
  CHECK(done(call()).outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a server that keeps crashing is spawned a bounded number of times",
                 "[L11][fault7]") {
  settings.limits.idle_timeout = 0s;
  go_live();
  std::size_t spawns = 1;
  for (const auto delay : {250ms, 500ms, 1000ms, 2000ms}) {
    files().die();
    advance(delay - 1ms);
    CHECK(asked("files: initialize") == spawns);
    advance(1ms);
    REQUIRE(asked("files: initialize") == ++spawns);
  }
  files().die();
  advance(24h);
  CHECK(asked("files: initialize") == spawns);
}

TEST_CASE_METHOD(Story, "a server that is back after ten minutes serves the next call",
                 "[L11][fault8]") {
  go_live();
  hold("files: initialize");
  files().die();
  for (int minute = 0; minute < 10; ++minute) {
    auto& refused = call();
    advance(1min);
    CHECK_THAT(refused.error().detail, Contains("did not run"));
  }
  advance(1min);
  let_through("files: initialize");
  CHECK(done(call()).outcome() == "ok");
  CHECK(status().generation == Generation{1});
}

TEST_CASE_METHOD(Story, "an optional server that never came up is tried again for work", "[L11]") {
  world().resolver_answer.servers[0].required = false;
  hold("files: initialize");
  start();
  advance(10min);
  let_through("files: initialize");
  CHECK(done(call()).outcome() == "unknown_tool");
  CHECK(done(call()).outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a forgotten session is renewed once and refused calls are sent once more",
                 "[L11][fault17]") {
  std::vector<Replies<ToolResult>*> callers;
  callers.reserve(10);
  while (callers.size() < 10)
    callers.push_back(&pending_call());
  for (std::size_t refused = 0; refused < 11; ++refused) {
    files().refuse(refused, RequestFailed::Cause::session_expired);
    run();
  }
  let_through("files: call *");
  CHECK(asked("files: initialize") == 2);
  CHECK(files().calls().size() == 20);
  CHECK(callers.front()->outcome() == "server_failed");
  CHECK(callers.back()->outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a refusal of the event stream counts as one of a call does", "[L11][R7]") {
  world().resolver_answer.servers = {http_server("files")};
  go_live();
  files().deliver(RequestFailed{{}, RequestFailed::Cause::session_expired});
  CHECK(asked("files: initialize") == 2);
  files().deliver(RequestFailed{{}, RequestFailed::Cause::unauthorized});
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "a denied tool cannot be reached by any name or route", "[C10]") {
  world().tools("files") = {"echo", "wipe"};
  settings.tool_policy = {Names{"files/*"}, {"*/wipe"}};
  settings.limits.tools = 1;
  running_turn();
  CHECK(tool_names() == Names{"files__echo"});
  CHECK(agent().tools() == Names{"mcp__files_echo"});
  for (const auto* name : {"wipe", "files__wipe", "mcp__files_wipe"}) {
    CHECK(done(call(name)).outcome() == "unknown_tool");
    agent().call(name, name);
  }
  CHECK(asked("files: call *") == 0);
}

TEST_CASE_METHOD(Story, "a burst of changes makes one new catalog and disturbs no call", "[C11]") {
  with_agent();
  auto& events = watch();
  auto& pending = pending_call();
  world().tools("files") = {"new"};
  for (int burst = 0; burst < 5; ++burst)
    files().announce_changed_tools();
  advance(1s);
  CHECK(asked("files: list") == 2);
  CHECK(agent().tools() == Names{"mcp__files_new"});
  CHECK(events.seen<event::ToolsChanged>().size() == 1);
  release("files: call echo");
  CHECK(done(pending).outcome() == "ok");
}

TEST_CASE_METHOD(Story, "a new list that cannot be used leaves the old one", "[C11]") {
  settings.limits.tools = 2;
  with_agent();
  go_live();
  auto& events = watch();
  const auto tools = GENERATE(Names{""}, Names{"a", "b", "c"}, Names{"refused"});
  world().tools("files") = tools;
  hold("agent: take tools");
  files().announce_changed_tools();
  advance(1s);
  if (tools == Names{"refused"})
    fail("agent: take tools");
  CHECK(tool_names() == Names{"files__echo"});
  CHECK(events.seen<event::Warning>().at(0).error.code != Errc::internal);
  CHECK(status().state == RoomState::live);
}

TEST_CASE_METHOD(Story,
                 "a server that announces a change after every listing is listed less and less",
                 "[C11][fault21]") {
  go_live();
  auto& events = watch();
  for (std::size_t listings = 0; stage().next_timer() && listings < 100; ++listings) {
    const auto before = asked("files: list");
    files().announce_changed_tools();
    const auto began = stage().now();
    while (asked("files: list") == before)
      stage().advance_to(*stage().next_timer());
    if (listings > 7)
      CHECK(stage().now() - began == 10s);
  }
  CHECK(events.events.empty());
}

} // namespace roomhost::test
