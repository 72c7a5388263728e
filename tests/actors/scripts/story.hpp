#pragma once

#include <roomhost/actors/world_messages.hpp>
#include <roomhost/testkit/script.hpp>

#include <catch2/catch.hpp>

namespace roomhost::test {

using namespace testkit;
using namespace std::chrono_literals;
using Catch::Contains;
using Names = std::vector<std::string>;

/// A script about one room, whose resolver gives it the server `files`. `settings` is its spec from
/// the next `put` on.
struct Story : Script {
  explicit Story(std::size_t max_live_generations = 0) : Script{max_live_generations} {
    settings.resolver = fake_resolver();
    world().resolver_answer.servers = {stdio_server("files")};
    put();
  }

  using Script::put;
  void put() { put(room, settings); }

  void with_agent() {
    settings.agent = fake_agent();
    put();
  }

  /// Leaves the room live.
  void go_live() {
    put();
    auto& started = start();
    run();
    REQUIRE(started.outcome() == "ok");
  }

  /// Leaves a turn running until `agent: finish` is released.
  Replies<TurnOutcome>& running_turn() {
    with_agent();
    hold("agent: finish");
    auto& begun = turn();
    run();
    REQUIRE(agent().running());
    return begun;
  }

  /// Leaves a call at the server until `files: call echo` is released.
  Replies<ToolResult>& pending_call() {
    hold("files: call *");
    auto& begun = call();
    run();
    return begun;
  }

  Replies<void>& start() { return send(msg::Start{room}); }
  Replies<void>& retire(RetireMode mode = RetireMode::now) {
    return send(msg::Retire{room, {}, mode});
  }
  Replies<void>& watch() { return send(msg::Watch{room}); }
  Replies<TurnOutcome>& turn(std::string prompt = "hello") {
    return send(msg::Turn{room, {}, {std::move(prompt)}});
  }
  Replies<ToolResult>& call(std::string tool = "files__echo", std::string arguments = "{}") {
    return send(
        msg::Call{room, {}, {}, std::move(tool), Json::trusted(std::move(arguments)), true});
  }

  /// Runs until the request is answered or nothing more can happen.
  template <class T>
  Replies<T>& done(Replies<T>& replies) {
    run();
    return replies;
  }

  RoomStatus status() { return done(send(msg::Inspect{room})).value(); }

  Names tool_names() {
    Names names;
    for (const auto& tool : *done(send(msg::ListTools{room})).value())
      names.push_back(tool.name);
    return names;
  }

  FakeServer& files() { return world().server("files"); }
  FakeAgent& agent() { return world().agent(); }
  Names leftovers() {
    run();
    return world().leftovers();
  }

  RoomId room{"r"};
  RoomSettings settings;
};

/// Which credential the server that answered had.
inline std::string served_with(const Replies<ToolResult>& call) {
  return call.value().result["content"].elements().at(0)["text"].string();
}

} // namespace roomhost::test
