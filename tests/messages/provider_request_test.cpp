#include <roomhost/messages/provider/endpoint.hpp>
#include <roomhost/messages/text.hpp>

#include <catch2/catch.hpp>

namespace roomhost::test {
namespace {

using Catch::Contains;
using enum ProviderApi;

provider::Rules sealed_rules(ProviderApi api, std::vector<std::string> allow_tools = {}) {
  return {{.api = api, .allow_tools = std::move(allow_tools)}, "m", true};
}

/// The refusal of a request for the model "m" with those members, or else "relayed".
std::string verdict(const provider::Rules& rules, const std::string& members) {
  const auto checked = provider::check_body(rules, {}, R"({"model":"m",)" + members + "}");
  return checked ? "relayed" : checked.error().message();
}

/// Where a POST to that target goes, or else its refusal.
std::string destination(const ProviderSpec& spec, std::string_view target) {
  const auto checked = provider::check_target(provider::format_of(spec.api), "POST", target);
  if (!checked)
    return checked.error().message();
  const auto url = provider::Endpoint::of(spec)->url_for(*checked);
  return url.host + url.target;
}

} // namespace

TEST_CASE("each format's routes lead where its SDK's do", "[S2]") {
  CHECK(destination({anthropic}, "/v1/messages?beta=true") ==
        "api.anthropic.com/v1/messages?beta=true");
  CHECK(destination({openai_chat}, "/v1/chat/completions") == "api.openai.com/v1/chat/completions");
  CHECK(destination({openai_responses}, "/v1/responses") == "api.openai.com/v1/responses");
  CHECK(destination({gemini}, "/v1beta/models/m:streamGenerateContent?key=stand-in&alt=sse") ==
        "generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse");
  CHECK(destination({openai_chat, "", "https://example.org/ai/?api-version=1"},
                    "/v1/chat/completions") == "example.org/ai/chat/completions?api-version=1");
}

TEST_CASE("no other route is relayed, however it is spelt", "[S2]") {
  const std::map<ProviderApi, std::vector<std::string>> refused{
      {anthropic,
       {"/v1/files", "/v1/messages/batches", "/v1/messages/../files", "/v1/messages/",
        "//v1/messages", "/v1/%6dessages", "/v1/chat/completions", "", "/"}},
      {openai_chat, {"/v1/embeddings", "/chat/completions", "/v1/responses", "/v1"}},
      {openai_responses, {"/v1/responses/resp_1", "/v1/responses/resp_1/cancel"}},
      {gemini,
       {"/v1beta/models/m:embedContent", "/v1beta/models/../files:generateContent",
        "/v1beta/models/m%2F:generateContent", "/v1beta/models/:generateContent",
        "/v1beta/tunedModels/m:generateContent", "/v1:beta/models/m:generateContent"}}};
  for (const auto& [api, targets] : refused)
    for (const auto& target : targets)
      CHECK_THAT(destination({api}, target), Contains("allows only a POST"));
  CHECK(!provider::check_target(provider::format_of(anthropic), "GET", "/v1/messages"));
  CHECK_THAT(destination({gemini}, "/v1/models/m:generateContent?alt=proto"), Contains("\"alt\""));
}

TEST_CASE("the provider gets its key, and few of the agent's headers", "[S1][S2]") {
  const provider::AgentHeaders given{
      {"X-Api-Key", "stand-in"},  {"Authorization", "Bearer stand-in"},
      {"Anthropic-Beta", "one"},  {"anthropic-beta", "two"},
      {"Host", "elsewhere"},      {"OpenAI-Organization", "another"},
      {"Accept", "text/unknown"}, {"Content-Type", "application/json; charset=utf-7"}};
  const auto sent = [&](ProviderApi api) {
    return provider::Endpoint::of({api, "real-key", "", {{"X-Team", "a"}}})->request_headers(given);
  };
  const auto with_usual = [](Headers more) {
    more.insert({{"content-type", "application/json"}, {"x-team", "a"}});
    return more;
  };
  CHECK(sent(anthropic) == with_usual({{"anthropic-beta", "one,two"},
                                       {"authorization", "Bearer real-key"},
                                       {"x-api-key", "real-key"}}));
  CHECK(sent(openai_chat) == with_usual({{"authorization", "Bearer real-key"}}));
  CHECK(sent(gemini) == with_usual({{"x-goog-api-key", "real-key"}}));
}

TEST_CASE("a request is for one of the room's models", "[S2]") {
  provider::Rules rules{{.api = openai_chat, .prices = Prices{3, 15}}, "m"};
  rules.provider.also_models = {{"small", Prices{1, 5}}, {"large", Prices{5, 25}}};
  CHECK(provider::check_body(rules, {}, R"({"model":"large"})")->model == "large");
  for (const auto* body : {R"({"model":"other"})", R"({"model":"M"})", R"({"model":["m"]})", "{}",
                           "[]", "", R"({"model":"m"} {"model":"other"})"})
    CHECK(!provider::check_body(rules, {}, body));

  CHECK(verdict(rules, R"("models":["small"])") == "relayed");
  CHECK_THAT(verdict(rules, R"("models":["other"])"), Contains("alsoModels"));
  CHECK_THAT(verdict(rules, R"("fallbacks":[{"model":"large"}])"), Contains("prices are higher"));
  CHECK_THAT(verdict(rules, R"("tools":[{"type":"advisor","model":"x"}])"), Contains("alsoModels"));

  rules.provider.also_models["m"] = Prices{0.5, 1};
  CHECK_THAT(verdict(rules, R"("models":["small"])"), Contains("prices are higher"));

  rules.provider.api = gemini;
  CHECK(provider::check_body(rules, {.model = "m"}, R"({"model":"models/m"})"));
  CHECK(!provider::check_body(rules, {.model = "other"}, R"({"model":"m"})"));
  CHECK(!provider::check_body(rules, {.model = "m"}, R"({"model":"models/other"})"));
}

TEST_CASE("a request that parsers could read in two ways is refused", "[S2]") {
  const auto rules = sealed_rules(openai_chat);
  CHECK_THAT(verdict(rules, R"("model":"other")"), Contains("twice") || Contains("alsoModels"));
  CHECK_THAT(verdict(rules, R"("tools":[],"t\u006fols":[{"type":"mcp"}])"), Contains("twice"));
  CHECK_THAT(verdict(rules, R"("Tools":[{"type":"mcp"}])"), Contains("must be spelt"));
  CHECK_THAT(verdict(rules, R"("tool\u017f":[{"type":"mcp"}])"), Contains("must be spelt"));
  CHECK_THAT(verdict(rules, R"("stream":"yes")"), Contains("true or false"));
  CHECK_THAT(verdict(rules, R"("background":true)"), Contains("usage would not be in its reply"));
}

TEST_CASE("a sealed room's provider runs and fetches only what is allowed by name", "[S2]") {
  const auto [api, name, members] = GENERATE(table<ProviderApi, std::string, std::string>({
      {anthropic, "web_search", R"("tools":[{"type":"web_search_20250305","name":"s"}])"},
      {anthropic, "web_fetch", R"("tools":[{"type":"web_fetch_20250910","name":"f"}])"},
      {anthropic, "yet_unknown", R"("tools":[{"type":"yet_unknown_20990101"}])"},
      {anthropic, "mcp", R"("mcp_servers":[{"type":"url","url":"https://example.org"}])"},
      {anthropic, "url",
       R"("messages":[{"content":[{"type":"tool_result","content":[{"type":"image",
          "source":{"type":"url","url":"https://example.org"}}]}]}])"},
      {openai_chat, "web_search", R"("web_search_options":{})"},
      {openai_chat, "url",
       R"("messages":[{"content":[{"image_url":{"url":"https://example.org"}}]}])"},
      {openai_responses, "mcp", R"("tools":[{"type":"mcp","server_url":"https://example.org"}])"},
      {openai_responses, "code_interpreter",
       R"("tools":[{"type":"namespace","tools":[{"type":"code_interpreter"}]}])"},
      {openai_responses, "prompt", R"("prompt":{"id":"pmpt_1"})"},
      {openai_responses, "url", R"("input":[{"content":[{"file_url":"https://example.org"}]}])"},
      {gemini, "google_search", R"("tools":[{"googleSearch":{}}])"},
      {gemini, "url_context", R"("tools":{"functionDeclarations":[],"url_context":{}})"},
      {gemini, "url", R"("contents":[{"parts":[{"fileData":{"fileUri":"https://a.example"}}]}])"},
  }));
  CAPTURE(members);
  CHECK_THAT(verdict(sealed_rules(api, {"another"}), members),
             Contains("add " + in_quotes(name) + " to agent.provider.allowTools"));
  CHECK(verdict(sealed_rules(api, {name}), members) == "relayed");
  CHECK(verdict({{api}, "m"}, members) == "relayed");
}

