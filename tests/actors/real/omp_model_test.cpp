#include "actors/real/omp_host.hpp"

#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

/// What named providers and model servers are reached through. It writes to the model's log.
Peer model_gateway(const OmpHost& real) {
  return Peer{"tests/peers/model-gateway.mjs",
              {real.settings().agent->base_url, real.dir() / "model.jsonl"}};
}

/// Has an extension send to the gateway what OMP would send to a provider's own address.
void divert_providers(const OmpHost& real, AgentSpec& agent, const Peer& gateway) {
  const auto extension = real.dir().write("divert.js", fmt::format(R"(const real = fetch;
globalThis.fetch = Object.assign((target, options) => {{
  const headers = new Headers(options?.headers);
  headers.set("x-provider", "yes");
  return real("{}" + new URL(target.url ?? target).pathname, {{ ...options, headers }});
}}, real);
export default () => {{}};)",
                                                                   gateway.url()));
  agent.base_url.clear();
  agent.args = {"--extension", extension};
  // OMP reaches Anthropic without `fetch`.
  agent.env["ANTHROPIC_BASE_URL"] = gateway.url();
}

std::uint64_t asked_max_tokens(const Json& request) {
  for (const auto* key : {"max_completion_tokens", "max_tokens", "max_output_tokens"})
    if (const auto tokens = request[key].integer())
      return *tokens;
  return 0;
}

} // namespace

