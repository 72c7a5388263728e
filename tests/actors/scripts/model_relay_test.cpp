#include "provider_story.hpp"

namespace roomhost::test {
namespace {

using Trouble = model_request::Ended::Trouble;

std::string all_given_to_agent(ProviderStory& story) {
  auto all = encode_process(story.agent().process());
  for (const auto& file : story.world().overlays().at(story.room).files)
    all += file.content;
  return all;
}

TEST_CASE_METHOD(ProviderStory,
                 "An agent gets its own generation's stand-in key, never the real one", "[S1]") {
  settings.agent->provider->headers = {{"X-Team", "real-header"}};
  settings.agent->provider->url = "https://real-gateway.test";
  go_live();
  CHECK(relay().options().provider == settings.agent->provider);
  CHECK_THAT(all_given_to_agent(*this),
             Contains("stand-in-r-1") && Contains("http://relay.test") && !Contains("real-"));

  auto& first = relay();
  done(retire());
  CHECK(first.closed());
  CHECK(leftovers().empty());
  go_live();
  CHECK_THAT(all_given_to_agent(*this), Contains("stand-in-r-2") && !Contains("stand-in-r-1"));
}

TEST_CASE_METHOD(ProviderStory, "A resolver's provider replaces the agent's own way to a model",
                 "[S1]") {
  settings.agent = fake_agent();
  settings.agent->api_key = "real-node-key";
  settings.agent->provider_env = {{"OPENAI_API_KEY", "real-node-variable"}};
  world().resolver_answer.provider = {.api = ProviderApi::gemini, .key = "real-tenant-key"};
  go_live();
  CHECK(relay().options().provider.key == "real-tenant-key");
  CHECK_THAT(all_given_to_agent(*this),
             Contains("http://relay.test/v1beta") && !Contains("real-") && !Contains("model.test"));
}

TEST_CASE_METHOD(ProviderStory, "Only the agent of a sealed room has a way to the relay",
                 "[S1][S5]") {
  settings.sandbox = SandboxSpec{};
  go_live();
  CHECK_FALSE(relay().options().sealed);
  CHECK(agent().launch_context.forwards.empty());

  settings.sandbox = GENERATE(SandboxSpec{.network = false}, SandboxSpec{.allow = {"a.test"}});
  go_live();
  CHECK(relay().options().sealed);
  CHECK(agent().launch_context.forwards.at(0).port == sandbox_relay_port);
  CHECK(files().launch_context.forwards.empty());
}

TEST_CASE_METHOD(ProviderStory, "A relay that does not close leaves its room stuck", "[S1][L7]") {
  go_live();
  hold("close model relay");
  auto& retired = retire();
  fail("close model relay");
  CHECK(done(retired).outcome() == "close_failed");
  let_through("close model relay");
  CHECK(done(retire()).outcome() == "ok");
  CHECK(leftovers().empty());
}

TEST_CASE_METHOD(ProviderStory, "Usage is the provider's count at its prices, not the agent's word",
                 "[S3]") {
  settings.agent->provider->prices = {3, 15, 0.3, 3.75};
  settings.agent->provider->also_models = {{"small", Prices{1, 5, 0, 0}}};
  settings.labels = {{"customer", "acme"}};
  put();
  auto& asked = begin_turn();
  request();
  request("small");
  finish();

  const auto& usage = asked.value().usage;
  CHECK(std::tuple{usage.input, usage.output, usage.cache_read, usage.cache_write} ==
        std::tuple{120, 40, 30, 10});
  CHECK(usage.cost == Approx(0.00050325 + 0.00016));
  CHECK_FALSE(usage.estimated);
  CHECK(each(EntryType::usage, "model") == Names{"fake", "small"});
  CHECK(stored_usage().tokens() == 200);
  CHECK(stored_usage().cost == usage.cost);
  CHECK(done(send(msg::ReadUsage{room})).value().tokens() == 200);
  CHECK(ledger.rooms().at(room).usage.begin()->second.labels == settings.labels);
}

TEST_CASE_METHOD(ProviderStory, "With no relay, what the agent says it used is added up", "[S3]") {
  settings.agent = fake_agent();
  put();
  auto& asked = begin_turn();
  finish();
  CHECK(asked.value().usage.tokens() == 15);
  CHECK(stored_usage().tokens() == 15);
}

TEST_CASE_METHOD(ProviderStory, "A request that is cut off is closed, and its estimate stands",
                 "[S2][S3]") {
  hold("provider: reply");
  auto& asked = begin_turn();
  const auto id = relay().ask();
  CHECK(stored_usage().tokens() == 70);
  relay().report(model_request::Counted{id, {.input = 70, .output = 12, .estimated = true}});
  run();
  if (GENERATE(true, false))
    send(msg::CancelTurn{room});
  else
    retire();
  run();

  CHECK(fate_of(id) == "cancelled");
  CHECK(asked.value().status == TurnStatus::cancelled);
  CHECK(asked.value().usage.tokens() == 82);
  CHECK(asked.value().usage.estimated);
  CHECK(each(EntryType::usage, "estimated") == Names{"true"});
  CHECK(stored_usage().tokens() == 82);
  CHECK(stored_usage().estimated);
}

TEST_CASE_METHOD(ProviderStory, "After a cancel nothing is relayed until the next turn", "[S2]") {
  begin_turn();
  done(send(msg::CancelTurn{room}));
  CHECK(request() == "cancelled");
  begin_turn();
  CHECK(request() == "passed");
}

TEST_CASE_METHOD(ProviderStory, "A reply that meets a cancel is counted once", "[S2][S3]") {
  hold("provider: reply");
  auto& asked = begin_turn();
  request();
  send(msg::CancelTurn{room});
  until<msg::StopRequests>();
  release("provider: reply");
  run();
  CHECK(asked.value().usage.tokens() == 70);
  CHECK(each(EntryType::usage, "estimated") == Names{"true"});
  CHECK(stored_usage().tokens() == 70);
}

TEST_CASE_METHOD(ProviderStory,
                 "A request outside any turn counts for the room, and is cut off too", "[S2][S3]") {
  go_live();
  CHECK(request() == "passed");
  hold("provider: reply");
  const auto id = relay().ask();
  run();
  done(retire());
  CHECK(fate_of(id) == "generation_retired");
  CHECK(stored_usage().tokens() == 170);
}

TEST_CASE("A killed host's request stands at its estimate", "[S3][J2]") {
  const auto recovery = GENERATE(Recovery::fail, Recovery::resume);
  ProviderStory killed{recovery};
  killed.begin_turn();
  killed.request();
  killed.hold("provider: reply");
  killed.request();

  ProviderStory next{killed};
  next.run();
  if (recovery == Recovery::resume)
    next.finish();
  CHECK(next.each(EntryType::usage, "estimated") == Names{"", "true"});
  const auto ended = next.entries().back().json;
  CHECK(ended["usage"]["input"].integer() == 130);
  CHECK(ended["usage"]["estimated"].is_true());
  CHECK(next.stored_usage().tokens() == 170);
}

TEST_CASE_METHOD(ProviderStory, "A provider's trouble is a notice, and costs nothing", "[S3]") {
  hold("provider: reply");
  auto& asked = begin_turn();
  request();
  fail("provider: reply");
  relay().report(model_request::Refused{{Errc::forbidden, "no such model"}});
  finish();
  CHECK(each(EntryType::notice, "code") == Names{"provider_error", "request_refused"});
  CHECK(each(EntryType::notice, "detail").at(0) == "the model's provider answered HTTP 500");
  CHECK(asked.value().status == TurnStatus::completed);
  CHECK(each(EntryType::usage, "model").empty());
  CHECK(stored_usage().tokens() == 0);
}

TEST_CASE_METHOD(ProviderStory,
                 "A refused key ends the turn, and a resolved one is resolved afresh", "[S3][R7]") {
  const bool resolved = GENERATE(true, false);
  if (resolved)
    world().resolver_answer.provider = settings.agent->provider;
  hold("provider: reply");
  auto& asked = begin_turn();
  const auto id = relay().ask();
  run();
  relay().report(model_request::Ended{id, {}, Trouble::key_refused, "answered HTTP 401"});
  // The agent gets the 401 too, and may end its run before it hears of the abort.
  if (GENERATE(true, false)) {
    expect<msg::ModelDenied>();
    actions().fail(*actions().find("agent: finish"));
  }
  CHECK(failure_of(done(asked)) == "credentials_refused");
  CHECK(asked.value().error->retryable == resolved);
  CHECK(status().state == (resolved ? RoomState::idle : RoomState::live));

  let_through("provider: reply");
  begin_turn();
  CHECK(request() == "passed");
  CHECK(world().resolve_requests().size() == (resolved ? 2 : 1));
  CHECK_FALSE(status().last_error);
}

TEST_CASE_METHOD(ProviderStory, "A relay that crashes fails its generation, and loses no usage",
                 "[S3][L12]") {
  hold("provider: reply");
  auto& asked = begin_turn();
  request();
  crash("relay");
  CHECK(failure_of(done(asked)) == "internal");
  CHECK(asked.value().usage.tokens() == 70);
  CHECK(stored_usage().tokens() == 70);
  CHECK(leftovers().empty());
}

} // namespace
} // namespace roomhost::test
