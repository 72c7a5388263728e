#include "actors/real/omp_host.hpp"

#include <roomhost/messages/functions.hpp>

#include <thread>

namespace roomhost::test {
namespace {

using Catch::Contains;

/// A room whose server `desk` has the tool `wait`, which answers only when the test does.
struct WaitingTool {
  struct Begun {
    FunctionCall call;
    std::stop_token stop;
    Handler<Json> done;
  };

  RoomSettings settings() {
    const auto wait = [this](FunctionCall call, std::stop_token stop, Handler<Json> done) {
      begun.push_back({std::move(call), std::move(stop), std::move(done)});
    };
    auto made = settings_with({});
    made.own_servers = {function_server("desk", {{.name = "wait", .run = wait}})};
    return made;
  }

  Pending<ToolResult> begin(const RoomId& room, std::string arguments = "{}") {
    const auto before = begun.size();
    auto call = real.begin_call(room, "desk__wait", std::move(arguments));
    real.run_until("the function to be called", [&] { return begun.size() > before; });
    return call;
  }

  std::vector<Begun> begun;
  RealHost real;
};

TEST_CASE_METHOD(WaitingTool, "a function learns who calls and answers from any thread",
                 "[T1][T10]") {
  const auto room = real.put("room", settings());
  const std::string arguments = R"({"z":9007199254740993,"price":1.10})";
  const auto call = begin(room, arguments);
  CHECK(begun[0].call.room == room);
  CHECK(begun[0].call.generation == Generation{1});
  CHECK(begun[0].call.workspace == real.workspace(room));
  CHECK(begun[0].call.arguments.text() == arguments);

  std::thread{[&] {
    begun[0].done(text_result("first"));
    begun[0].done(text_result("second"));
  }}.join();
  CHECK(result_text(must(real.wait(call)).result) == "first");
}

TEST_CASE_METHOD(WaitingTool, "an ACP agent calls a function at its endpoint", "[K1]") {
  auto with_agent = settings();
  with_agent.agent = {.command = {"node", source_path("tests/peers/acp-agent.mjs")},
                      .kind = AgentKindId::acp};
  const auto turn = real.begin_turn(real.put("room", with_agent), R"(CALL desk_wait {"a":1})");
  real.run_until("the function to be called", [&] { return !begun.empty(); });
  CHECK(begun[0].call.arguments.text() == R"({"a":1})");
  begun[0].done(text_result("from C++"));
  CHECK(must(real.wait(turn)).text == "from C++");
}

TEST_CASE_METHOD(WaitingTool, "a cancel and the deadline each stop a function", "[T3][T4]") {
  auto impatient = settings();
  impatient.own_servers[0].call_timeout = Millis{1000};
  const auto cancelled = begin(real.put("patient", settings()));
  const auto overdue = begin(real.put("impatient", impatient));

  must_fail(real.wait(overdue), Errc::timed_out);
  real.run_until("the overdue call to stop", [&] { return begun[1].stop.stop_requested(); });
  CHECK_FALSE(begun[0].stop.stop_requested());
  cancelled.operation.cancel();
  must_fail(real.wait(cancelled), Errc::cancelled);
  real.run_until("the cancelled call to stop", [&] { return begun[0].stop.stop_requested(); });
}

TEST_CASE_METHOD(WaitingTool, "a retirement fences a function", "[T5]") {
  const auto room = real.put("room", settings());
  const auto fenced = begin(room);
  must(real.retire(room));
  CHECK(begun[0].stop.stop_requested());
  must_fail(real.wait(fenced), Errc::generation_retired);

  const auto next = begin(room);
  begun[0].done(text_result("late"));
  begun[1].done(text_result("timely"));
  CHECK(text_of(must(real.wait(next))) == "timely");
  CHECK(begun[1].call.generation == Generation{2});
}

TEST_CASE_METHOD(WaitingTool, "a function meets the room's limits", "[T2][T8]") {
  auto narrow = settings();
  narrow.limits.pending_calls = 1;
  narrow.limits.result_bytes = kib;
  narrow.limits.json_depth = 16;
  const auto room = real.put("room", narrow);
  const auto [answer, key] = GENERATE(table<Json, std::string>({
      {text_result(std::string(kib, 'x')), "resultBytes"},
      {text_result(std::string(5 * mib, 'x')), "resultBytes"},
      {*Json::parse(R"({"a":)" + std::string(20, '[') + std::string(20, ']') + "}"), "jsonDepth"},
  }));

  const auto call = begin(room);
  must_fail(real.call(room, "desk__wait"), Errc::at_capacity);
  begun.at(0).done(answer);
  CHECK_THAT(must_fail(real.wait(call), Errc::limit_exceeded).detail, Contains(key));
  CHECK(begun.size() == 1);
}

TEST_CASE_METHOD(WaitingTool, "a denied function is neither listed nor called", "[C10]") {
  auto denying = settings();
  denying.tool_policy.deny = {"desk/w*"};
  const auto room = real.put("room", denying);

  CHECK(must(real.tools(room))->empty());
  must_fail(real.call(room, "desk__wait"), Errc::unknown_tool);
  must_fail(real.call(room, "mcp__desk_wait"), Errc::unknown_tool);
  CHECK(begun.empty());
}

TEST_CASE_METHOD(WaitingTool, "own servers join a resolver's and cannot be replaced", "[R3]") {
  const FaultServer crm{real, "crm", {"--tool", "find"}};
  std::vector answer{crm.spec};
  auto resolving = settings();
  resolving.resolver = function_resolver(
      [&](const auto&, const auto&, const auto& done) { done(ResolvedServers{answer}); });
  const auto room = real.put("room", resolving);
  CHECK(names_of(must(real.tools(room))) == std::vector<std::string>{"crm__find", "desk__wait"});

  must(real.retire(room));
  answer[0].name = "desk";
  CHECK_THAT(must_fail(real.start(room), Errc::resolver_failed).detail, Contains("desk"));
}

TEST_CASE("a function that fails or throws or forgets fails only its own call", "[T1][P5]") {
  const auto with = [](std::string name, std::function<void(const Handler<Json>&)> body) {
    return FunctionTool{.name = std::move(name),
                        .run = [body = std::move(body)](const auto&, const auto&,
                                                        const auto& done) { body(done); }};
  };
  RealHost real;
  const auto room = real.put(
      "room",
      settings_with({function_server(
          "desk", {with("fails",
                        [](const auto& done) {
                          done(Error{Errc::internal, "no stock"});
                        }),
                   with("throws", [](const auto&) { throw std::runtime_error{"tok-secret"}; }),
                   with("forgets", [](const auto&) {}),
                   with("babbles", [](const auto& done) { done(Json{}); }),
                   with("declines", [](const auto& done) { done(error_result("not today")); })})}));
  const auto cause = [&](const std::string& tool) {
    return must_fail(real.call(room, "desk__" + tool), Errc::server_failed).detail;
  };

  CHECK_THAT(cause("fails"), Contains("no stock"));
  CHECK_THAT(cause("throws"), Contains("threw") && !Contains("tok-secret"));
  CHECK_THAT(cause("forgets"), Contains("without an answer"));
  CHECK_THAT(cause("babbles"), Contains("not an object"));
  CHECK(must(real.call(room, "desk__declines")).result["isError"].is_true());
}

TEST_CASE("functions that no room could serve are refused at once") {
  const ToolFunction run = [](const auto&, const auto&, const auto&) {};
  const auto [server, delivery, cause] = GENERATE_REF(table<ServerSpec, Delivery, std::string>({
      {ServerSpec{"desk", FunctionServer{}}, Delivery::bridge, "null"},
      {function_server("desk", {{.run = run}}), Delivery::bridge, "no name"},
      {function_server("desk", {{.name = "a"}}), Delivery::bridge, "no function"},
      {function_server("desk", {{"a", "", "{", run}}), Delivery::bridge, "schema"},
      {function_server("desk", {{"a", "", "{}", run}, {"a", "", "{}", run}}), Delivery::bridge,
       "two tools"},
      {function_server("desk", {{"a", "", "{}", run}}), Delivery::native, "\"bridge\""},
  }));
  RoomSettings settings;
  settings.agent =
      AgentSpec{.model = "any", .base_url = "http://127.0.0.1/v1", .delivery = delivery};
  if (GENERATE(true, false))
    settings.own_servers = {server};
  else
    settings.platform = PlatformSpec{.name = "desk", .server = server};

  RealHost real;
  const auto refused = real.host().put({"room"}, real.dir() / "room", settings);
  CHECK_THAT(must_fail(refused, Errc::invalid_config).detail, Contains("desk") && Contains(cause));
}

TEST_CASE("the agent reads a function's result but not the cause of its failure", "[T7][P6]") {
  const auto greet = [](const FunctionCall& call, const auto&, const Handler<Json>& done) {
    if (const auto name = call.arguments["name"]; name.is_string())
      done(text_result("Hello " + name.string()));
    else
      done(Error{Errc::internal, "the ledger is down"});
  };
  OmpHost real;
  auto settings = real.settings();
  settings.own_servers = {function_server("desk", {{.name = "greet", .run = greet}})};

  CHECK_THAT(real.say(real.put("room", settings), "CALL greet {\"name\":\"you\"}\nCALL greet"),
             Contains("RESULT: Hello you") && Contains("failed") && !Contains("ledger"));
}

} // namespace
} // namespace roomhost::test
