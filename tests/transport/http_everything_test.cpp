#include "http_rig.hpp"

#include <roomhost/transport/http/mcp_session.hpp>

#include <support/files.hpp>

namespace roomhost::test {
namespace {

HttpRig everything_over(const std::string& transport) {
  return {source_path("node_modules/@modelcontextprotocol/server-everything/dist/index.js"),
          {transport},
          "127.0.0.1"};
}

void check_everything_works(HttpProbe& probe) {
  probe.shake_hands();
  CHECK(probe.call("tools/list")["result"]["tools"].elements().size() > 5);
  const auto echoed = probe.call("tools/call", R"({"name":"echo","arguments":{"message":"é"}})");
  CHECK(echoed["result"]["content"].elements().at(0)["text"].string() == "Echo: é");

  probe.ask("tools/call", R"({"name":"trigger-long-running-operation",)"
                          R"("arguments":{"duration":0.1,"steps":2},"_meta":{"progressToken":1}})");
  int reports = 0;
  for (auto message = probe.next<Json>(); !message["result"].present();
       message = probe.next<Json>())
    reports += message["method"].equals("notifications/progress") ? 1 : 0;
  CHECK(reports == 2);
}

} // namespace

TEST_CASE("the reference server works over Streamable HTTP") {
  auto rig = everything_over("streamableHttp");
  HttpProbe probe{rig, "/mcp"};
  check_everything_works(probe);
  probe.close();
}

TEST_CASE("the reference server works over SSE, whether or not its type is given") {
  auto rig = everything_over("sse");
  HttpProbe probe{rig,
                  {rig.url("/sse"), {}, GENERATE(HttpTransport::sse, HttpTransport::unstated)}};
  check_everything_works(probe);
  probe.close();
}

TEST_CASE("the reference server's answer to an unknown session is understood", "[fault17]") {
  auto rig = everything_over("streamableHttp");
  // Its ids are random, so it is given one that it has never seen.
  const McpSession stale{"forgotten"};
  HttpProbe stranger{rig, {rig.url("/mcp"), {{"Mcp-Session-Id", stale.id}}}};
  stranger.ask("ping");
  const auto refusal = stranger.next<RequestFailed>().detail;
  CHECK_THAT(refusal, Catch::StartsWith("answered HTTP 400: "));
  CHECK(stale.is_unknown_to(400, refusal));
}

} // namespace roomhost::test
