#include "invariants.hpp"
#include "journal_faults.hpp"

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost::simulation {
namespace {

/// What it asked in that session is owed no answer.
bool has_lost_a_session(const FakeServer& server) {
  return std::count_if(server.heard().begin(), server.heard().end(), [](const Json& message) {
           return message["method"].equals("initialize");
         }) > 1;
}

} // namespace

Invariants::Invariants(Rig& rig, ClientRequests& requests, const Replies<void>& all_events,
                       const Limits& limits, std::size_t max_live, std::size_t max_agents)
    : rig_{rig}, requests_{requests}, all_events_{all_events}, limits_{limits}, max_live_{max_live},
      max_agents_{max_agents} {
  rig.stage().on_deliver = [this](const Flow& flow) { on_deliver(flow); };
  rig.world().on_act = [this](const FakeWorld::Act& act) { on_act(act); };
}

// After a failure, actors still have messages to take as the rig is taken down.
Invariants::~Invariants() {
  for (const auto& handle : rig_.world().handles())
    if (auto* agent = dynamic_cast<FakeAgent*>(handle.get()))
      agent->on_line = nullptr;
}

void Invariants::require(bool holds, std::string_view id, std::string_view what) {
  if (!holds && !breach_)
    breach_ = fmt::format("{}: {}", id, what);
}

void Invariants::put(const RoomId& room, const RoomSettings& settings) {
  auto& view = rooms_[room];
  view.ever_had_static_servers = view.ever_had_static_servers || !settings.resolver;
  view.ever_had_browser = view.ever_had_browser || settings.platform;
  view.ever_resumed =
      view.ever_resumed || (settings.agent && settings.agent->recovery == Recovery::resume);
  view.names_off = !settings.tool_names_in_activity;
  view.names_surely_off = view.names_surely_off && view.names_off;
}

void Invariants::check() {
  for (auto& call : requests_.calls)
    check_call(call);
  for (auto& listener : requests_.listeners)
    check_listener(listener);
  for (auto& turn : requests_.turns)
    check_turn(turn);
  for (auto& watch : requests_.watches)
    while (watch.events_checked < watch.replies->events.size())
      if (const auto& event = watch.replies->events[watch.events_checked++];
          !watch.replies->room.value.empty())
        check_names(event, false);
  check_retirements();
  check_room_events();
  require(max_live_ == 0 || rig_.world().claims().size() <= max_live_, "limits",
          "too many generations are live");
  if (max_agents_ > 0)
    check_live_agents();
  if (rig_.stage().ready() == 0) {
    if (max_agents_ > 0 && !host_crashed_ && !shut_down_)
      check_agent_waiters();
    check_handles();
    for (auto& [id, room] : rooms_)
      room.names_surely_off = room.names_off;
  }
  if (breach_)
    throw Failure{*breach_};
}

void Invariants::check_all_answered() {
  const auto owed = [](const auto& request) {
    return request.client->alive() && !request.replies->answered();
  };
  for (const auto& call : requests_.calls)
    require(!owed(call) || call.leaving, "T1", "a call was never answered");
  for (const auto& turn : requests_.turns)
    require(!owed(turn), "L10", "a turn never ended");
  for (const auto& retirement : requests_.retirements)
    require(!owed(retirement), "L3", "a retirement was never answered");
  for (const auto& request : requests_.requests)
    require(!owed(request), "L2", "a request was never answered");
  for (const auto& handle : rig_.world().handles())
    if (const auto* server = dynamic_cast<const FakeServer*>(handle.get());
        server && server->alive() && !server->modern() && !has_lost_a_session(*server))
      for (const auto& asked : server->elicitations())
        require(!asked.answers.empty(), "M5", "a server's request was never answered");
  for (const auto& [id, room] : rooms_)
    require(!room.held || room.held > room.retiring, "L5", "a retirement did not go on to its end");
  require(crashes_reported_ + (room_died_ ? crashes_of_children_ : 0) >= crashes_, "L12",
          "an actor threw, and no warning said so");
  require(crashes_reported_ == 0 || crashes_ > 0, "L12", "an actor threw that was not made to");
  check_ledger();
  check();
}

void Invariants::check_journals() {
  if (journals_)
    for (const auto& [id, room] : ledger_->rooms())
      if (const auto fault = fault_of_journal(room); !fault.empty())
        throw Failure{fault};
}

void Invariants::check_nothing_left() {
  auto left = rig_.world().leftovers();
  std::erase(left, "overlay"); // One that could not be deleted is swept by the next start.
  require(left.empty(), "L8", "left over: " + join(left, ", "));
  require(rig_.room_actors() == 0, "L8", "an actor is left");
  require(!rig_.stage().next_timer(), "L8", "a timer is left");
  check();
}

} // namespace roomhost::simulation
