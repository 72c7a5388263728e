#include "http_rig.hpp"

#include <roomhost/messages/resolve_request.hpp>

#include <fmt/core.h>

namespace roomhost::test {
namespace {

ResolveRequest question_for_http_resolver() {
  return {{"r1"}, "/rooms/r1", {3}};
}

Result<ResolvedServers> resolve_over_http(HttpRig& rig, std::string url) {
  const auto before = open_sockets();
  std::optional<Result<ResolvedServers>> answer;
  const auto resource =
      rig.world.resolve({std::move(url), {{"X-Key", "k"}}}, question_for_http_resolver(),
                        [&](Result<ResolvedServers> result) { answer = std::move(result); });
  rig.until_idle();
  CHECK(open_sockets() == before);
  return answer.value();
}

} // namespace

TEST_CASE("an HTTP resolver is told the room and its answer is read", "[R1]") {
  HttpRig rig;
  const auto body =
      query_pair("body", R"({"mcpServers":{"a":{"command":"a"}},"expiresInMs":5000})");
  const auto answer = resolve_over_http(rig, rig.url("/reply?" + body));
  REQUIRE(answer);
  CHECK(answer->servers.at(0).name == "a");
  CHECK(answer->expires_in == Millis{5000});
  const auto request = rig.request("POST");
  CHECK(request["body"].string() == R"({"room":"r1","workspace":"/rooms/r1","generation":3})");
  CHECK(request["headers"]["x-key"].string() == "k");
  CHECK(request["headers"]["content-type"].string() == "application/json");
}

TEST_CASE("an HTTP resolver's failure names its cause and quotes nothing", "[R3][P5]") {
  HttpRig rig;
  const DeafPort port{false};
  const auto failure = [&](std::string url) {
    const auto answer = resolve_over_http(rig, std::move(url));
    REQUIRE_FALSE(answer);
    CHECK(answer.error().code == Errc::resolver_failed);
    CHECK_THAT(answer.error().detail, !Catch::Contains("hunter2"));
    return answer.error().detail;
  };
  CHECK(failure(rig.url("/reply?status=500&body=hunter2")) == "the resolver answered HTTP 500");
  CHECK(failure(rig.url("/reply?status=302&location=/hunter2")) ==
        "the resolver answered HTTP 302");
  CHECK(failure(rig.url(fmt::format("/reply?bytes={}", max_resolver_answer_bytes + 1))) ==
        "the resolver answered with over 4194304 bytes");
  CHECK_THAT(failure(port.url() + "/?hunter2"), Catch::Contains("connection refused"));
  failure(rig.url("/reply?body=hunter2"));
  failure("hunter2");
}

TEST_CASE("closing or dropping an HTTP resolution hangs up and answers nobody", "[R6]") {
  const bool closes = GENERATE(true, false);
  HttpRig rig;
  const auto before = open_sockets();
  bool answered = false;
  auto resource = rig.world.resolve({rig.url("/reply?hang")}, question_for_http_resolver(),
                                    [&](const Result<ResolvedServers>&) { answered = true; });
  rig.request("POST");
  bool closed = false;
  if (closes)
    resource->close(Millis{1000}, [&](const Result<void>& result) { closed = bool{result}; });
  else
    resource.reset();
  rig.until_idle();
  CHECK(closed == closes);
  CHECK_FALSE(answered);
  CHECK(open_sockets() == before);
}

} // namespace roomhost::test
