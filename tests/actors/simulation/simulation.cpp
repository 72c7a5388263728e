#include "simulation.hpp"
#include "spans.hpp"
#include "stepping.hpp"

#include <fmt/core.h>

namespace roomhost::simulation {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_steps = 200'000;

Limits tight_limits() {
  Limits limits;
  limits.pending_calls = 3;
  limits.pending_bytes = 600;
  limits.browser_calls = 2;
  limits.browser_timeout = 3s;
  limits.queued_turns = 3;
  limits.subscriptions = 2;
  limits.input_requests = 2;
  limits.buffered_result_bytes = 100;
  limits.start_timeout = 3s;
  limits.call_timeout = 4s;
  limits.close_timeout = 1s;
  limits.checkpoint_timeout = limits.clone_timeout = 2s;
  limits.turn_timeout = 15s;
  limits.question_timeout = 2s;
  limits.idle_timeout = 1h;
  // Each of the two rooms ahead may hold an agent until its start times out.
  limits.agent_wait_timeout = 2 * limits.start_timeout + 1s;
  return limits;
}

} // namespace

Simulation::Simulation(std::uint64_t seed, bool traced)
    : Dice{seed}, fault_percent_{std::array{0U, 3U, 8U, 20U}[below(4)]},
      retire_percent_{std::array{4U, 10U, 25U}[below(3)]},
      crash_percent_{std::array{0U, 0U, 3U, 12U}[below(4)]}, max_live_{chance(20) ? 1 + below(2)
                                                                                  : 0},
      max_agents_{chance(30) ? 1 + below(4) / 3 : 0}, limits_{tight_limits()},
      rig_{max_live_, traced, chance(40) ? 1U : 0U, max_agents_}, auditor_{rig_.add_client()},
      all_events_{auditor_.send(msg::Watch{})}, invariants_{rig_,    requests_, all_events_,
                                                            limits_, max_live_, max_agents_} {
  auto& world = rig_.world();
  if (chance(70))
    invariants_.use_ledger(chance(65));
  if (chance(50))
    world.use_checkpoints();
  if (seed % 2 == 1)
    spans_ = &world.use_tracer({.captures_content = true});
  // From inside a handler, where `crash_an_actor` comes only between two.
  world.on_act = [this, judge = world.on_act](const FakeWorld::Act& act) {
    if (faulty_ && chance(crash_percent_ / 3)) {
      invariants_.expect_crash();
      throw std::runtime_error{"token-of-the-world"};
    }
    judge(act);
  };
  world.resolver_answer.servers = {chance(50) ? http_server("one") : stdio_server("one")};
  if (chance(30))
    world.resolver_answer.servers.emplace_back(stdio_server("two")).required = chance(50);
  if (chance(15))
    world.resolver_answer.expires_in = Millis{below(5000)};
  for (const std::string server : {"one", "two"})
    world.offer(server) = {{std::string{tool_word}},
                           {{"first", "second", "third"}},
                           {{server + "://listed"}},
                           {{server + "://{any}"}},
                           chance(35)};
  for (auto& server : world.resolver_answer.servers)
    if (world.offer(server.name).modern || chance(20))
      server.era.reset();
  world.tools("hub") = {fmt::format("{}_tab", tool_word)};
  if (chance(85))
    for (const auto* server : {"one", "two", "hub"})
      world.agent_tools().push_back(fmt::format("mcp__room_{}_{}", server, tool_word));

  clients_ = {&rig_.add_client(), &rig_.add_client()};
  for (auto count = max_agents_ > 0 ? 3 : 1 + below(3); count > 0; --count)
    put(rooms_.emplace_back(RoomId{std::string(1, static_cast<char>('a' + rooms_.size()))}));
}

void Simulation::run() {
  // Mostly things get to settle between acts, and sometimes many acts pile up.
  const auto pace = std::array{4U, 16U, 48U}[below(3)];
  for (auto acts = 6 + below(30); acts > 0; --acts) {
    if (chance(55))
      client_acts();
    else
      peer_acts();
    if (chance(20))
      answer_a_server();
    if (chance(crash_percent_))
      crash_an_actor();
    checkpoint();
    for (auto steps = below(pace); steps > 0 && take_step();)
      --steps;
    if (chance(12))
      rig_.stage().advance_to(rig_.stage().now() + Millis{below(chance(25) ? 6000 : 500)});
  }

  rig_.stage().note("faults stop");
  faulty_ = false;
  for (auto* client : clients_)
    client->catch_up();
  const bool host_crashes = chance(crash_percent_);
  const bool shuts_down = chance(25);
  if (shuts_down)
    requests_.requests.push_back(
        {&auditor_, &auditor_.send(msg::Shutdown{Millis{below(2) * 500}})});
  if (host_crashes)
    rig_.stage().crash(rig_.host().id());
  settle(4min);
  invariants_.check_all_answered();
  if (!host_crashes && !shuts_down)
    for (const auto& room : rooms_)
      use_up_every_limit(room);
  if (!host_crashes && !shuts_down && max_agents_ > 0)
    prompt_all_at_once();

  // Whatever a room that died or was forgotten has left open.
  const bool recovers = !host_crashes && !shuts_down;
  if (recovers)
    for (const auto& room : rooms_) {
      auditor_.send(msg::Put{room, specs_[room]});
      auditor_.send(msg::Recover{room});
    }
  for (auto* lasting : {&requests_.watches, &requests_.listeners})
    for (auto& request : *lasting)
      if (request.client->alive())
        request.client->leave(*request.replies);
  settle(2h);
  const auto& starts = auditor_.send(msg::InspectStartQueue{});
  settle(0s);
  if (host_crashes == (starts.outcome() == "ok"))
    throw Failure{"L12: a host must fail its operations if it has crashed, and only then"};
  if (!host_crashes && starts.value().starting + starts.value().waiting > 0)
    throw Failure{"Q1: a slot for starting an agent is still held or awaited"};
  if (!host_crashes && starts.value().live_agents.live + starts.value().live_agents.waiting > 0)
    throw Failure{"Q2: a slot for a live agent is still held or awaited"};
  if (recovers)
    invariants_.check_journals();
  invariants_.check_nothing_left();
  if (spans_ != nullptr)
    check_spans(*rig_.world().tracer(), *spans_);
}

