#include "http_rig.hpp"

#include <roomhost/transport/http/message_events.hpp>
#include <roomhost/transport/http/reconnection.hpp>

#include <fmt/core.h>

namespace roomhost::test {

TEST_CASE("a stream that ends after an event id is resumed by GET") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  CHECK(probe.call("prime", R"({"replay":true})")["result"]["replayed"].is_true());
  CHECK(rig.requests("prime").size() == 1);
}

TEST_CASE("resuming is bounded and its failure never invites a second try", "[fault9]") {
  using Row = std::pair<std::string, std::size_t>;
  const auto row = GENERATE(Row{"empty", 3}, Row{"503", 3}, Row{"404", 1}, Row{"401", 1});
  HttpRig rig;
  HttpProbe probe{rig, "/mcp?stateless&get=" + row.first};
  const auto request = probe.ask("prime");
  const auto failed = probe.next<RequestFailed>();
  CHECK(failed.request == request);
  CHECK(failed.cause == RequestFailed::Cause::unknown_outcome);
  CHECK(rig.requests("GET").size() == row.second);
  CHECK(rig.request("GET")["headers"]["last-event-id"].string() == "event-1");
}

TEST_CASE("the GET stream delivers and is opened again where it left off") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp?get=open"};
  probe.shake_hands();
  rig.request("GET");
  probe.ask("notify", R"({"eventId":"e7"})");
  const auto one = probe.next<Json>();
  const auto other = probe.next<Json>();
  CHECK((one["params"].equals("e7") || other["params"].equals("e7")));
  probe.call("reset", R"({"hangUp":true})");
  CHECK(rig.request("GET", 2)["headers"]["last-event-id"].string() == "e7");
}

TEST_CASE("reconnection waits as long as it is told and longer each time it gains nothing") {
  Reconnection place;
  std::vector<Millis::rep> delays;
  for (int i = 0; i < 100; ++i, place.note_failure())
    delays.push_back(place.delay().count());
  CHECK(std::vector(delays.begin(), delays.begin() + 3) == std::vector<Millis::rep>{100, 200, 400});
  CHECK(delays.back() == 30'000);

  Inbox inbox{nullptr};
  MessageEvents events{{}, inbox};
  auto parser = place.parser();
  parser.feed("id: 1\nretry: 500\n\n", events);
  place.note_stream(parser, Millis{1});
  CHECK(place.delay() == Millis{500});
}

TEST_CASE("a refused GET is harmless and is not asked again") {
  const auto* target = GENERATE("/mcp?get=405", "/mcp?get=404", "/mcp?get=400", "/mcp?get=200");
  HttpRig rig;
  HttpProbe probe{rig, target};
  probe.shake_hands();
  rig.request("GET");
  // The server reports a request before it answers. By its next answer, the refusal has left.
  probe.call("echo");
  // With the pooled connections gone, only a stream that is still wanted would be left as work.
  rig.kill_server();
  rig.until_idle();
  CHECK(probe.received.empty());
  CHECK(rig.requests("GET").size() == 1);
}

TEST_CASE("a GET that finds the session gone or the token refused says so", "[fault17]") {
  HttpRig rig;
  HttpProbe forgotten{rig, "/mcp?get=open"};
  forgotten.shake_hands();
  rig.request("GET");
  forgotten.call("reset", R"({"forget":true,"hangUp":true})");
  const auto expired = forgotten.next<RequestFailed>();
  CHECK(expired.cause == RequestFailed::Cause::session_expired);
  CHECK_FALSE(expired.request);
  forgotten.shake_hands();
  CHECK(rig.request("GET", 3)["headers"]["mcp-session-id"].string() == "s2");

  HttpProbe revoked{rig, "/mcp?get=401"};
  revoked.shake_hands();
  const auto refused = revoked.next<RequestFailed>();
  CHECK(refused.cause == RequestFailed::Cause::unauthorized);
  CHECK_FALSE(refused.request);
}

TEST_CASE("withdrawing a request drops its stream and tells the server", "[T3]") {
  const auto* params = GENERATE("{}", R"({"sse":true})");
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  const auto request = probe.ask("hang", params);
  rig.request("hang");
  probe.withdraw(request);
  CHECK(rig.request("notifications/cancelled")["headers"]["mcp-session-id"].string() == "s1");
  rig.until([&] { return !rig.seen("event", "abandoned").empty(); });
  probe.call("echo");
}

TEST_CASE("a request withdrawn before it leaves is never heard of", "[T3]") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  probe.withdraw(probe.ask("hang"));
  probe.call("echo");
  probe.close();
  CHECK(rig.requests("hang").empty());
  CHECK(rig.requests("notifications/cancelled").empty());
}

