#include "story.hpp"

#include <fmt/core.h>

namespace roomhost::test {
namespace {

constexpr std::string_view discovery =
    R"({"supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true}}})";
constexpr std::string_view sampling_capability = R"({"sampling":{}})";
constexpr std::string_view wants_a_sample =
    R"({"resultType":"input_required","requestState":"s1","inputRequests":)"
    R"({"idea":{"method":"sampling/createMessage","params":{"maxTokens":9}}}})";

/// The test speaks for `files` in all but its tools, and its calls wait for the test's answer.
struct UpstreamStory : Story {
  UpstreamStory() {
    settings.limits.idle_timeout = 0s;
    hold("files: call *");
  }

  ServerSpec& spec() { return world().resolver_answer.servers.front(); }

  /// With no method: the responses.
  std::vector<Json> sent(std::string_view method = "") {
    run();
    auto messages = files().heard();
    std::erase_if(messages, [&](const Json& each) { return each["method"].string() != method; });
    return messages;
  }

  Json last_sent(std::string_view method = "") {
    const auto messages = sent(method);
    REQUIRE_FALSE(messages.empty());
    return messages.back();
  }

  void respond(std::string_view method, std::string_view key, std::string_view body) {
    const auto request = last_sent(method);
    say(fmt::format(R"({{"id":{},"{}":{}}})", request["id"].text(), key, body));
  }

  void say(std::string message) {
    files().write(std::move(message));
    run();
  }

  void ask_for_a_sample(int id = 7) {
    say(fmt::format(R"({{"id":{},"method":"sampling/createMessage","params":{{}}}})", id));
  }

  void go_live_modern() {
    spec().era.reset();
    hold("files: discover");
    auto& started = start();
    respond("server/discover", "result", discovery);
    REQUIRE(started.outcome() == "ok");
  }

  void acknowledge_listen() {
    say(fmt::format(R"({{"method":"notifications/subscriptions/acknowledged","params":)"
                    R"({{"_meta":{{"io.modelcontextprotocol/subscriptionId":{}}}}}}})",
                    last_sent("subscriptions/listen")["id"].text()));
  }

  Replies<ToolResult>& call_with(CallContext context) {
    msg::Call request{.room = room, .tool = "files__echo"};
    request.context = std::make_shared<const CallContext>(std::move(context));
    return done(send(std::move(request)));
  }

  Replies<ToolResult>& call_as(std::uint64_t who, std::string_view takes = sampling_capability) {
    return call_with({ClientId{who}, Json::trusted(std::string{takes})});
  }
};

std::size_t requests_to(const Replies<ToolResult>& caller) {
  return caller.heard<InputRequest>().size();
}

} // namespace

// -- Eras -----------------------------------------------------------------------------------------

TEST_CASE_METHOD(UpstreamStory, "a legacy server is probed only at a room's first start", "[era]") {
  spec().era.reset();
  go_live();
  files().die();
  advance(1s);
  done(retire());
  go_live();
  CHECK(asked("files: initialize") == 3);
  CHECK(asked("files: discover") == 1);
}

TEST_CASE_METHOD(UpstreamStory, "a server that the probe kills starts again at once", "[era]") {
  spec().era.reset();
  hold("files: discover");
  auto& events = watch();
  auto& started = start();
  fail("files: discover");
  advance(1ms);
  CHECK(started.outcome() == "ok");
  CHECK(asked("files: discover") == 1);
  for (const auto& change : events.seen<event::ServerChanged>())
    CHECK(change.state != ServerState::failed);
}