/// The host is spared, since nothing could follow. So are the clients, which are the test's.
void Simulation::crash_an_actor() {
  constexpr std::array kinds{"room",  "room", "feed",       "connection", "call",    "turn",
                             "agent", "turn", "resolution", "listing",    "journal", "relay"};
  auto& stage = rig_.stage();
  stage.crash(stage.newest(any_of(kinds)));
}

/// All has ended, so every count must be back at zero: the room takes all that its limits allow.
void Simulation::use_up_every_limit(const RoomId& room) {
  // A failed server's pause before its next start (L11) is as long as a call's deadline here.
  rig_.stage().advance_to(rig_.stage().now() + limits_.call_timeout);
  settle(0s);
  const auto& before = auditor_.send(msg::Inspect{room});
  settle(0s);
  if (before.outcome() != "ok")
    return;
  const auto& status = before.value();
  if (status.pending_calls > 0 || status.active_turn || !status.queued_turns.empty())
    throw Failure{"T3: a room that has no work still counts some"};

  // They are sent at once, so the room has them all before any can end.
  std::vector<const Replies<ToolResult>*> calls;
  std::vector<const Replies<void>*> pages;
  const auto bytes = limits_.pending_bytes / limits_.pending_calls;
  for (std::size_t i = 0; i < limits_.pending_calls; ++i)
    calls.push_back(&auditor_.send(
        msg::Call{.room = room,
                  .tool = fmt::format("one__{}", tool_word),
                  .arguments = Json::trusted('{' + std::string(bytes - 2, ' ') + '}')}));
  for (std::size_t i = 0; i < limits_.browser_calls; ++i)
    pages.push_back(&auditor_.send(msg::OpenAuthorizationUrl{room, {}, "https://id.test/"}));
  settle(1min);
  const auto is_full = [](const auto* replies) {
    return replies->outcome() == "at_capacity" &&
           replies->error().detail.find("maxLiveGenerations") == std::string::npos;
  };
  // A result that is still counted as unwritten would keep the room from reading these.
  const auto is_unread = [](const auto* replies) { return replies->outcome() == "timed_out"; };
  if (std::any_of(calls.begin(), calls.end(), is_full) ||
      std::any_of(calls.begin(), calls.end(), is_unread) ||
      std::any_of(pages.begin(), pages.end(), is_full))
    throw Failure{"T3: a room that has no work cannot take all that its limits allow"};
}

/// With no faults a turn takes no time, so one that waits until its bound was starved or
/// deadlocked.
void Simulation::prompt_all_at_once() {
  std::vector<const Replies<TurnOutcome>*> turns;
  for (const auto& room : rooms_)
    for (const auto* prompt : {"first", "second"})
      turns.push_back(&auditor_.send(msg::Turn{.room = room, .prompt = {prompt}}));
  settle(2min);
  for (const auto* turn : turns)
    if (!turn->answered() ||
        (turn->outcome() == "ok" && turn->value().error &&
         turn->value().error->detail.find("maxLiveAgents") != std::string::npos))
      throw Failure{"Q3: a turn never got an agent"};
}

/// One actor takes one message, or the world ends one action. Says whether there was any.
bool Simulation::take_step() {
  auto& stage = rig_.stage();
  auto& actions = rig_.actions();
  const auto waiting = actions.waiting().size();
  if (stage.ready() > 0 && (waiting == 0 || chance(80))) {
    stage.step(below(stage.ready()));
  } else if (waiting > 0) {
    const auto action = below(waiting);
    const auto& name = actions.waiting()[action].name;
    // Turns, calls and the ledger are slower than the rest, so that more runs into them.
    const bool lingers = name == "agent: finish" || name.ends_with(" turn") ||
                         name.find(": call") != std::string::npos;
    if (faulty_ && lingers && chance(70))
      return true;
    if (faulty_ && chance(fault_percent_ * (name.starts_with("close") ? 2 : 1)))
      actions.fail(action);
    else
      actions.release(action);
  } else {
    return false;
  }
  checkpoint();
  return true;
}

void Simulation::checkpoint() {
  if (++steps_ > most_steps)
    throw Failure{"it never comes to rest"};
  for (auto& client : rig_.clients())
    rig_.stage().drain(client.id());
  invariants_.check();
}

void Simulation::settle(caf::timespan duration) {
  run_for(rig_.stage(), duration, [this] { return take_step(); });
}

} // namespace roomhost::simulation
