// A test of code that uses a host. Its resolver and its tool are really called, while servers, the
// agent and time are fakes, so a five-minute deadline takes no time. Any test framework will do.
#include <roomhost/testkit.hpp>

#include <iostream>

using namespace roomhost;

/// The code under test: each start gets a new token, and an approval waits for a person.
struct Desk {
  Result<void> open(Host& host, const RoomId& room) {
    const auto resolve = [this](ResolveRequest, std::stop_token, Handler<ResolvedServers> done) {
      const Headers headers{{"Authorization", "Bearer " + std::to_string(++tokens)}};
      done(ResolvedServers{{{"crm", HttpServer{"https://crm.test/mcp", headers}}}});
    };
    const auto approve = [this](FunctionCall, std::stop_token stop, Handler<Json> done) {
      withdrawn = std::move(stop);
      decide = std::move(done);
    };
    return host.put(
        room, "/work/" + room.value,
        {.resolver = function_resolver(resolve),
         .own_servers = {function_server("desk", {{.name = "approve", .run = approve}})}});
  }

  int tokens = 0;
  std::stop_token withdrawn;
  Handler<Json> decide;
};

void check(bool holds, const std::string& what) {
  if (!holds)
    throw testkit::Failure{"it is not true that " + what};
  std::cout << "ok  " << what << '\n';
}

int main() {
  Desk desk;
  std::vector<Result<ToolResult>> answers;
  const auto record = [&](Result<ToolResult> answer) { answers.push_back(std::move(answer)); };
  testkit::ScriptedHost script;
  auto& host = script.host();
  const RoomId room{"lobby"};
  check(static_cast<bool>(desk.open(host, room)), "the settings are valid");

  host.call(room, {.tool = "desk__approve"}, record);
  script.advance(std::chrono::minutes{4});
  check(desk.decide && answers.empty(), "an approval waits for its person");
  script.advance(std::chrono::minutes{1});
  check(answers.at(0).error().code == Errc::timed_out && desk.withdrawn.stop_requested(),
        "after five minutes it is withdrawn");
  desk.decide(text_result("approved"));
  script.run();
  check(answers.size() == 1, "a late decision reaches no one");

  script.hold("close crm");
  host.retire(room, RetireMode::now, nullptr);
  host.call(room, {.tool = "crm__echo"}, record);
  script.run();
  check(desk.tokens == 1, "no token is issued while the last one is still in use");
  script.release("close crm");
  script.run();
  check(result_text(answers.at(1)->result) == "Bearer 2", "the next call has the next token");
}
