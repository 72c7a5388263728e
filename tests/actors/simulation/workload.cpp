#include "simulation.hpp"

#include <roomhost/messages/json/writer.hpp>

#include <fmt/core.h>

namespace roomhost::simulation {

void Simulation::put(const RoomId& room) {
  auto& spec = specs_[room];
  auto settings = spec.settings ? *spec.settings : RoomSettings{};
  if (spec.settings && chance(50)) {
    settings.tool_names_in_activity = !settings.tool_names_in_activity;
  } else {
    settings.limits = limits_;
    settings.servers = {stdio_server("one")};
    settings.resolver = chance(85) ? std::optional{fake_resolver()} : std::nullopt;
    settings.agent = chance(60) ? std::optional{fake_agent()} : std::nullopt;
    if (settings.agent && chance(50))
      settings.agent = chance(50) ? relayed_agent() : fake_acp_agent();
    if (chance(15))
      settings.limits.processes = 10;
    if (chance(15))
      settings.sandbox = SandboxSpec{.allow = {"allowed.test"}};
    if (settings.agent && settings.agent->kind == AgentKindId::omp && chance(20))
      settings.agent->delivery = Delivery::native;
    if (settings.agent && chance(40))
      settings.agent->recovery = Recovery::resume;
    if (settings.agent && chance(25))
      settings.agent->approval = Approval::writes;
    settings.platform.reset();
    if (chance(25))
      settings.platform = {"hub", stdio_server("hub"), "", "", fmt::format("{}_tab", tool_word)};
    settings.tool_names_in_activity = chance(60);
    settings.checkpoints = chance(40);
    if (chance(10))
      settings.repository = {"https://git.test/r"};
    spec.workspace = chance(25) ? "/work/shared" : "/work/" + room.value;
  }
  invariants_.put(room, settings);
  spec.settings = std::make_shared<const RoomSettings>(std::move(settings));
  auditor_.send(msg::Put{room, spec});
}

std::string Simulation::arguments() {
  return fmt::format(R"({{"nonce":{}}})", ++nonce_);
}

void Simulation::client_acts() {
  auto& client = *any_of(clients_);
  const auto& room = any_of(rooms_);
  const auto request = [&](auto message) {
    requests_.requests.push_back({&client, &client.send(std::move(message))});
  };
  if (chance(retire_percent_)) {
    const msg::Retire retire{
        room, {}, chance(40) ? RetireMode::drain : RetireMode::now, chance(10)};
    requests_.retirements.push_back({&client, &client.send(retire)});
    return;
  }
  const auto act = below(100);
  if (act < 36) {
    client_calls(client, room);
  } else if (act < 40) {
    constexpr std::array urls{"https://id.test/", "https://id.test/", "https://me:pw@id.test/",
                              "file:///etc/passwd"};
    request(msg::OpenAuthorizationUrl{room, {}, any_of(urls)});
  } else if (act < 60) {
    client_prompts(client, room);
  } else if (act < 74) {
    client_leaves();
  } else if (act < 79) {
    request(msg::Start{room});
  } else if (act < 83) {
    chance(70) ? request(msg::CancelTurn{room}) : request(msg::Steer{room, {}, {}, "more"});
  } else if (act < 86) {
    answer_a_question(client);
  } else if (act < 92) {
    put(room);
  } else if (act < 93) {
    if (chance(50))
      request(msg::Remove{room});
    else
      client.send(msg::Forget{room});
  } else if (act < 95) {
    requests_.watches.push_back({&client, chance(50)
                                              ? &client.send(msg::Watch{room, {}, {}, EventId{}})
                                              : &client.send(msg::FollowJournal{room})});
  } else if (act < 98) {
    if (client.slow_writer)
      client.catch_up();
    else
      client.slow_writer = client.slow_observer = true;
  } else {
    client.die();
    std::replace(clients_.begin(), clients_.end(), &client, &rig_.add_client());
  }
}

/// So few keys that most are retries, and now and then one comes with another prompt.
void Simulation::client_prompts(Client& client, const RoomId& room) {
  const auto key = chance(50) ? std::to_string(below(3)) : "";
  const auto nonce = key.empty() ? ++nonce_ : chance(10) ? 1 : 0;
  auto& replies = client.send(
      msg::Turn{.room = room, .prompt = {std::to_string(nonce)}, .idempotency_key = key});
  requests_.turns.push_back({.client = &client, .replies = &replies, .nonce = nonce, .key = key});
}

void Simulation::client_calls(Client& client, const RoomId& room) {
  constexpr std::array relayed{Method::get_prompt, Method::read_resource,  Method::list_prompts,
                               Method::subscribe,  Method::list_resources, Method::unsubscribe};
  const auto method = chance(60) ? Method::call_tool : any_of(relayed);
  const auto* server = chance(85) ? "one" : "two";
  const auto uri = fmt::format("{}://{}", server, chance(70) ? "listed" : "other");
  const auto params =
      fmt::format(R"({{"nonce":{},"name":"{}__third","uri":"{}"}})", ++nonce_, server, uri);
  // The others listen too, so that an update could go astray.
  if (method == Method::subscribe)
    for (auto* each : clients_)
      requests_.listeners.push_back(
          {each, &each->send(msg::Listen{.room = room, .client = mcp_id_of(*each)})});
  const auto context = std::make_shared<CallContext>(
      CallContext{mcp_id_of(client), Json::trusted(R"({"elicitation":{}})")});
  auto& replies = client.send(msg::Call{room,
                                        {},
                                        {},
                                        fmt::format("{}__{}", server, tool_word),
                                        Json::trusted(params),
                                        true,
                                        method,
                                        context});
  requests_.calls.push_back(
      {.client = &client, .replies = &replies, .nonce = nonce_, .method = method, .uri = uri});
}

/// Any request that was ever heard, so that some answers are late and some are the second.
void Simulation::answer_a_server() {
  std::vector<InputRequest> heard;
  for (const auto& call : requests_.calls)
    for (auto& request : call.replies->heard<InputRequest>())
      heard.push_back(std::move(request));
  if (heard.empty())
    return;
  const auto& request = any_of(heard);
  request.answer(JsonObject{}
                     .add("action", "accept")
                     .add("content", JsonObject{}.add("word", request.params["message"]))
                     .json());
}

void Simulation::client_leaves() {
  std::vector<std::function<void()>> ways;
  requests_.for_each([&](auto& request) {
    if (request.client->alive() && !request.leaving && !request.replies->answered())
      ways.emplace_back([&request] {
        request.leaving = true;
        request.client->leave(*request.replies);
      });
  });
  if (!ways.empty())
    any_of(ways)();
}

void Simulation::answer_a_question(Client& client) {
  const auto& events = all_events_.events;
  const auto asked = std::find_if(events.rbegin(), events.rend(), [](const Event& event) {
    return std::holds_alternative<Question>(event.body);
  });
  if (asked == events.rend())
    return;
  const auto& question = std::get<Question>(asked->body);
  const msg::AnswerQuestion answer{
      asked->room, {}, question.id, question.schema.empty() ? "Approve" : "{}"};
  requests_.requests.push_back({&client, &client.send(answer)});
}

void Simulation::peer_acts() {
  std::vector<FakePeer*> peers;
  for (const auto& handle : rig_.world().handles())
    if (auto* peer = dynamic_cast<FakePeer*>(handle.get()); peer != nullptr && peer->alive())
      peers.push_back(peer);
  if (peers.empty())
    return;
  auto& peer = *any_of(peers);
  if (chance(fault_percent_ / 2) && peer.name() == "one") {
    rig_.stage().note("a server wants a sign-in");
    peer.die({ChannelEnded::Cause::sign_in_required, "wants a sign-in", "https://id.test/"});
  } else if (chance(fault_percent_ / 2)) {
    rig_.stage().note("a lease runs out");
    rig_.world().lose_claim(any_of(rooms_));
  } else if (chance(fault_percent_)) {
    rig_.stage().note(peer.name() + " dies");
    if (chance(15))
      peer.lose_guard();
    peer.die({ChannelEnded::Cause::other, fmt::format("crashed in {}", tool_word)});
  } else if (peer.launch_context.on_measured && chance(30)) {
    peer.launch_context.on_measured({{below(3)}, 0, below(9)});
  } else if (peer.launch_context.on_denied && chance(30)) {
    peer.launch_context.on_denied("denied.test:443 is not allowed");
  } else if (auto* server = dynamic_cast<FakeServer*>(&peer)) {
    server_acts(*server);
  } else {
    agent_acts(static_cast<ScriptedAgent&>(peer));
  }
}

void Simulation::server_acts(FakeServer& server) {
  using Cause = RequestFailed::Cause;
  if (chance(server.subscriptions().empty() ? 5 : 50))
    return server.announce_update(server.name() + (chance(70) ? "://listed" : "://other"));
  if (chance(5))
    return server.write(R"({"jsonrpc":"2.0","method":"notifications/resources/list_changed"})");
  if (server.calls().empty() || chance(15)) {
    auto& tools = rig_.world().tools(server.name());
    tools.resize(1 + below(2), fmt::format("other_{}", tool_word));
    return server.announce_changed_tools();
  }
  const auto call =
      server.calls().size() - 1 - below(std::min<std::size_t>(server.calls().size(), 3));
  if (chance(2 * fault_percent_))
    server.refuse(call, std::array{Cause::not_sent, Cause::session_expired, Cause::unauthorized,
                                   Cause::unknown_outcome}[below(4)]);
  else if (!server.calls()[call].answered && chance(60))
    server.elicit(call);
  else
    server.progress(call);
}

void Simulation::agent_acts(ScriptedAgent& agent) {
  for (const auto& handle : rig_.world().handles())
    if (auto* relay = dynamic_cast<FakeRelay*>(handle.get());
        relay != nullptr && relay->owner() == agent.owner() && chance(50))
      relay->ask();
  if (agent.prompts().empty())
    return;
  // Between turns, an ACP agent's calls and requests are refused.
  auto* omp = dynamic_cast<FakeAgent*>(&agent);
  if (omp != nullptr && !agent.running())
    return omp->wake();
  // So few ids that they are used again and again.
  const std::string id{chance(70) ? "x" : "y"};
  const auto act = below(100);
  if (act < 70 && agent.open_calls().contains(id))
    agent.cancel(id);
  if (act < 55 && !agent.tools().empty())
    agent.call(id, any_of(agent.tools()), arguments());
  else if (act >= 85 && omp != nullptr)
    omp->ask(std::to_string(++nonce_), fmt::format("Allow {}?", tool_word));
  else if (act >= 85)
    agent.use(std::to_string(++nonce_), tool_word);
  else if (act >= 70)
    agent.say("word");
}

} // namespace roomhost::simulation
