#include "story.hpp"

namespace roomhost::test {

TEST_CASE_METHOD(Story, "a workspace has one owner until it is released", "[L1]") {
  const RoomId rival{"rival"};
  put(rival, settings, "/work/r");
  go_live();
  hold("close files");
  retire();
  CHECK(done(send(msg::Start{rival})).outcome() == "workspace_busy");
  release("close files");
  run();
  CHECK(done(send(msg::Start{rival})).outcome() == "ok");
}

TEST_CASE_METHOD(Story, "overlapping starts join", "[L2]") {
  hold("files: initialize");
  auto& first = start();
  auto& second = done(start());
  auto& third = done(call());
  client().leave(first);
  CHECK(done(first).outcome() == "cancelled");
  SECTION("in success") {
    release("files: initialize");
    CHECK(done(second).outcome() == "ok");
    CHECK(third.outcome() == "ok");
  }
  SECTION("in failure") {
    fail("files: initialize");
    CHECK(done(second).outcome() == "server_failed");
    CHECK(third.error() == second.error());
  }
  CHECK(asked("resolve") == 1);
}

TEST_CASE_METHOD(Story, "a start is given up when its last waiter leaves or dies", "[L2]") {
  hold("files: initialize");
  auto& other = add_client();
  other.send(msg::Start{room});
  client().leave(done(start()));
  CHECK(status().state == RoomState::starting);
  other.die();
  CHECK(leftovers().empty());
  CHECK(status().state == RoomState::idle);
}

TEST_CASE_METHOD(Story, "servers and the agent open together and close together", "[L9]") {
  world().resolver_answer.servers.push_back(stdio_server("slow"));
  with_agent();
  hold("*: initialize");
  hold("agent: start");
  auto& started = done(start());
  CHECK(leftovers() == Names{"files", "slow", "agent", "overlay", "claim"});
  release("files: initialize");
  release("agent: start");
  advance(20s);
  CHECK_THAT(started.error().detail, Contains("\"slow\"") && Contains("startTimeoutMs"));
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "a server's own start timeout outlasts the room's", "[L9][fault5]") {
  world().resolver_answer.servers[0].start_timeout = 60s;
  with_agent();
  hold("files: initialize");
  auto& started = start();
  advance(40s);
  release("files: initialize");
  CHECK(done(started).outcome() == "ok");
  CHECK(asked("files: initialize") == 1);
}

TEST_CASE_METHOD(Story, "an open that is in flight keeps the room from being idle", "[L9]") {
  const std::string open = GENERATE("claim", "write overlay");
  with_agent();
  hold(open);
  done(start());
  auto& retired = done(retire());
  CHECK(retired.outcome() == "waiting");
  release(open);
  CHECK(done(retired).outcome() == "ok");
  CHECK(asked("agent: *") == 0);
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "a slow optional server holds a start for five seconds and joins later",
                 "[L9]") {
  world().resolver_answer.servers.emplace_back(stdio_server("extra")).required = false;
  hold("extra: initialize");
  auto& started = start();
  advance(5s - 1ms);
  CHECK(started.outcome() == "waiting");
  advance(1ms);
  CHECK(started.outcome() == "ok");
  CHECK(tool_names() == Names{"files__echo"});
  release("extra: initialize");
  run();
  CHECK(tool_names() == Names{"extra__echo", "files__echo"});
}

TEST_CASE_METHOD(Story, "a later start begins with the server that was slowest", "[L9]") {
  world().resolver_answer.servers.push_back(stdio_server("slow"));
  hold("slow: initialize");
  auto& started = start();
  advance(100ms);
  let_through("slow: initialize");
  REQUIRE(done(started).outcome() == "ok");
  REQUIRE(done(retire()).outcome() == "ok");
  REQUIRE(done(start()).outcome() == "ok");
  auto greeted = actions().history();
  std::erase_if(greeted, [](const auto& action) { return !action.ends_with(": initialize"); });
  CHECK(greeted ==
        Names{"files: initialize", "slow: initialize", "slow: initialize", "files: initialize"});
}

TEST_CASE_METHOD(Story, "an optional server fails alone", "[L9]") {
  world().resolver_answer.servers.emplace_back(stdio_server("extra")).required = false;
  auto& started = start();
  SECTION("by dying") {
    fail("extra: initialize");
  }
  SECTION("by having more tools than fit") {
    world().tools("extra") = {"a", "b"};
    settings.limits.tools = 2;
    put();
  }
  CHECK(done(started).outcome() == "ok");
  const auto extra = status().servers.at(0);
  CHECK(extra.state == ServerState::failed);
  CHECK_THAT(extra.error->detail, Contains("\"extra\""));
}

TEST_CASE_METHOD(Story, "an agent that takes other tools than it was offered fails the start",
                 "[C9]") {
  with_agent();
  auto& started = start();
  fail("agent: take tools");
  CHECK_THAT(done(started).error().message(),
             Contains("agent_failed") && Contains("mcp__files_echo"));
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(Story, "a start that the spec overtakes begins again with the new one", "[L2]") {
  hold("files: initialize");
  auto& first = done(call());
  settings.tool_policy.deny = {"files/*"};
  put();
  run();
  let_through("files: initialize");
  CHECK(done(first).outcome() == "unknown_tool");
  CHECK(status().generation == Generation{2});
}

TEST_CASE_METHOD(Story, "a native start needs tools from each required server", "[N3]") {
  world().resolver_answer.servers = {stdio_server("git"), stdio_server("hub")};
  settings.agent = fake_agent();
  settings.agent->delivery = Delivery::native;
  put();
  world().agent_tools() = {"mcp__room_hub_list"};
  auto& started = start();
  SECTION("and waits for a slow one") {
    advance(10s);
    world().agent_tools().emplace_back("mcp__room_git_log");
    advance(100ms);
    CHECK(started.outcome() == "ok");
    CHECK(done(call("git__log")).outcome() == "native_delivery");
    CHECK(done(send(msg::ListTools{room})).outcome() == "native_delivery");
  }
  SECTION("and names those that show none") {
    advance(21s);
    CHECK_THAT(started.error().detail, Contains("\"git\"") && !Contains("\"hub\""));
    CHECK(leftovers().empty());
  }
  CHECK(asked("*: initialize") == 0);
}

TEST_CASE("the room that has been quiet longest is retired for the next", "[limits]") {
  Story story{2};
  const RoomId second{"second"};
  const RoomId third{"third"};
  story.put(second, story.settings);
  story.put(third, story.settings);
  story.go_live();
  story.done(story.send(msg::Start{second}));
  story.done(story.call());
  CHECK(story.done(story.send(msg::Start{third})).outcome() == "ok");
  CHECK(story.world().claims().contains("/work/r"));
  CHECK_FALSE(story.world().claims().contains("/work/second"));

  story.pending_call();
  story.done(story.send(msg::Call{third, {}, {}, "files__echo"}));
  CHECK(story.done(story.send(msg::Start{second})).outcome() == "at_capacity");
}

} // namespace roomhost::test
