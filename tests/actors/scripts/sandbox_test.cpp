#include "provider_story.hpp"

#include <fmt/core.h>

namespace roomhost::test {
namespace {

struct SealedStory : ProviderStory {
  SealedStory() : ProviderStory{Recovery::resume} {
    settings.sandbox = SandboxSpec{.allow = {"room.test"}};
    put();
  }
};

TEST_CASE_METHOD(SealedStory, "A server's own network stands in place of the room's", "[S5]") {
  auto& server = std::get<StdioServer>(world().resolver_answer.servers.at(0).link);
  server.network = GENERATE(NetworkSpec{}, NetworkSpec{false}, NetworkSpec{false, {"own.test"}});
  go_live();
  CHECK(files().launch_context.sandbox->restricts_network() == !server.network->open);
  CHECK(files().launch_context.sandbox->allow == server.network->allow);
  CHECK(agent().launch_context.sandbox->allow == Names{"room.test"});
}

TEST_CASE_METHOD(SealedStory, "Refused connections are notices, at a bounded rate", "[S5]") {
  begin_turn();
  const auto deny = agent().launch_context.on_denied;
  for (int i = 0; i < 100; ++i)
    deny("same.test");
  for (int i = 0; i < 100; ++i)
    deny(fmt::format("{}.test", i));
  const auto details = each(EntryType::notice, "detail");
  CHECK(details.size() == 20);
  CHECK(std::count(details.begin(), details.end(), "same.test") == 3);
  CHECK(each(EntryType::notice, "code").back() == "network_denied");
  CHECK(each(EntryType::notice, "turn").back() == "1");

  advance(1min);
  deny("later.test");
  CHECK(each(EntryType::notice, "detail").back() == "later.test");
}

TEST_CASE_METHOD(SealedStory, "A refusal outside a turn has none, and an old one is dropped",
                 "[S5]") {
  go_live();
  const auto deny = files().launch_context.on_denied;
  deny("first.test");
  CHECK(each(EntryType::notice, "turn") == Names{""});
  done(retire());
  go_live();
  deny("late.test");
  CHECK(each(EntryType::notice, "detail") == Names{"first.test"});
}

TEST_CASE_METHOD(SealedStory, "Trees that pass a limit together end their turn for good", "[S6]") {
  const auto [limit, key] = GENERATE(std::pair{&Limits::memory_bytes, "limits.memoryBytes is 10"},
                                     std::pair{&Limits::processes, "limits.processes is 10"});
  settings.limits.*limit = 10;
  put();
  put({"other"}, settings);
  done(send(msg::Start{{"other"}}));
  auto& asked = begin_turn();
  files().launch_context.on_measured({{1}, 9, 9});
  files().launch_context.on_measured({{1}, 0, 0});
  files().launch_context.on_measured({{2}, 4, 4});
  agent().launch_context.on_measured({{3}, 6, 6});
  CHECK(status().resources == ResourceUse{10, 10});
  CHECK_FALSE(asked.answered());

  agent().launch_context.on_measured({{3}, 7, 7});
  // A guard kills a tree that passes the limit by itself.
  if (GENERATE(true, false))
    agent().die();
  CHECK(failure_of(done(asked)) == "limit_exceeded");
  CHECK_THAT(asked.value().error->detail, Contains(key));
  CHECK(each(EntryType::turn_resumed, "turn").empty());
  CHECK(status().state == RoomState::idle);
  CHECK(status().last_error->code == Errc::limit_exceeded);
  CHECK(done(send(msg::Inspect{{"other"}})).value().state == RoomState::live);
}

TEST_CASE_METHOD(SealedStory, "The disk is measured now and then, and only under a limit", "[S6]") {
  go_live();
  CHECK(asked("measure disk") == 0);
  CHECK_FALSE(agent().launch_context.on_measured);
  CHECK(status().resources == ResourceUse{});

  settings.limits.disk_bytes = 1000;
  world().disk_bytes() = 1000;
  put();
  auto& running = begin_turn();
  advance(9s);
  CHECK(asked("measure disk") == 5);
  CHECK(status().resources == ResourceUse{.disk_bytes = 1000});
  world().disk_bytes() = 1001;
  advance(1s);
  CHECK(failure_of(running) == "limit_exceeded");
  CHECK(done(start()).outcome() == "limit_exceeded");
  CHECK(leftovers().empty());
}

} // namespace
} // namespace roomhost::test