TEST_CASE_METHOD(UpstreamStory, "a server that dies without the probe too fails", "[era][L9]") {
  spec().era.reset();
  hold("files: initialize");
  auto& started = start();
  fail("files: initialize");
  advance(1ms);
  fail("files: initialize");
  CHECK_THAT(done(started).error().detail, Contains("status 1"));
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(UpstreamStory, "a server that ignores the probe loses half a second", "[era]") {
  spec().era.reset();
  hold("files: discover");
  auto& started = start();
  advance(499ms);
  CHECK_FALSE(started.answered());
  advance(1ms);
  CHECK(started.outcome() == "ok");
}

TEST_CASE_METHOD(UpstreamStory, "a server is probed again once its era stops working", "[era]") {
  spec().era.reset();
  go_live();
  hold("files: initialize");
  hold("files: discover");
  auto& caller = call_as(1);
  const auto* refusal = R"({"code":-32022,"message":"no","data":{"supported":["2026-07-28"]}})";
  respond("tools/call", "error", refusal);
  respond("initialize", "error", refusal);
  respond("server/discover", "result", discovery);
  CHECK(
      last_sent("tools/call")["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].equals(
          "2026-07-28"));
  respond("tools/call", "error", refusal);
  CHECK(caller.error().upstream.empty());
  CHECK(sent("tools/call").size() == 2);
}

TEST_CASE_METHOD(UpstreamStory, "a listen that ends is made again, and the tools are listed again",
                 "[era][C11]") {
  go_live_modern();
  acknowledge_listen();
  advance(1min);
  const auto listings = asked("files: list");
  respond("subscriptions/listen", "result", R"({"resultType":"complete"})");
  advance(250ms);
  REQUIRE(sent("subscriptions/listen").size() == 2);
  acknowledge_listen();
  advance(100ms);
  CHECK(asked("files: list") == listings + 1);

  respond("subscriptions/listen", "error", R"({"code":-32601,"message":"no"})");
  advance(1h);
  CHECK(sent("subscriptions/listen").size() == 2);
}

// -- A legacy server's requests -------------------------------------------------------------------

TEST_CASE_METHOD(UpstreamStory, "a request reaches the one caller, and one answer goes back",
                 "[relay]") {
  auto& caller = call_as(1);
  ask_for_a_sample(0);
  const auto request = caller.heard<InputRequest>().at(0);
  CHECK(request.server == "files");
  request.answer(Json::trusted(R"({"n":1.10})"));
  request.answer(Json::trusted("{}"));
  CHECK(last_sent().text() == R"({"jsonrpc":"2.0","id":0,"result":{"n":1.10}})");
  CHECK(sent().size() == 1);
}

TEST_CASE_METHOD(UpstreamStory, "a request that may be another client's reaches nobody",
                 "[relay][T5]") {
  const bool anonymous = GENERATE(false, true);
  auto& first = call_as(anonymous ? 0 : 1);
  auto& second = call_as(anonymous ? 0 : 2);
  ask_for_a_sample();
  CHECK(last_sent()["error"].is_object());

  client().leave(first);
  advance(59s);
  ask_for_a_sample();
  CHECK(sent().size() == 2);
  CHECK(requests_to(first) + requests_to(second) == 0);

  if (GENERATE(false, true))
    advance(1s);
  else
    files().answer(0, "{}");
  ask_for_a_sample();
  CHECK(requests_to(second) == 1);
}

TEST_CASE_METHOD(UpstreamStory, "a request on a call's own stream reaches that call alone",
                 "[relay][T5]") {
  auto& first = call_as(1);
  auto& second = call_as(2);
  const auto request = Json::trusted(R"({"id":1,"method":"sampling/createMessage"})");
  files().deliver(Related{files().calls()[0].id, request});
  run();
  CHECK(requests_to(first) == 1);

  client().leave(first);
  CHECK(last_sent()["error"].is_object());
  files().deliver(Related{files().calls()[0].id, request});
  first.heard<InputRequest>().at(0).answer(Json::trusted("{}"));
  CHECK(sent().size() == 2);
  CHECK(last_sent()["error"].is_object());
  CHECK(requests_to(second) == 0);
}

TEST_CASE_METHOD(UpstreamStory, "a request outlives a call of its client that did not cause it",
                 "[relay]") {
  auto& slow = call_as(1);
  auto& quick = call_as(1);
  ask_for_a_sample();
  REQUIRE(requests_to(quick) == 1);
  files().answer(1, "{}");
  CHECK(sent().empty());
  CHECK(requests_to(slow) == 1);
}

TEST_CASE_METHOD(UpstreamStory, "a server gets only what its spec and the caller both allow",
                 "[relay]") {
  spec().sampling = GENERATE(false, true);
  auto& caller = call_as(1, spec().sampling ? R"({"elicitation":{}})" : sampling_capability);
  CHECK(last_sent("initialize")["params"]["capabilities"]["sampling"].present() == spec().sampling);
  ask_for_a_sample();
  say(R"({"id":8,"method":"elicitation/create","params":{"mode":"url"}})");
  say(R"({"id":9,"method":"roots/list"})");
  REQUIRE(sent().size() == 3);
  for (const auto& response : sent())
    CHECK(response["error"]["code"].integer() == -32601);
  CHECK(caller.asides.empty());
}

TEST_CASE_METHOD(UpstreamStory, "with no caller to ask, the root is the workspace", "[relay]") {
  spec().roots = true;
  go_live();
  say(R"({"id":1,"method":"roots/list"})");
  CHECK(last_sent()["result"]["roots"].elements().at(0)["uri"].equals("file:///work/r"));
  auto& caller = call_as(1, R"({"roots":{}})");
  say(R"({"id":2,"method":"roots/list"})");
  CHECK(requests_to(caller) == 1);
}

TEST_CASE_METHOD(UpstreamStory, "a server's requests are bounded, even if it withdraws them",
                 "[relay][P4]") {
  settings.limits.input_requests = 2;
  put();
  auto& caller = call_as(1);
  const bool withdraws = GENERATE(false, true);
  for (int id = 0; id < 3; ++id) {
    ask_for_a_sample(id);
    if (withdraws)
      say(fmt::format(R"({{"method":"notifications/cancelled","params":{{"requestId":{}}}}})", id));
  }
  CHECK(requests_to(caller) == 2);
  CHECK(caller.heard<InputWithdrawn>().size() == (withdraws ? 2U : 0U));
  CHECK_THAT(last_sent()["error"]["message"].string(), Contains("limits.inputRequests"));
}

TEST_CASE_METHOD(UpstreamStory, "an answer never reaches a later process or session",
                 "[relay][T5]") {
  auto& caller = call_as(1);
  ask_for_a_sample();
  if (GENERATE(false, true))
    files().die();
  else
    files().deliver(RequestFailed{{}, RequestFailed::Cause::session_expired});
  advance(1s);
  REQUIRE(asked("files: initialize") == 2);
  caller.heard<InputRequest>().at(0).answer(Json::trusted("{}"));
  CHECK(sent().empty());
}

TEST_CASE_METHOD(UpstreamStory, "a call's logs reach its caller from the level that it wants",
                 "[relay]") {
  auto& caller = call_with({.client = {1}, .takes_logs = true, .log_level = Severity::warning});
  const auto log = [&](std::string_view level) {
    say(fmt::format(R"({{"method":"notifications/message","params":{{"level":"{}"}}}})", level));
  };
  log("info");
  log("warning");
  call_as(2);
  log("error");
  REQUIRE(caller.heard<Notice>().size() == 1);
  CHECK(caller.heard<Notice>()[0].params["level"].equals("warning"));
}

// -- A modern server's rounds ---------------------------------------------------------------------

TEST_CASE_METHOD(UpstreamStory, "the room plays the rounds for a caller that does not", "[relay]") {
  go_live_modern();
  auto& caller = call_as(1);
  auto& other = call_as(2);
  files().answer(0, wants_a_sample);
  done(caller).heard<InputRequest>().at(0).answer(Json::trusted(R"({"model":"m"})"));
  const auto again = last_sent("tools/call");
  CHECK(again["params"]["requestState"].equals("s1"));
  CHECK(again["params"]["inputResponses"].text() == R"({"idea":{"model":"m"}})");
  CHECK(files().calls().at(2).id != files().calls()[0].id);
  files().answer(2, R"({"resultType":"complete","content":[]})");
  CHECK(done(caller).value().result.text() == R"({"content":[]})");
  CHECK(other.asides.empty());
}

TEST_CASE_METHOD(UpstreamStory, "a caller that plays the rounds gets them as they are", "[relay]") {
  go_live_modern();
  auto& caller = call_with({.capabilities = Json::trusted(std::string{sampling_capability}),
                            .plays_rounds = true,
                            .request_state = Json::trusted(R"("s0")")});
  CHECK(last_sent("tools/call")["params"]["requestState"].equals("s0"));
  files().answer(0, wants_a_sample);
  CHECK(done(caller).value().result.text() == wants_a_sample);
  CHECK(caller.asides.empty());
}

TEST_CASE_METHOD(UpstreamStory,
                 "a round that gets no answer ends the call, which is not sent again",
                 "[relay][L11]") {
  go_live_modern();
  const std::string how = GENERATE("incapable", "refuses", "leaves");
  auto& caller = call_as(1, how == "incapable" ? "{}" : sampling_capability);
  files().answer(0, wants_a_sample);
  run();
  if (how == "refuses")
    caller.heard<InputRequest>().at(0).answer(Error{Errc::forbidden, "no"});
  if (how == "leaves") {
    client().leave(caller);
    done(caller).heard<InputRequest>().at(0).answer(Json::trusted("{}"));
  }
  CHECK(sent("tools/call").size() == 1);
  CHECK(caller.outcome() == (how == "leaves" ? "waiting" : "server_failed"));
  CHECK(status().pending_calls == 0);
}

TEST_CASE_METHOD(UpstreamStory, "rounds without end are paced and cut off", "[relay][P4]") {
  go_live_modern();
  auto& caller = call_as(1);
  for (std::size_t round = 0; round < 33; ++round) {
    files().answer(round, R"({"resultType":"input_required","requestState":"later"})");
    CHECK(sent("tools/call").size() == round + 1);
    advance(250ms);
  }
  CHECK(caller.outcome() == "limit_exceeded");
}

} // namespace roomhost::test
