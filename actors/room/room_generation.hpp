#pragma once

#include <roomhost/actors/agent/agent.hpp>
#include <roomhost/actors/model_relay.hpp>
#include <roomhost/actors/room/agent_slot.hpp>
#include <roomhost/actors/room/generation_resources.hpp>
#include <roomhost/actors/room/resource_watch.hpp>
#include <roomhost/actors/room/roster.hpp>
#include <roomhost/actors/room/start_slot.hpp>

namespace roomhost {

/// One generation, as it opens and while it serves:
///
///     agent slot ─▶ live slot ─▶ claim ─▶ start slot ─▶ resolve ─┬▶ connections ──────┬▶ catalog
///                                              model relay ◀─────┘                    │
///                                                   └────────────▶ overlay ─▶ agent ──┘
///
/// Every start takes its slots in this order, so no two can wait for each other.
///
/// It only opens things. They belong to its resources, and the room decides when those close.
class RoomGeneration {
public:
  /// Begins after `delay`. With `continues`, its agent has the last conversation whatever the spec
  /// says.
  RoomGeneration(RoomContext& room, StartId start, Millis delay, bool continues);
  ~RoomGeneration();

  const std::shared_ptr<const RoomSettings>& settings() const { return settings_; }
  GenerationResources& resources() { return resources_; }
  /// Null before the resolver has answered.
  Roster* roster() { return roster_ ? &*roster_ : nullptr; }
  const msg::Agent& agent() const { return agent_; }
  /// Null unless its agent has a provider.
  const msg::ModelRelay& model_relay() const { return model_relay_; }
  /// Its relay has yet to be told what the room has used.
  bool awaits_usage() const { return model_relay_ && !told_usage_; }
  void tell_usage(const Usage& total);
  /// Says whether it can enforce that budget.
  bool take_budget(const Budget& budget);
  void describe(RoomStatus& status) const;
  /// Null unless it counts against the host's limit on live agents.
  AgentSlot* agent_slot() { return agent_slot_ ? &*agent_slot_ : nullptr; }

  bool ready() const { return ready_; }
  bool waiting_for_agent() const { return agent_slot_ && agent_slot_->awaited(); }
  /// Set once it cannot go on.
  const std::optional<Error>& failure() const { return failure_; }
  bool agent_busy() const { return agent_busy_; }
  bool credentials_expired() const;
  bool credentials_half_spent() const;
  bool claim_lost() const { return claim_lost_; }
  bool passed_limit() const { return passed_limit_; }
  /// The sign-in pages that the platform's browser has yet to be offered.
  std::vector<std::string>& sign_ins() { return sign_ins_; }

  /// Nothing more is opened, whatever still arrives.
  void stop();
  bool stopped() const { return stopped_; }

  void fail(std::optional<Error> error);
  void pause_reading(bool paused);

  template <Message M>
  void tell_connections(const M& message) const {
    if (roster_)
      for (const auto& server : roster_->servers())
        room_.actor.tell(server.connection, message);
  }

  void on(msg::AgentSlotsFull& full);
  void on(msg::AgentSlotGranted& granted);
  void on(msg::LiveSlotDecided& decided);
  void on(msg::Claimed& claimed);
  void on(msg::ClaimLost& lost);
  void on(msg::StartSlotGranted& granted);
  void on(msg::Resolved& resolved);
  void on(msg::RelayOpened& opened);
  void on(msg::OverlayWritten& written);
  void on(msg::TreeMeasured& measured) { fail_for_limit(watch_.on(measured)); }
  void on(msg::DiskMeasured& measured) { fail_for_limit(watch_.on(measured)); }
  void on(msg::ServerChanged& changed) { fail(roster_->on(changed)); }
  void on(msg::SignInWanted& wanted);
  void on(msg::AgentUp& up);
  void on(step::Offered& offered);
  void on(step::Background& background) { agent_busy_ = background.busy; }
  void on(msg::AgentFailed& failed) { fail(failed.error); }

  /// Builds and offers the catalog whenever it is due.
  void settle();

private:
  void begin();
  void take_live_slot();
  void claim();
  bool needs_slot() const { return room_.needs_start_slot && settings_->agent; }
  void resolve();
  void open();
  AgentSpec agent_spec() const;
  void open_agent();
  void plan_agent_start(AgentSpec agent);
  void fail_for_limit(std::optional<Error> error);
  void connect_servers();
  ChildContext child_context() const;

  RoomContext& room_;
  StartId start_;
  bool continues_;
  std::string workspace_;
  std::shared_ptr<const RoomSettings> settings_;
  std::optional<AgentSlot> agent_slot_;
  GenerationResources resources_;
  ResourceWatch watch_{room_, start_, settings_->limits};
  /// Until the agent is up.
  std::optional<StartSlot> slot_;
  std::optional<Roster> roster_;
  std::optional<AgentPlan> plan_;
  msg::ModelRelay model_relay_;
  std::optional<PortForward> relay_forward_;
  msg::Agent agent_;
  std::optional<std::vector<std::string>> builtin_tools_;
  std::optional<AgentCapabilities> capabilities_;

  bool ready_ = false;
  bool stopped_ = false;
  bool agent_busy_ = false;
  bool paused_ = false;
  bool claim_lost_ = false;
  bool passed_limit_ = false;
  bool told_usage_ = false;
  std::vector<std::string> sign_ins_;
  std::optional<Error> failure_;
  Time resolved_;
  /// The delay, then the wait for the claim, then the time that the resolver may hold the slot,
  /// then the grace for optional servers.
  Timer timer_{room_.actor};
  Timer overlay_deadline_{room_.actor};
  Timer expiry_{room_.actor};
};

} // namespace roomhost
