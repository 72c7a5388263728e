#pragma once

#include "client_requests.hpp"

#include <roomhost/actors/world_messages.hpp>
#include <roomhost/messages/protocol/children.hpp>
#include <roomhost/messages/protocol/host.hpp>

namespace roomhost::simulation {

/// Watches the messages, the fake world and what clients hear, and never an actor's own state. A
/// breach is remembered rather than thrown, since most are seen from inside an actor.
class Invariants {
public:
  Invariants(Rig& rig, ClientRequests& requests, const Replies<void>& all_events,
             const Limits& limits, std::size_t max_live, std::size_t max_agents);
  ~Invariants();
  Invariants(const Invariants&) = delete;
  Invariants& operator=(const Invariants&) = delete;

  /// A room's new spec has been sent.
  void put(const RoomId& room, const RoomSettings& settings);

  void use_ledger(bool journals) {
    journals_ = journals;
    ledger_ = journals ? &rig_.world().use_journal() : &rig_.world().use_ledger();
  }
  /// An actor is throwing, which must be reported.
  void expect_crash() { ++crashes_; }

  /// After each step. Throws `Failure`.
  void check();
  /// Once faults have stopped and there has been time to finish, but not to idle out.
  void check_all_answered();
  void check_nothing_left();
  void check_journals();

private:
  struct RoomView {
    /// The newest generation that has been told to retire, in any way or at once.
    Generation retiring;
    Generation dead;
    /// Actors up to this one were spawned before that.
    caf::actor_id spawned_before_death = 0;
    /// A claim is on its way; whatever it brings has been retired.
    bool claiming = false;
    bool claim_is_dead = false;
    Generation held;
    bool resolved = false;
    bool overlay = false;
    bool ever_had_static_servers = false;
    bool ever_had_browser = false;
    bool ever_resumed = false;
    bool names_off = false;
    /// All has been quiet since names were switched off, so the feed must know.
    bool names_surely_off = false;
    std::set<caf::actor_id> running_turns;
    TurnId last_started;
    std::size_t pending_calls = 0;
    /// The generations that started an agent for native delivery, and those that started a server.
    std::set<Generation> native;
    std::set<Generation> connected;
    /// After a removal its ids and keys start afresh, and the checks cannot tell exactly when.
    bool ever_removed = false;
    Generation last_generation;
    CallId last_call;
    std::set<TurnId> accepted;
    std::set<TurnId> started;
    /// The first request that had the key accepted, and its turn.
    std::map<std::string, std::pair<std::uint64_t, TurnId>> keys;
  };

  struct AgentCall {
    std::int64_t nonce = 0;
    bool open = false;
    /// The agent has used the id again while it was pending.
    std::size_t refusals_due = 0;
  };

  struct AgentSlotView {
    /// In the order in which the host heard them.
    std::size_t request = 0;
    Time since;
    /// Unset while it waits.
    std::optional<AgentUse> use;
  };

  void require(bool holds, std::string_view id, std::string_view what);

  // -- messages.cpp -------------------------------------------------------------------------------
  void on_deliver(const Flow& flow);
  void on_client_message(const Flow& flow);
  void on_retire(const RoomId& id, RetireMode mode);
  void on_agent_frames(const Flow& flow, const msg::Received& received);
  void on_agent_line(const Json& line);

  // -- resources.cpp ------------------------------------------------------------------------------
  void on_act(const FakeWorld::Act& act);
  void on_open(RoomView& room, FakeHandle& handle);
  void check_ledger();
  void check_handles();
  void check_elicitations(const FakeServer& server);

  // -- agent_slots.cpp ----------------------------------------------------------------------------
  void on_agent_slot_message(const Flow& flow);
  void check_live_agents();
  void check_agent_waiters();

  // -- replies.cpp --------------------------------------------------------------------------------
  void check_call(ClientRequest<ToolResult>& call);
  void check_asides(ClientRequest<ToolResult>& call);
  void check_listener(ClientRequest<void>& listener);
  void check_turn(ClientRequest<TurnOutcome>& turn);
  void check_acceptance(ClientRequest<TurnOutcome>& turn);
  void check_retirements();
  void check_room_events();
  void check_names(const Event& event, bool own_client);

  Rig& rig_;
  ClientRequests& requests_;
  const Replies<void>& all_events_;
  Limits limits_;
  std::size_t max_live_;
  std::size_t max_agents_;
  std::optional<std::string> breach_;

  std::map<RoomId, RoomView> rooms_;
  std::map<caf::actor_id, RoomId> room_actors_;
  std::set<caf::actor_id> told_to_close_;
  std::set<caf::actor_id> have_opened_;
  std::set<caf::actor_id> announced_turns_;
  std::map<std::pair<caf::actor_id, std::string>, AgentCall> agent_calls_;
  std::map<std::pair<caf::actor_id, StartId>, AgentSlotView> agent_slots_;
  std::size_t agent_slot_requests_ = 0;
  std::size_t events_checked_ = 0;
  const FakeLedger* ledger_ = nullptr;
  bool journals_ = false;
  bool shut_down_ = false;
  /// It kills the rooms that are stuck, whose turns then end with no last event.
  bool host_crashed_ = false;
  std::size_t crashes_ = 0;
  std::size_t crashes_reported_ = 0;
  /// A room reports these, unless it dies first.
  std::size_t crashes_of_children_ = 0;
  bool room_died_ = false;
};

} // namespace roomhost::simulation