TEST_CASE("a long conversation with an endpoint is summarised as text and costs nothing", "[omp]") {
  const auto window = GENERATE(as<std::optional<std::uint64_t>>{}, std::nullopt, 16'000);
  OmpHost real;
  auto settings = real.settings();
  // OMP knows prices, a window of 128,000 tokens and a sense for images under this name.
  settings.agent->model = "gpt-4o";
  settings.agent->builtin_tools.emplace();
  settings.agent->context_window = window;
  const auto room = real.put("a", settings);

  const auto tokens = window.value_or(128'000);
  std::string words;
  while (words.size() < tokens)
    words += fmt::format("word {} ", words.size());
  for (const auto* name : {"first", "second"}) {
    const auto outcome = must(real.turn(room, fmt::format("SAY {}\n{}", name, words)));
    CHECK(outcome.text == name);
    CHECK(outcome.usage.cost == 0);
  }
  CHECK(asked_max_tokens(real.last_model_request()) == (window ? 4000 : 16'384));
  // With more room left, OMP would go on while it summarises in the background.
  const auto used = tokens * 97 / 100;
  CHECK(real.say(room, fmt::format("USAGE {}\nSAY third\n{}", used, words)) == "third");
  CHECK(real.say(room, "SAY fourth") == "fourth");
  const auto request = real.last_model_request();
  CHECK(request.text().find("<summary>") != std::string_view::npos);
  CHECK(request.text().find("data:image/") == std::string_view::npos);
}

TEST_CASE("an endpoint's model takes the limits of one with a like name", "[omp][N7]") {
  OmpHost real;
  auto settings = real.settings();
  settings.agent->model = "someone/GPT-4.1:cloud";
  real.say(real.put("a", settings), "hello");
  CHECK(asked_max_tokens(real.last_model_request()) == 32'768);
}

TEST_CASE("a model server is asked for its models, and the spec overrides what it says", "[omp]") {
  const std::string provider = GENERATE("vllm", "litellm", "ollama");
  CAPTURE(provider);
  OmpHost real;
  const auto gateway = model_gateway(real);
  auto settings = real.settings();
  auto& agent = *settings.agent;
  agent.base_url.clear();
  agent.model = provider + "/m";
  agent.env[to_upper(provider) + "_BASE_URL"] = gateway.url();
  if (provider == "litellm")
    agent.provider_env["LITELLM_API_KEY"] = "!proxy-key";
  if (provider != "vllm")
    agent.max_tokens = 777;
  const auto outcome = must(real.turn(real.put("a", settings), "hello"));

  const auto request = real.last_model_request();
  CHECK(request["model"].equals("m"));
  if (provider != "ollama")
    CHECK(outcome.text == "ECHO: hello");
  if (provider == "litellm") {
    CHECK(request["authorization"].equals("Bearer !proxy-key"));
    CHECK(asked_max_tokens(request) == 777);
  }
}

TEST_CASE("an unknown model fails the start, and a conversation does not bring its model along",
          "[omp][N7]") {
  OmpHost real;
  auto settings = real.settings();
  auto& agent = *settings.agent;
  agent.provider_env = {{"MOONSHOT_BASE_URL", std::exchange(agent.base_url, {})},
                        {"MOONSHOT_API_KEY", "dummy-key"}};
  const auto room_with = [&](const std::string& model) {
    agent.model = model;
    return real.put("a", settings);
  };
  real.say(room_with("moonshot/kimi-k2.5"), "one");
  CHECK(real.say(room_with("moonshot/kimi-k2.6"), "HISTORY") == "HISTORY: one");
  CHECK(real.last_model_request()["model"].equals("kimi-k2.6"));
  for (const std::string unknown : {"moonshot/no-such-model", "no-such-provider/kimi-k2.5"})
    CHECK_THAT(must_fail(real.start(room_with(unknown)), Errc::agent_failed).detail,
               Contains(unknown) && Contains("not found"));
}

TEST_CASE("each provider gets a tool's schema in a form that it takes, with its meaning",
          "[omp][T12]") {
  const std::string model =
      GENERATE("openai/gpt-5", "anthropic/claude-sonnet-4-5", "google/gemini-2.5-pro");
  CAPTURE(model);
  OmpHost real;
  const auto gateway = model_gateway(real);
  auto server = function_server(
      "s", {{"find", "Finds.",
             R"({"$ref":"#/$defs/a","$defs":{"a":{"type":"object","required":["text"],)"
             R"("properties":{"text":{"type":"string"},"$skip":{"type":"integer"},)"
             R"("filter":{"type":"object"}}}}})",
             [](const auto&, const auto&, const auto& done) { done(text_result("")); }}});
  server.always_load = true;
  auto settings = real.settings({server});
  auto& agent = *settings.agent;
  agent.model = model;
  agent.builtin_tools.emplace();
  agent.max_tokens = 7777;
  for (const auto* key : {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"})
    agent.provider_env[key] = "dummy-key";
  divert_providers(real, agent, gateway);
  const auto outcome = must(real.turn(real.put("a", settings), "hello"));
  CHECK_THAT(outcome.error.value().detail, Contains("recorded"));
  // Before it loads extensions, OMP asks the provider for its models. The proxy refused that.
  remove(real.dir() / "proxied.txt");

  const auto request = real.last_model_request();
  CAPTURE(request["tools"].text());
  CHECK_THAT(std::string{request.text()}, Contains("7777"));
  const auto tool = request["tools"].elements().at(0);
  JsonView schema;
  if (model.starts_with("openai")) {
    CHECK(tool["strict"].is_false());
    schema = tool["parameters"];
  } else if (model.starts_with("anthropic")) {
    schema = tool["input_schema"];
  } else {
    schema = tool["functionDeclarations"].elements().at(0)["parametersJsonSchema"];
  }
  CHECK(schema["type"].equals("object"));
  CHECK_FALSE(schema["$ref"].present());
  CHECK(schema["required"].text() == R"(["text"])");
  CHECK(schema["properties"]["_skip"]["type"].equals("integer"));
  CHECK(schema["properties"]["filter"]["type"].equals("object"));
  CHECK_FALSE(schema["properties"]["filter"]["additionalProperties"].is_false());
  CHECK(schema.text().find(R"("$skip":)") == std::string_view::npos);
}

TEST_CASE("what OMP writes for a streamed answer grows only with the answer's length", "[omp]") {
  OmpHost real;
  auto settings = real.settings();
  const auto frames = real.dir() / "frames.jsonl";
  const auto own = real.dir().write("own.js", "export default () => {};");
  settings.agent->command = {"sh", "-c", R"(omp "$@" | tee "$0")", frames};
  settings.agent->args = {GENERATE("--extension", "--trusted-extension"), own};
  const auto room = real.put("a", settings);

  const auto text = real.say(room, "STREAM 20\nFILL 40000");
  CHECK(text.size() == 40'000);
  real.run_until("the end of the turn", [&] { return !real.seen<event::TurnEnded>().empty(); });
  std::string streamed;
  for (const auto& said : real.seen<event::TurnText>())
    streamed += said.delta;
  CHECK(streamed == text);
  CHECK(file_size(frames) < 2 * mib);
}