TEST_CASE("a sealed room's own tools, data and words about URLs are relayed", "[S2]") {
  const auto [api, members] = GENERATE(table<ProviderApi, std::string>({
      {anthropic, R"("tools":[{"name":"web_search","input_schema":{"url":"https://example.org"}},
                              {"type":"bash_20250124","name":"bash"}])"},
      {anthropic, R"("messages":[{"content":[{"type":"text","text":"https://example.org"},
                     {"type":"tool_use","input":{"url":"https://example.org","tools":[{}]}}]}])"},
      {openai_chat, R"("tools":[{"type":"function","function":{"name":"fetch"}}],"messages":
                       [{"content":[{"image_url":{"url":"data:image/png;base64,AAAA"}}]}])"},
      {openai_responses, R"("tools":[{"type":"shell","environment":{"type":"local"}}])"},
      {gemini, R"("tools":[{"functionDeclarations":[{"name":"f"}]}],
                  "contents":[{"parts":[{"functionCall":{"args":{"url":"https://a.example"}}}]}])"},
  }));
  CHECK(verdict(sealed_rules(api), members) == "relayed");
}

TEST_CASE("a request is passed on as it came, apart from asking for usage", "[S2][S3]") {
  const auto passed = [](ProviderApi api, std::string body) {
    return provider::check_body(sealed_rules(api), {}, std::move(body))->text;
  };
  const std::string start =
      "\r\n {\"model\" : \"m\",\r\n\"n\":1.0e0,\"x\":\"\\u00e9\",\"stream\":true";
  CHECK(passed(anthropic, start + "\n}\n") == start + "\n}\n");
  CHECK(passed(openai_chat, R"({"model":"m"})") == R"({"model":"m"})");
  const auto asking = start + R"(,"stream_options":{"include_usage":true}})" + "\n";
  CHECK(passed(openai_chat, start + "}\n") == asking);
  for (const auto* options :
       {"null", "{}", R"({"include_usage":false})", R"({"include_usage":true})"})
    CHECK(passed(openai_chat, start + R"(,"stream_options":)" + options + "}\n") == asking);
}

TEST_CASE("an estimate goes by the text's size, and not by an image's", "[S3]") {
  const auto estimate = [](const std::string& block) {
    const auto body = R"({"model":"m","messages":[{"content":[)" + block + "]}]}";
    return provider::check_body(sealed_rules(anthropic), {}, body)->estimate;
  };
  const std::string filling(400'000, 'A');
  CHECK(estimate(R"({"text":")" + filling + R"("})") == Approx(100'000).margin(50));
  CHECK(estimate(R"({"source":{"media_type":"image/png","data":")" + filling + R"("}})") ==
        Approx(1600).margin(50));
}

TEST_CASE("a request that would take long to check is refused", "[S2]") {
  const auto rules = sealed_rules(anthropic);
  CHECK_THAT(verdict(rules, R"("messages":)" + std::string(40, '[') + std::string(40, ']')),
             Contains("nested over 24 deep"));
  std::string zeros;
  for (int count = 0; count < 1'000'000; ++count)
    zeros += "0,";
  CHECK_THAT(verdict(rules, R"("messages":[)" + zeros + "0]"), Contains("over 1000000 values"));
  CHECK(verdict(rules, R"("system":")" + zeros + "\"") == "relayed");
}

} // namespace roomhost::test
