#include "http_rig.hpp"

#include <roomhost/messages/json/writer.hpp>

#include <fmt/core.h>

#include <sys/resource.h>

#include <sys/resource.h>

namespace roomhost::test {
namespace {

using Catch::Contains;
using Failure = RequestFailed::Cause;

std::string scripted_reply(int status, std::string_view body,
                           std::string_view type = "application/json") {
  return JsonObject{}.add("status", status).add("body", body).add("type", type).take();
}

std::size_t peak_memory_bytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * kib;
}

} // namespace

TEST_CASE("a session's id and version go on every later request") {
  HttpRig rig;
  HttpProbe probe{rig, {rig.url("/mcp?get=open"), {{"accept", "text/plain"}, {"X-Key", "k"}}}};
  probe.shake_hands();
  CHECK(probe.call("echo", R"({"n":1})")["result"].text() == R"({"n":1})");
  CHECK(rig.seen("event", "accepted").size() == 1);
  CHECK(probe.call("echo", R"({"sse":true})")["result"]["sse"].is_true());
  rig.request("GET");
  probe.close();

  const auto first = rig.request("initialize");
  CHECK_FALSE(first["headers"]["mcp-session-id"].present());
  CHECK(first["headers"]["accept"].string() == "application/json, text/event-stream");
  for (const auto* method : {"notifications/initialized", "echo", "GET", "DELETE"}) {
    const auto later = rig.request(method);
    CHECK(later["headers"]["mcp-session-id"].string() == "s1");
    CHECK(later["headers"]["mcp-protocol-version"].string() == "2025-11-25");
    CHECK(later["headers"]["x-key"].string() == "k");
  }
}

TEST_CASE("connections are used again after JSON and SSE replies") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  for (int i = 0; i < 40; ++i)
    probe.call("echo", i % 2 == 0 ? "{}" : R"({"sse":true})");
  std::set<std::string> sockets;
  for (const auto& request : rig.requests("echo"))
    sockets.emplace(request["socket"].text());
  CHECK(sockets.size() <= 5);
}

TEST_CASE("a stream that stays open after its response is let go") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  probe.call("linger");
  rig.until([&] { return !rig.seen("event", "abandoned").empty(); });
  CHECK(probe.received.empty());
}

TEST_CASE("a request whose connection drops ran once and its outcome is unknown", "[fault9]") {
  const auto* params =
      GENERATE("{}", R"({"after":"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"})",
               R"({"after":"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: {"})");
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  probe.call("echo");
  const auto request = probe.ask("drop", params);
  const auto failed = probe.next<RequestFailed>();
  CHECK(failed.request == request);
  CHECK(failed.cause == Failure::unknown_outcome);
  probe.call("echo");
  CHECK(rig.requests("drop").size() == 1);
}

TEST_CASE("a request that could not connect was not sent and a bad URL ends the channel") {
  HttpRig rig;
  const DeafPort port{false};
  HttpProbe refused{rig, HttpServer{port.url()}};
  refused.initialize();
  CHECK(refused.next<RequestFailed>().cause == Failure::not_sent);
  HttpProbe invalid{rig, HttpServer{"ws://127.0.0.1/"}};
  CHECK_THAT(invalid.next<ChannelEnded>().detail, Contains("not a valid http or https URL"));
  invalid.close();
}

TEST_CASE("each reply that is not a response fails its request with the cause", "[P5]") {
  HttpRig rig;
  HttpProbe probe{rig, {rig.url("/mcp", "http://me:pw@127.0.0.1"), {{"X-Key", "hunter2"}}}};
  probe.shake_hands();
  const auto failure = [&](const std::string& params, Failure cause = Failure::unknown_outcome) {
    const auto request = probe.ask("reply", params);
    const auto failed = probe.next<RequestFailed>();
    CHECK(failed.request == request);
    CHECK(failed.cause == cause);
    return failed.detail;
  };
  CHECK(failure(scripted_reply(503, "no\nhunter2 Basic bWU6cHc=")) ==
        "answered HTTP 503: no *** ***");
  CHECK(failure(scripted_reply(502, "<p>/mcp</p>", "text/html")) == "answered HTTP 502");
  CHECK(failure(scripted_reply(500, std::string(mib, 'x'))) == "answered HTTP 500");
  CHECK(failure(scripted_reply(202, "")) == "answered HTTP 202 with no response");
  CHECK_THAT(failure(scripted_reply(200, "<p>", "text/html")), Contains("text/html"));
  CHECK_THAT(failure(scripted_reply(200, R"({"id":null,"error":"hunter2"})")), Contains("***"));
  CHECK_THAT(failure(scripted_reply(400, R"({"id":999,"error":{}})")), Contains("HTTP 400"));
  CHECK_THAT(failure(scripted_reply(200, ": bye\n\n", "text/event-stream")),
             Contains("without the response"));
  failure(scripted_reply(401, R"({"id":$ID,"error":{}})"), Failure::unauthorized);
  failure(scripted_reply(400, "Server not initialized"), Failure::session_expired);
}

TEST_CASE("a JSON-RPC error is delivered whatever status carries it") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  for (const int status : {200, 400, 403, 500}) {
    const auto reply = scripted_reply(status, R"({"id":$ID,"error":{"code":-32602}})");
    CHECK(probe.call("reply", reply)["error"]["code"].integer() == -32602);
  }
}

