#include "config_fixture.hpp"

#include <roomhost/config/resolver_answer.hpp>
#include <roomhost/config/room_spec.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost::test {
namespace {

using namespace std::chrono_literals;

const auto node_defaults = std::make_shared<const RoomSettings>(
    RoomSettings{.servers = {{"default", StdioServer{"d"}}},
                 .resolver = HttpResolver{"http://r"},
                 .agent = AgentSpec{.model = "m", .env = {{"A", "b"}}},
                 .identity = {"a", "w"},
                 .sandbox = SandboxSpec{},
                 .limits = {.tools = 7}});

Result<RoomSpec> spec_with(const std::string& members) {
  return parse_room_spec(R"({"workspace": "w", )" + members + "}", node_defaults, "/rooms");
}

TEST_CASE("A spec with only a workspace shares the defaults") {
  const auto spec = spec_with("");
  REQUIRE(spec);
  CHECK(spec->workspace == "/rooms/w");
  CHECK(spec->settings == node_defaults);
}

TEST_CASE("A spec's keys replace the defaults but agent and limits merge") {
  auto expected = *node_defaults;
  expected.servers.clear();
  expected.agent->instructions = "i";
  expected.limits.call_timeout = 5ms;
  expected.identity = {"other", ""};
  CHECK(*spec_with(R"("mcpServers": {}, "agent": {"instructions": "i"},
                      "limits": {"callTimeoutMs": 5}, "identity": {"agentId": "other"})")
             ->settings == expected);

  expected = *node_defaults;
  expected.agent.reset();
  expected.resolver.reset();
  CHECK(*spec_with(R"("agent": null, "resolver": null, "sandbox": null)")->settings == expected);
}

TEST_CASE("Specs and answers are literal and reach no file or variable", "[P5]") {
  const std::string literal = R"("mcpServers": {"s": {"command": "~/x", "cwd": "sub",
    "args": ["${HOME}", "${workspaceFolder}", "{file:a}", "$${x}"]}})";
  const StdioServer expected{
      "~/x", {"${HOME}", "${workspaceFolder}", "{file:a}", "$${x}"}, {}, "sub"};
  CHECK(stdio(spec_with(literal)->settings->servers.at(0)) == expected);
  CHECK(stdio(parse_resolver_answer("{" + literal + "}")->servers.at(0)) == expected);

  for (const std::string members :
       {R"("command": "x", "envFile": ".env")", R"("command": "x", "env_vars": ["HOME"])",
        R"("url": "http://a", "bearer_token_env_var": "HOME")",
        R"("url": "http://a", "env_http_headers": {"K": "HOME"})"}) {
    const auto servers = R"("mcpServers": {"s": {)" + members + "}}";
    CHECK_THAT(spec_with(servers).error().detail, Contains("only in a config file"));
    CHECK_THAT(parse_resolver_answer("{" + servers + "}").error().detail,
               Contains("only in a config file"));
  }
}

TEST_CASE("A spec needs a workspace and has no other root keys") {
  CHECK_THAT(parse_room_spec("{}", node_defaults, "/").error().detail,
             Contains(R"(needs a "workspace")"));
  CHECK_THAT(spec_with(R"("limit": {})").error().detail, Contains(R"(did you mean "limits"?)"));
  for (const auto* members : {R"("node": {})", R"("workspaceRoot": "/")", R"("servers": {})"})
    CHECK_THAT(spec_with(members).error().detail, Contains("unknown key"));
}

TEST_CASE("A masked spec holds no secret and cannot be sent back", "[P5]") {
  const std::string body = R"({"workspace": "/w", // SECRET
    "mcpServers": {
      "env": {"command": "x", "args": ["-q", "pg://u:SECRET@db/d"], "environment": {"name": "SECRET"}},
      "zed": {"command": {"path": "x", "env": {"K": 1234}}, "settings": {"k": "SECRET"}},
      "acp": {"serverUrl": "https://h/p?SECRET", "headers": [{"name": "K", "value": "SECRET"}]},
      "off": {"enabled": false, "url": "u:SECRET@h", "bearer_token": "SECRET"}},
    "resolver": {"url": "https://SECRET@r/#SECRET", "headers": {"url": "SECRET"}},
    "platform": {"name": "p", "server": {"url": "http://p", "http_headers": {"K": "SECRET"}}},
    "agent": {"model": "m", "maxTokens": 9, "apiKey": "SECRET", "baseUrl": "http://b?SECRET",
              "env": {"model": "SECRET"}, "providerEnv": {"K": "SECRET"}},
    "limits": {"tools": 3}})";
  REQUIRE(parse_room_spec(body, node_defaults, "/"));
  const auto masked = mask_room_spec(body);
  CHECK(masked ==
        R"({"workspace":"/w","mcpServers":{)"
        R"("env":{"command":"x","args":["-q","pg://***@db/d"],"environment":{"name":"***"}},)"
        R"("zed":{"command":{"path":"x","env":{"K":"***"}},"settings":{"k":"***"}},)"
        R"("acp":{"serverUrl":"https://h/p?***","headers":[{"name":"K","value":"***"}]},)"
        R"("off":{"enabled":false,"url":"***@h","bearer_token":"***"}},)"
        R"("resolver":{"url":"https://***@r/?***","headers":{"url":"***"}},)"
        R"("platform":{"name":"p","server":{"url":"http://p","http_headers":{"K":"***"}}},)"
        R"("agent":{"model":"m","maxTokens":9,"apiKey":"***","baseUrl":"http://b?***",)"
        R"("env":{"model":"***"},"providerEnv":{"K":"***"}},"limits":{"tools":3}})");
  CHECK_THAT(parse_room_spec(masked, node_defaults, "/").error().detail, Contains("the mask ***"));
}