TEST_CASE("notices that the server sits on are bounded and hold up no request", "[P4]") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp?hang=advice&hang=notice"};
  probe.shake_hands();
  probe.call("echo");
  const auto receipt = std::make_shared<int>();
  for (int i = 0; i < 100; ++i)
    probe.tell("advice", Outgoing::Role::advisory, receipt);
  rig.request("advice", 8);
  // The server may report a request before the loop has run the handler of its write.
  rig.loop.poll();
  CHECK(receipt.use_count() == 1);
  for (int i = 0; i < 2000; ++i)
    probe.tell("notice", Outgoing::Role::plain, receipt);
  probe.call("echo");
  rig.request("notice", 8);
  CHECK(receipt.use_count() <= 1024);
  CHECK(open_sockets() < 32);
  CHECK(rig.requests("advice").size() == 8);
  probe.close();
  CHECK(receipt.use_count() == 1);
}

TEST_CASE("a sink that does not resume holds the server back and loses nothing", "[P4]") {
  constexpr std::size_t count = 512;
  HttpRig rig;
  HttpProbe probe{rig, "/mcp"};
  probe.shake_hands();
  probe.resumes = false;
  probe.ask("flood", fmt::format(R"({{"count":{}}})", count));
  rig.until([&] { return !probe.received.empty(); });
  const auto first_batch = probe.received.size();
  const auto stalls = rig.seen("event", "stalled").size();
  rig.until([&] { return rig.seen("event", "stalled").size() > stalls; });
  CHECK(probe.received.size() == first_batch);

  SECTION("until it resumes") {
    probe.resumes = true;
    probe.channel->resume();
    rig.until([&] { return probe.received.size() == count + 1; });
    CHECK(std::get<Json>(probe.received.back())["result"].present());
  }
  probe.close();
}

TEST_CASE("closing sends the last notices and then deletes the session", "[L7]") {
  HttpRig rig;
  HttpProbe probe{rig, "/mcp?get=open"};
  probe.shake_hands();
  const auto request = probe.ask("hang");
  rig.request("hang");
  probe.withdraw(request);
  probe.close();
  rig.request("notifications/cancelled");
  rig.request("DELETE");
}

TEST_CASE("closing leaves nothing in whatever phase the server hangs", "[L7]") {
  const std::string phase =
      GENERATE("initialize", "notifications/initialized", "GET", "echo", "DELETE");
  HttpRig rig;
  HttpProbe probe{rig, "/mcp?hang=DELETE&hang=" + phase};
  if (phase == "initialize")
    probe.initialize();
  else
    probe.shake_hands();
  probe.ask("echo");
  if (phase != "DELETE")
    rig.request(phase);
  probe.close();
  probe.ask("echo");
  probe.close();
}

TEST_CASE("closing leaves nothing while a connection is still being made", "[L7]") {
  const auto* base = GENERATE("http://127.0.0.1", "https://127.0.0.1", "http://127.1");
  const auto transport = GENERATE(HttpTransport::streamable, HttpTransport::sse);
  HttpRig rig;
  for (const bool connected : {false, true}) {
    const DeafPort port{true};
    HttpProbe probe{rig, {port.url(base), {}, transport}};
    probe.ask("echo", '"' + std::string(16 * mib, 'x') + '"');
    rig.until([&] { return !connected || port.has_caller(); });
    probe.close();
  }
}

TEST_CASE("dropping the handle closes the channel") {
  HttpRig rig;
  const auto before = open_sockets();
  HttpProbe probe{rig, "/mcp?get=open"};
  probe.shake_hands();
  rig.request("GET");
  probe.channel.reset();
  rig.until_idle();
  CHECK(open_sockets() == before);
}

} // namespace roomhost::test
