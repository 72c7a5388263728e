#include "simulation.hpp"

namespace roomhost::simulation {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_steps = 200'000;

Limits tight_limits() {
  Limits limits;
  limits.pending_calls = 3;
  limits.queued_turns = 3;
  limits.subscriptions = 2;
  limits.input_requests = 2;
  limits.buffered_result_bytes = 100;
  limits.start_timeout = 3s;
  limits.call_timeout = 4s;
  limits.close_timeout = 1s;
  limits.turn_timeout = 15s;
  limits.question_timeout = 2s;
  limits.idle_timeout = 1h;
  return limits;
}

} // namespace

Simulation::Simulation(std::uint64_t seed, bool traced)
    : random_{seed}, fault_percent_{std::array{0U, 3U, 8U, 20U}[below(4)]},
      retire_percent_{std::array{4U, 10U, 25U}[below(3)]}, max_live_{chance(20) ? 1 + below(2) : 0},
      limits_{tight_limits()}, rig_{max_live_, traced, chance(40) ? 1U : 0U},
      auditor_{rig_.add_client()}, all_events_{auditor_.send(msg::Watch{})},
      invariants_{rig_, requests_, all_events_, limits_, max_live_} {
  auto& world = rig_.world();
  world.resolver_answer.servers = {chance(50) ? http_server("one") : stdio_server("one")};
  if (chance(30))
    world.resolver_answer.servers.emplace_back(stdio_server("two")).required = chance(50);
  if (chance(15))
    world.resolver_answer.expires_in = Millis{below(5000)};
  for (const std::string server : {"one", "two"})
    world.offer(server) = {{std::string{tool_word}},
                           {{"first", "second", "third"}},
                           {{server + "://listed"}},
                           {{server + "://{any}"}}};

  clients_ = {&rig_.add_client(), &rig_.add_client()};
  for (auto count = 1 + below(3); count > 0; --count)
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
    checkpoint();
    for (auto steps = below(pace); steps > 0 && take_step(true);)
      --steps;
    if (chance(12))
      rig_.stage().advance_to(rig_.stage().now() + Millis{below(chance(25) ? 6000 : 500)});
  }

  rig_.stage().note("faults stop");
  for (auto* client : clients_)
    client->catch_up();
  if (chance(25))
    requests_.requests.push_back(
        {&auditor_, &auditor_.send(msg::Shutdown{Millis{below(2) * 500}})});
  settle(10min);
  invariants_.check_all_answered();

  for (auto* lasting : {&requests_.watches, &requests_.listeners})
    for (auto& request : *lasting)
      if (request.client->alive())
        request.client->leave(*request.replies);
  settle(2h);
  const auto& starts = auditor_.send(msg::InspectStartQueue{});
  settle(0s);
  if (starts.value().starting + starts.value().waiting > 0)
    throw Failure{"Q1: a slot for starting an agent is still held or awaited"};
  invariants_.check_nothing_left();
}

/// One actor takes one message, or the world ends one action. Says whether there was any.
bool Simulation::take_step(bool faulty) {
  auto& stage = rig_.stage();
  auto& actions = rig_.actions();
  const auto waiting = actions.waiting().size();
  if (stage.ready() > 0 && (waiting == 0 || chance(80))) {
    stage.step(below(stage.ready()));
  } else if (waiting > 0) {
    const auto action = below(waiting);
    const auto& name = actions.waiting()[action].name;
    // Turns and calls are kept pending more often than the rest, so that more runs into them.
    const bool lingers = name == "agent: finish" || name.find(": call") != std::string::npos;
    if (faulty && lingers && chance(70))
      return true;
    if (faulty && chance(fault_percent_ * (name.starts_with("close") ? 2 : 1)))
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
  auto& stage = rig_.stage();
  for (const auto end = stage.now() + duration;; stage.advance_to(*stage.next_timer())) {
    while (take_step(false))
      continue;
    if (stage.next_timer().value_or(Time::max()) > end)
      return;
  }
}

} // namespace roomhost::simulation