TEST_CASE("a refused handshake is tried over SSE only when no type was given") {
  HttpRig rig;
  const auto detail = [&](int status, HttpTransport transport) {
    HttpProbe probe{rig, {rig.url(fmt::format("/mcp?initialize={}", status)), {}, transport}};
    probe.initialize();
    return probe.next<RequestFailed>().detail;
  };
  for (const int status : {400, 404, 405})
    CHECK_THAT(detail(status, HttpTransport::unstated),
               Contains(fmt::format("HTTP {}; asked for HTTP+SSE, it answered HTTP 404", status)));
  CHECK(detail(404, HttpTransport::streamable) == "answered HTTP 404");
  CHECK(detail(500, HttpTransport::unstated) == "answered HTTP 500");
}

TEST_CASE("an event stream that names no endpoint leaves the refusal standing") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp?initialize=400&stateless&get=open"};
  probe.initialize();
  SECTION("after a time") {
    CHECK(probe.next<RequestFailed>().detail ==
          "answered HTTP 400; asked for HTTP+SSE, it named no endpoint");
  }
  SECTION("and is closed with its channel") {
    rig.request("GET");
  }
  probe.close();
}

TEST_CASE("a connection that finds no descriptor may be tried again") {
  HttpRig rig;
  // The C library settles that name by itself, with no query.
  const auto base = GENERATE(as<std::string>{}, "http://127.0.0.1", "http://localhost",
                             "https://127.0.0.1", "http://empty..label");
  const auto transport = GENERATE(HttpTransport::streamable, HttpTransport::sse);
  HttpProbe probe{rig, {rig.url("/mcp", base), {}, transport}};
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  probe.initialize();
  rig.until([&] { return !probe.received.empty(); });
  setrlimit(RLIMIT_NOFILE, &usual);
  const auto check = [](const auto& failure) {
    CHECK_THAT(failure.detail, Contains("too many open files"));
    CHECK(failure.retryable);
  };
  if (transport == HttpTransport::sse)
    check(probe.next<ChannelEnded>());
  else
    check(probe.next<RequestFailed>());
}

TEST_CASE("a result at the limit is intact and one past it names its request", "[fault12][T8]") {
  const bool sse = GENERATE(false, true);
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  const auto sized = [&](std::size_t bytes) {
    return JsonObject{}.add("bytes", bytes).add("sse", sse).take();
  };
  const auto request = probe.ask("sized", sized(HttpProbe::limit + 1));
  const auto unreadable = probe.next<Unreadable>();
  CHECK(unreadable.cause == Unreadable::Cause::too_large);
  CHECK(unreadable.answers == request);
  for (const auto bytes : {65 * kib, mib, HttpProbe::limit}) {
    const auto response = probe.call("sized", sized(bytes));
    CHECK(response.text().size() == bytes);
    CHECK(response["result"].string().find_first_not_of('x') == std::string::npos);
  }
}

TEST_CASE("a huge reply with no id takes bounded memory and names its request", "[fault12][P4]") {
  const bool sse = GENERATE(false, true);
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  const auto before = peak_memory_bytes();
  const auto request =
      probe.ask("endless", JsonObject{}.add("mebibytes", 96).add("sse", sse).take());
  if (sse)
    CHECK_FALSE(probe.next<Unreadable>().answers);
  CHECK(probe.next<Unreadable>().answers == request);
  CHECK(peak_memory_bytes() - before < 64 * mib);
  probe.call("echo");
}

TEST_CASE("a malformed or too deep reply names its request") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  const auto cause = [&](std::string_view body, std::string_view type = "application/json") {
    const auto request = probe.ask("reply", scripted_reply(200, body, type));
    const auto unreadable = probe.next<Unreadable>();
    CHECK(unreadable.answers == request);
    return unreadable.cause;
  };
  CHECK(cause(R"({"result":)") == Unreadable::Cause::malformed);
  CHECK(cause("nonsense") == Unreadable::Cause::malformed);
  CHECK(cause("data: {\"id\":$ID,]\n\n", "text/event-stream") == Unreadable::Cause::malformed);
  CHECK(cause(R"({"result":)" + std::string(40, '[')) == Unreadable::Cause::too_deep);
}

TEST_CASE("a forgotten session fails each waiting request and is opened again", "[fault17]") {
  const auto* target = GENERATE("/mcp?expired=404", "/mcp?expired=400");
  HttpRig rig;
  HttpProbe probe{rig, target};
  probe.shake_hands();
  probe.call("reset", R"({"forget":true})");
  std::set<RequestId> waiting;
  for (int i = 0; i < 10; ++i)
    waiting.insert(probe.ask("echo"));
  while (!waiting.empty()) {
    const auto failed = probe.next<RequestFailed>();
    CHECK(failed.cause == Failure::session_expired);
    REQUIRE(waiting.erase(failed.request) == 1);
  }
  probe.shake_hands();
  probe.call("echo");
  CHECK(rig.requests("initialize").size() == 2);
  CHECK_FALSE(rig.request("initialize", 2)["headers"]["mcp-session-id"].present());
  CHECK(rig.request("echo", 11)["headers"]["mcp-session-id"].string() == "s2");
}

TEST_CASE("without a session a 404 is not an expiry and nothing is deleted") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp?stateless"};
  probe.shake_hands();
  probe.ask("reply", scripted_reply(404, ""));
  CHECK(probe.next<RequestFailed>().cause == Failure::unknown_outcome);
  probe.close();
  CHECK(rig.requests("DELETE").empty());
}

} // namespace roomhost::test
