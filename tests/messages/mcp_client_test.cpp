#include <roomhost/messages/mcp/dialect.hpp>
#include <roomhost/messages/mcp/handshake.hpp>
#include <roomhost/messages/mcp/inputs.hpp>
#include <roomhost/messages/text.hpp>

#include <catch2/catch.hpp>

#include <sstream>

namespace roomhost::mcp {
namespace {

/// Plays events to a handshake, and names the step that it begins with and each that follows.
std::string handshake_steps(const std::string& events, std::optional<Era> remembered = {},
                            std::optional<Era> pin = {}) {
  const ServerSpec server{.name = "s", .era = pin};
  Handshake handshake{server, remembered, Millis{20'000}};
  std::vector<std::string> steps;
  const auto note = [&](const Handshake::Step& step) {
    if (const auto* greeting = std::get_if<Greeting>(&step))
      steps.emplace_back(greeting->era == Era::modern ? "modern" : "legacy");
    else if (const auto* error = std::get_if<Error>(&step))
      steps.push_back(error->detail);
    else
      steps.push_back(std::vector<std::string>{"wait", "probe", "initialize"}.at(step.index()));
  };
  note(handshake.begin());
  std::istringstream words{events};
  for (std::string event; words >> event;) {
    Error error{Errc::server_failed, event};
    if (event == "other-revision")
      error.upstream = R"({"code":-32022,"data":{"supported":["2026-07-28"]}})";
    if (event == "silence")
      note(handshake.minds_silence() ? handshake.on_silence() : Handshake::Wait{});
    else if (event == "discovered")
      note(handshake.on_probed(Greeting{Era::modern}));
    else if (event == "initialized")
      note(handshake.on_initialized(Greeting{Era::legacy}));
    else
      note(event == "refused" ? handshake.on_initialized(error) : handshake.on_probed(error));
  }
  return join(steps, " ");
}

Dialect dialect_of(const ServerSpec& server, Era era) {
  Dialect dialect{server};
  dialect.adopt({era});
  return dialect;
}

} // namespace

TEST_CASE("a handshake finds the era, whatever the order of the answers", "[era]") {
  CHECK(handshake_steps("discovered") == "probe modern");
  CHECK(handshake_steps("unknown initialized") == "probe initialize legacy");
  CHECK(handshake_steps("unknown refused") == "probe initialize refused");
  CHECK(handshake_steps("other-revision discovered") == "probe probe modern");
  CHECK(handshake_steps("other-revision other-revision") == "probe probe initialize");
  CHECK(handshake_steps("silence silence initialized") == "probe initialize wait legacy");
  CHECK(handshake_steps("silence unknown initialized") == "probe initialize wait legacy");
  CHECK(handshake_steps("silence discovered refused") == "probe initialize wait modern");
  CHECK(handshake_steps("silence refused discovered") == "probe initialize wait modern");
  CHECK(handshake_steps("silence discovered silence") == "probe initialize wait modern");
  for (const std::string second : {"discovered", "unknown", "silence"})
    CHECK(handshake_steps("silence discovered initialized " + second) ==
          (second == "discovered" ? "probe initialize wait probe modern"
                                  : "probe initialize wait probe legacy"));
}

TEST_CASE("a remembered era is tried first, and a pinned one alone", "[era]") {
  CHECK(handshake_steps("initialized", Era::legacy) == "initialize legacy");
  CHECK(handshake_steps("refused discovered", Era::legacy) == "initialize probe modern");
  CHECK(handshake_steps("refused unknown", Era::legacy) == "initialize probe refused");
  CHECK(handshake_steps("unknown initialized", Era::modern) == "probe initialize legacy");
  CHECK(handshake_steps("refused", Era::modern, Era::legacy) == "initialize refused");
  CHECK(handshake_steps("silence unknown", Era::legacy, Era::modern) == "probe wait unknown");
}

TEST_CASE("a header's value is wrapped unless it would arrive unchanged", "[era]") {
  CHECK(header_value("us west 1") == "us west 1");
  CHECK(header_value("").empty());
  CHECK(header_value("Zürich") == "=?base64?WsO8cmljaA==?=");
  CHECK(header_value(" a") == "=?base64?IGE=?=");
  CHECK(header_value("a\r\nb") == "=?base64?YQ0KYg==?=");
  CHECK(header_value("=?base64?x?=") == "=?base64?PT9iYXNlNjQ/eD89?=");
}

TEST_CASE("marked arguments become headers", "[era]") {
  const auto params = header_params(
      JsonView{R"({"properties":{"x-mcp-header":{"default":{"x-mcp-header":""}},)"
               R"("on":{"type":["boolean","null"],"x-mcp-header":"On"},)"
               R"("at":{"properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}})"});
  REQUIRE(params);
  const auto headers_of = [&](std::string_view arguments) {
    Headers headers;
    add_param_headers(headers, *params, JsonView{arguments});
    return headers;
  };
  CHECK(headers_of(R"({"on":false,"at":{"n":9007199254740993}})") ==
        Headers{{"Mcp-Param-On", "false"}, {"Mcp-Param-N", "9007199254740993"}});
  CHECK(headers_of(R"({"on":null,"at":{"n":4e1}})") == Headers{{"Mcp-Param-N", "40"}});
}

TEST_CASE("a mark that breaks a rule is refused", "[era]") {
  const std::string schema =
      GENERATE(R"({"type":"string","x-mcp-header":"Root"})",
               R"({"properties":{"a":{"type":"number","x-mcp-header":"A"}}})",
               R"({"properties":{"a":{"type":"string","x-mcp-header":"A: b"}}})",
               R"({"properties":{"a":{"items":{"type":"string","x-mcp-header":"A"}}}})",
               R"({"anyOf":[{"properties":{"a":{"type":"string","x-mcp-header":"A"}}}]})",
               R"({"$defs":{"a":{"type":"string","x-mcp-header":"A"}}})",
               R"({"properties":{"a":{"type":"string","x-mcp-header":"A"},)"
               R"("b":{"type":"string","x-mcp-header":"a"}}})");
  CHECK_FALSE(header_params(JsonView{schema}));
}

TEST_CASE("a request has its era's form, and carries the caller's trace", "[era]") {
  const ServerSpec server{.name = "s", .link = HttpServer{}, .elicitation = false};
  const CallContext context{
      .capabilities = Json::trusted(R"({"sampling":{},"elicitation":{},"roots":{},"tasks":{}})"),
      .takes_logs = true,
      .log_level = Severity::error,
      .meta = Json::trusted(R"({"traceparent":"t"})")};
  const RelayedRequest read{Method::read_resource, "", JsonView{R"({"uri":"a:é"})"}, false,
                            &context};

  const auto legacy = dialect_of(server, Era::legacy).relay({3}, read);
  CHECK(JsonView{legacy.text}["params"].text() == R"({"_meta":{"traceparent":"t"},"uri":"a:é"})");
  CHECK(legacy.headers.empty());
  CHECK_FALSE(dialect_of(server, Era::legacy).cancellation({3}).empty());

  const auto modern = dialect_of(server, Era::modern).relay({3}, read);
  const auto meta = JsonView{modern.text}["params"]["_meta"];
  CHECK(meta["traceparent"].equals("t"));
  CHECK(meta["io.modelcontextprotocol/logLevel"].equals("error"));
  CHECK(meta["io.modelcontextprotocol/clientCapabilities"].text() == R"({"sampling":{}})");
  CHECK(modern.headers == Headers{{"MCP-Protocol-Version", "2026-07-28"},
                                  {"Mcp-Method", "resources/read"},
                                  {"Mcp-Name", "=?base64?YTrDqQ==?="}});
  CHECK(dialect_of(server, Era::modern).cancellation({3}).empty());
}

TEST_CASE("a modern result loses what concerns its hop, and nothing else", "[era][T10]") {
  const ServerSpec server;
  const auto dialect = dialect_of(server, Era::modern);
  const auto read = dialect.read_result(
      Json::trusted(R"({"n":1.10,"resultType":"complete","ttlMs":5,"cacheScope":"public",)"
                    R"("_meta":{"io.modelcontextprotocol/serverInfo":{},"mine":1}})"));
  CHECK(read->result.text() == R"({"n":1.10,"_meta":{"mine":1}})");
  CHECK_FALSE(dialect.read_result(Json::trusted(R"({"resultType":"task"})")));
}

TEST_CASE("a legacy server's own error codes never make a call go again", "[era][L11]") {
  const ServerSpec server{.link = HttpServer{}};
  CHECK(dialect_of(server, Era::modern).is_outdated_by(JsonView{R"({"code":-32020})"}));
  CHECK_FALSE(dialect_of(server, Era::legacy).is_outdated_by(JsonView{R"({"code":-32020})"}));
  CHECK_FALSE(dialect_of(server, Era::legacy).is_outdated_by(JsonView{R"({"code":-32022})"}));
}

TEST_CASE("a root's path is escaped", "[relay]") {
  CHECK(roots_result("/a b/#é")["roots"].elements().at(0)["uri"].string() ==
        "file:///a%20b/%23%C3%A9");
}

} // namespace roomhost::mcp
