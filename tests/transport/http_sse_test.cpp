#include "http_rig.hpp"

#include <fmt/core.h>

namespace roomhost::test {
namespace {

using Catch::Contains;

HttpServer sse_peer(const HttpRig& rig, std::string_view target = "/sse") {
  return {rig.url(target), {{"X-Key", "hunter2"}}, HttpTransport::sse};
}

} // namespace

TEST_CASE("over SSE messages wait for the endpoint and arrive in order") {
  HttpRig rig;
  HttpProbe probe{rig, sse_peer(rig)};
  for (int i = 0; i < 20; ++i)
    probe.ask("echo");
  for (int id = 1; id <= 20; ++id)
    CHECK(probe.next<Json>()["id"].integer() == id);
  const auto last = rig.request("echo", 20);
  CHECK(last["url"].string() == "/messages?session=1");
  CHECK(last["headers"]["x-key"].string() == "hunter2");
  CHECK(last["socket"].text() == "2");
  probe.close();
}

TEST_CASE("over SSE an endpoint that cannot be used ends the channel", "[P5]") {
  HttpRig rig;
  const auto ending = [&](const std::string& endpoint) {
    HttpProbe probe{rig, sse_peer(rig, "/sse?" + query_pair("endpoint", endpoint))};
    probe.ask("echo");
    auto detail = probe.next<ChannelEnded>().detail;
    probe.close();
    return detail;
  };
  CHECK_THAT(ending(rig.url("/messages?secret", "http://localhost")),
             Contains("another origin") && !Contains("secret"));
  CHECK(ending("not a URL") == "named as its endpoint an invalid URL");
  CHECK(rig.requests("POST").empty());
}

TEST_CASE("over SSE a stream that does not open ends the channel with the cause") {
  HttpRig rig;
  const auto ending = [&](std::string_view target) {
    return HttpProbe{rig, sse_peer(rig, target)}.next<ChannelEnded>();
  };
  CHECK(ending("/reply?status=401").cause == ChannelEnded::Cause::unauthorized);
  CHECK(ending("/reply?status=500&body=hunter2").detail == "answered HTTP 500: ***");
  CHECK(ending("/nowhere").detail == "answered HTTP 404");
  CHECK_THAT(ending("/reply").detail, Contains("application/json"));
}

TEST_CASE("over SSE losing the stream ends the channel and nothing is sent again", "[fault9]") {
  HttpRig rig;
  HttpProbe probe{rig, sse_peer(rig)};
  probe.ask("drop");
  CHECK(probe.next<ChannelEnded>().detail == "lost its event stream");
  probe.ask("echo");
  rig.until_idle();
  CHECK(rig.requests("POST").size() == 1);
  probe.close();
}

TEST_CASE("over SSE an oversized event names its request and the next works", "[fault12][T8]") {
  HttpRig rig;
  HttpProbe probe{rig, sse_peer(rig)};
  const auto request = probe.ask("sized", fmt::format(R"({{"bytes":{}}})", HttpProbe::limit + 1));
  CHECK(probe.next<Unreadable>().answers == request);
  const auto fitting = probe.call("sized", fmt::format(R"({{"bytes":{}}})", HttpProbe::limit));
  CHECK(fitting.text().size() == HttpProbe::limit);
}

TEST_CASE("over SSE a refused POST fails its request and a 404 ends the channel") {
  HttpRig rig;
  HttpProbe probe{rig, sse_peer(rig)};
  probe.ask("reply", R"({"status":401,"body":""})");
  CHECK(probe.next<RequestFailed>().cause == RequestFailed::Cause::unauthorized);
  probe.call("echo");
  probe.ask("reply", R"({"status":404,"body":"no such session"})");
  CHECK(probe.next<ChannelEnded>().detail == "answered HTTP 404: no such session");
}

TEST_CASE("over SSE a withdrawn POST stops holding up those behind it", "[T3]") {
  HttpRig rig;
  HttpProbe probe{rig, sse_peer(rig)};
  const auto stalled = probe.ask("stall");
  const auto queued = probe.ask("hang");
  rig.request("stall");
  probe.withdraw(queued);
  probe.withdraw(stalled);
  probe.call("echo");
  CHECK(rig.requests("hang").empty());
  CHECK(rig.requests("notifications/cancelled").size() == 1);
}

TEST_CASE("over SSE closing leaves nothing before the endpoint or during a POST", "[L7]") {
  HttpRig rig;
  HttpProbe unnamed{rig, sse_peer(rig, "/sse?silent")};
  unnamed.ask("echo");
  rig.request("GET");
  unnamed.close();

  HttpProbe stalled{rig, sse_peer(rig)};
  stalled.ask("stall");
  stalled.tell("notice");
  rig.request("stall");
  stalled.close();
}

} // namespace roomhost::test
