#include "config_fixture.hpp"

#include <roomhost/config/resolver_answer.hpp>
#include <roomhost/config/room_spec.hpp>
#include <roomhost/config/spec_check.hpp>

namespace roomhost::test {
namespace {

const std::string with_provider =
    R"("agent": {"model": "m", "provider": {"api": "gemini", "key": "k"}})";

/// A room's settings over those defaults.
Result<RoomSettings> room_of(const std::string& members, const RoomSettings& defaults = {}) {
  const auto spec = parse_room_spec(R"({"workspace": "/w", )" + members + "}",
                                    std::make_shared<const RoomSettings>(defaults), "/");
  const auto checked = spec ? check_settings(*spec->settings) : spec.error();
  return checked ? Result<RoomSettings>{*spec->settings} : checked.error();
}

std::string refusal_of(const std::string& members) {
  const auto room = room_of(members);
  return room ? "none" : room.error().detail;
}

TEST_CASE_METHOD(ConfigFixture, "A provider, a budget, labels and an allow-list are read") {
  const auto settings = load(R"({
    "agent": {"model": "anthropic/big", "provider": {"api": "anthropic", "key": " ${TOKEN}\n",
      "headers": {"X-Team": "t"}, "prices": {"input": 3, "output": 15, "cacheRead": 0.3},
      "alsoModels": {"small": {"input": 1, "output": 5}}, "allowTools": ["web_search"]}},
    "budget": {"turnTokens": 10, "roomCost": 2.5}, "labels": {"customer": "acme", "seats": 3},
    "sandbox": {"network": {"allow": ["*.example.org"]}}, "theme": "another client's",
    "mcpServers": {"s": {"command": "s", "network": false}}})")
                            .settings;
  CHECK(settings.agent->model == "big");
  CHECK(settings.agent->provider == ProviderSpec{.key = token,
                                                 .headers = {{"X-Team", "t"}},
                                                 .prices = Prices{3, 15, 0.3, 3},
                                                 .also_models = {{"small", Prices{1, 5, 1, 1}}},
                                                 .allow_tools = {"web_search"}});
  CHECK(settings.budget == Budget{.turn_tokens = 10, .room_cost = 2.5});
  CHECK(settings.labels == Labels{{"customer", "acme"}, {"seats", "3"}});
  CHECK(settings.sandbox == SandboxSpec{.network = false, .allow = {"*.example.org"}});
  CHECK(stdio(settings.servers.at(0)).network == NetworkSpec{false});
  CHECK(check_settings(settings));
}

TEST_CASE_METHOD(ConfigFixture, "Others' keys that have the same names are still left alone") {
  const auto settings = load(R"({"theme": "dark", "labels": ["a"], "label": "a", "budget": 5,
    "agent": {"provider": {"prompt": "an OpenCode agent"}},
    "sandbox": {"network": {"allowedDomains": ["a.test"]}},
    "mcpServers": {"s": {"command": "s", "network": "host"}}})")
                            .settings;
  CHECK(settings == RoomSettings{.servers = {{"s", StdioServer{"s"}}}});
  for (const auto* own : {R"("github")", R"({"id": 1})"})
    CHECK_FALSE(parse_resolver_answer(R"({"mcpServers": {}, "provider": )" + std::string{own} + "}")
                    ->provider);
  CHECK(parse_resolver_answer(R"({"mcpServers": {}, "provider": {"api": "gemini", "key": "${A}"}})")
            ->provider == ProviderSpec{ProviderApi::gemini, "${A}"});
}