const std::string stored_spec =
    R"({"workspace":"/w","mcpServers":{"a":{"command":"x","args":["pg://u:ONE@d/1","pg://u:TWO@d/2"],)"
    R"("env":{"K":"THREE","N":4}},"b":{"url":"https://h/?FIVE","headers":[{"name":"A","value":"SIX"},)"
    R"({"name":"B","value":"SEVEN"}]},"c":{"command":"x","args":["s://h?8","s://h?9"],"z":["TEN"]}}})";

/// Reads the stored spec back, edits it, and sends it again.
Result<std::string> resent_with(std::string_view from, std::string_view to) {
  auto body = mask_room_spec(stored_spec);
  REQUIRE(body.find(from) != std::string::npos);
  replace_all(body, from, to);
  return unmask_room_spec(body, stored_spec);
}

TEST_CASE("A mask that is sent back stands for the stored secret", "[P5]") {
  using Edit = std::array<std::string, 4>;
  // What is changed in the masked spec, and what that must change in the stored one.
  const auto edit = GENERATE(
      Edit{"/w", "/w", "/w", "/w"}, Edit{R"("x")", R"("y")", R"("x")", R"("y")"},
      Edit{R"("K":"***")", R"("K":"new")", "THREE", "new"},
      Edit{R"("K":"***",)", "", R"("K":"THREE",)", ""},
      Edit{R"("pg://***@d/1","pg://***@d/2")", R"("-v","pg://***@d/2","pg://***@d/1")",
           R"("pg://u:ONE@d/1","pg://u:TWO@d/2")", R"("-v","pg://u:TWO@d/2","pg://u:ONE@d/1")"},
      Edit{R"({"name":"A","value":"***"},)", "", R"({"name":"A","value":"SIX"},)", ""});
  auto expected = stored_spec;
  replace_all(expected, edit[2], edit[3]);
  const auto whole = resent_with(edit[0], edit[1]);
  REQUIRE(whole);
  CHECK(*whole == expected);
}

TEST_CASE("A mask with no secret behind it is refused by its key", "[P5]") {
  using Edit = std::array<std::string, 3>;
  const auto edit = GENERATE(Edit{R"("K":)", R"("L":)", "mcpServers.a.env.L"},
                             Edit{R"("b":)", R"("d":)", "mcpServers.d.url"},
                             Edit{"https://h/", "https://other/", "mcpServers.b.url"},
                             Edit{"@d/2", "@e/2", "mcpServers.a.args[1]"},
                             Edit{R"("A")", R"("C")", "mcpServers.b.headers[0].value"},
                             Edit{R"("s://h?***",)", "", "mcpServers.c.args[0]"},
                             Edit{R"(["***"])", R"(["new","***"])", "mcpServers.c.z[1]"});
  const auto whole = resent_with(edit[0], edit[1]);
  REQUIRE_FALSE(whole);
  CHECK_THAT(whole.error().detail, Contains(edit[2] + " holds the mask"));
  CHECK_FALSE(unmask_room_spec(mask_room_spec(stored_spec), ""));
}

TEST_CASE("A resolver's answer gives its servers and their lifetime", "[R3]") {
  const auto answer = parse_resolver_answer(R"({"expiresInMs": 1500.2, "trace": 1, "mcpServers": {
    "crm": {"url": "https://c", "headers": {"K": "v"}}, "old": {"disabled": true}}})");
  REQUIRE(answer);
  CHECK(answer->servers == std::vector{ServerSpec{"crm", HttpServer{"https://c", {{"K", "v"}}}}});
  CHECK(answer->expires_in == 1500ms);
  CHECK(parse_resolver_answer(R"({"mcpServers": {}})")->servers.empty());
}

TEST_CASE("A bad answer fails the resolver and is not quoted", "[R3][P5]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {token, "line 1"},
      {R"({"servers": {}})", R"(has no "mcpServers")"},
      {R"({"mcpServers": null})", R"(has no "mcpServers")"},
      {R"({"mcpServers": "s3cret-t0ken"})", "mcpServers: must be an object"},
      {R"({"mcpServers": {}, "expiresIn": 5})", R"(did you mean "expiresInMs"?)"},
      {R"({"mcpServers": {}, "expiresInMs": 0})", "must be a number above zero"},
      {R"({"mcpServers": {}, "toolPolicy": {}})", "belongs in the room's spec"},
      {R"({"mcpServers": {"s": {"url": "s3cret-t0ken"}}})", "mcpServers.s.url: must start"},
      {R"({"mcpServers": {"s": {"url": "https://a", "caFile": "ca"}}})", "an absolute path"},
  };
  for (const auto& [text, expected] : cases) {
    const auto answer = parse_resolver_answer(text);
    REQUIRE_FALSE(answer);
    CHECK(answer.error().code == Errc::resolver_failed);
    CHECK_THAT(answer.error().detail, Contains(expected) && !Contains(token));
  }
}

} // namespace
} // namespace roomhost::test