TEST_CASE("Neither way to a model inherits anything of the other", "[S1]") {
  const auto direct = *room_of(R"("agent": {"model": "m", "baseUrl": "http://a", "apiKey": "node",
                                            "providerEnv": {"KEY": "node"}})");
  const AgentSpec relayed{.model = "m", .provider = ProviderSpec{ProviderApi::gemini, "k"}};
  CHECK(room_of(with_provider, direct)->agent == relayed);

  RoomSettings node{.agent = relayed};
  node.agent->provider->headers = {{"X-Node", "secret"}};
  CHECK(room_of(with_provider, node)->agent == relayed);
  CHECK(room_of(R"("agent": {"instructions": "i"})", node)->agent->provider ==
        node.agent->provider);
  for (const std::string own :
       {R"("baseUrl": "http://a")", R"("model": "openai/m", "providerEnv": {"K": "v"})",
        R"("model": "openai/m", "provider": null)"})
    CHECK_FALSE(room_of(R"("agent": {)" + own + "}", node)->agent->provider);
}

TEST_CASE("A spec that is read back shows a provider without its secrets", "[S1][P5]") {
  const std::string stored =
      R"({"agent":{"provider":{"api":"gemini","key":"k1","url":"https://a?k2",)"
      R"("headers":{"H":"k3"},"prices":{"input":1,"output":2}}}})";
  const auto masked = mask_room_spec(stored);
  CHECK(masked == R"({"agent":{"provider":{"api":"gemini","key":"***","url":"https://a?***",)"
                  R"("headers":{"H":"***"},"prices":{"input":1,"output":2}}}})");
  CHECK(*unmask_room_spec(masked, stored) == stored);
}

TEST_CASE("A budget that cannot be enforced is refused, unless a resolver may put that right",
          "[S4]") {
  const auto [members, cause] = GENERATE(table<std::string, std::string>({
      {R"("agent": {"model": "openai/m"}, "budget": {"turnTokens": 1})", "without agent.provider,"},
      {with_provider + R"(, "budget": {"roomCost": 1})", "without agent.provider.prices"},
      {R"("agent": {"model": "m", "provider": {"api": "gemini", "key": "k", "alsoModels": ["s"],
          "prices": {"input": 1, "output": 1}}}, "budget": {"turnCost": 1})",
       R"(without prices for "s")"},
  }));
  CHECK_THAT(refusal_of(members), Contains(cause));
  CHECK(refusal_of(members + R"(, "resolver": {"url": "http://r"})") == "none");
}

TEST_CASE("A mistake in the keys that seal a room is named") {
  const auto provider = [](const std::string& members) {
    return R"("agent": {"model": "m", "provider": {)" + members + "}}";
  };
  const auto [members, cause] = GENERATE_REF(table<std::string, std::string>({
      {provider(R"("key": "k")"), R"(api: must be one of "anthropic", "openai-chat")"},
      {provider(R"("api": "gemini")"), R"(needs a "key")"},
      {provider(R"("api": "gemini", "key": "a\nb")"), "line break"},
      {provider(R"("api": "gemini", "key": "k", "prices": {"input": 1})"), R"(and "output")"},
      {provider(R"("api": "gemini", "key": "k", "prices": {"input": -1, "output": 1})"), "dollars"},
      {R"("agent": {"model": "openai/m", "provider": {"api": "gemini", "key": "k"}})",
       "is not a model of agent.provider"},
      {R"("agent": {"apiKey": "k", "provider": {"api": "gemini"}})", "apiKey: does not go with"},
      {R"("budget": {"roomCost": "5"})", "without quotes"},
      {R"("budget": {"tokens": 5})", "unknown key"},
      {R"("labels": {"day": "1"})", "already grouped"},
      {R"("labels": {"a:b": "1"})", "must match"},
      {R"("labels": {"a": "1\n2"})", "one line"},
      {R"("sandbox": {"network": ["a.test"]})", R"(true, false or {"allow")"},
      {R"("sandbox": {"network": {"allow": ["https://a.test"]}})", "allow[0]"},
      {R"("mcpServers": {"s": {"command": "s", "network": false}})", "without a sandbox"},
      {R"("mcpServers": {"s": {"command": "s", "network": false}}, "sandbox": true,
          "agent": {"model": "openai/m", "delivery": "native"})",
       "in native delivery"},
  }));
  CHECK_THAT(refusal_of(members), Contains(cause));
}

} // namespace
} // namespace roomhost::test
