#pragma once

#include <roomhost/messages/protocol/client.hpp>

// Between a host, its rooms and their feeds.

namespace roomhost {

/// What makes a server's later starts quicker.
struct ServerRecord {
  /// It then needs no probe.
  std::optional<Era> era;
  caf::timespan start_time{};
};

/// An ended turn that a retry may still ask for.
struct KeyedTurn {
  Idempotency idempotency;
  std::shared_ptr<const TurnOutcome> outcome;
};

/// All that is kept of a room while it has no actor.
struct RoomRecord {
  RoomSpec spec;
  Generation generation;
  TurnId turn;
  CallId call;
  EventId event;
  std::shared_ptr<const Error> last_error;
  /// Of the last catalog, if it has had one.
  std::optional<std::size_t> tools_fingerprint;
  /// By name.
  std::map<std::string, ServerRecord> servers;
  /// Oldest first. Empty where a ledger keeps them.
  std::vector<KeyedTurn> keyed_turns;
  /// See `Put`. If the room has never had a usable spec, `spec` is empty.
  std::shared_ptr<const Error> spec_error;
  /// Of its journal, for where no ledger keeps that.
  Seq seq;
  /// Of its models, for where no ledger keeps that.
  Usage usage;

  void take_spec(const msg::Put& put) {
    spec_error = put.spec_error ? std::make_shared<const Error>(*put.spec_error) : nullptr;
    if (!spec_error)
      spec = put.spec;
  }
};

inline RoomStatus resting_status(const RoomId& id, const RoomRecord& record) {
  RoomStatus status{id, record.spec.workspace, RoomState::idle, record.generation};
  if (const auto& error = record.spec_error ? record.spec_error : record.last_error)
    status.last_error = *error;
  status.last_turn = record.turn;
  if (record.spec.settings)
    status.labels = record.spec.settings->labels;
  return status;
}

/// Counts the starts of one room's actor.
using StartId = Serial<struct StartTag>;

/// How readily a room could do without its agent.
enum class AgentUse {
  /// Starting, stuck, in a turn, or in a run of the agent's own.
  busy,
  /// It has requests in flight, and no turn.
  serving,
  /// A turn is due, and begins once the host has granted the slot again.
  between_turns,
  quiet,
  /// It closes once its requests have ended.
  draining,
  closing,
};

namespace msg {

/// Asks to be one of the `max_live_generations` rooms that may be live.
struct NeedLiveSlot {
  RoomId room;
  StartId start;
};

struct LiveSlotDecided {
  StartId start;
  Result<void> result;
};

/// Gives up the slot, or the request for one.
struct LeaveLiveSlot {
  RoomId room;
};

/// Whether the room could give up its slot without cutting any work short.
struct QuietChanged {
  RoomId room;
  bool quiet = false;
};

/// Asks a quiet room to retire, so that another can have its slot.
struct Evict {};

/// Asks to be one of the rooms that start their agents now.
struct NeedStartSlot {
  StartId start;
  /// It has had one in this start, and so goes before those that have not.
  bool again = false;
};

struct StartSlotGranted {
  StartId start;
};

/// Gives up the slot, or the request for one.
struct LeaveStartSlot {};

/// Asks to be one of the `max_live_agents` rooms that may have an agent.
struct NeedAgentSlot {
  StartId start;
  /// When the room began to wait, which may be before this start.
  caf::actor_clock::time_point since;
};

/// The room must wait.
struct AgentSlotsFull {
  StartId start;
  std::size_t limit = 0;
};

/// Also the answer to `between_turns`, unless that is `GiveWay`.
struct AgentSlotGranted {
  StartId start;
};

struct AgentUseChanged {
  StartId start;
  AgentUse use = AgentUse::busy;
};

/// Asks a room to retire for one that waits for an agent. One that has become busy does not.
struct GiveWay {
  StartId start;
};

/// Gives up the slot, or the request for one. It may come after the room's death.
struct LeaveAgentSlot {
  caf::actor_addr room;
  StartId start;
};

/// An idle room offers to end its actor. The offer goes through its feed, which holds it while
/// anyone watches. It stands only if the host has passed on no more than `requests_seen` messages.
struct OfferToRest {
  RoomId room;
  std::uint64_t requests_seen = 0;
  RoomRecord record;
};

/// The room's actor has died unasked. This too goes through its feed, which adds the last event id.
struct RoomDied {
  RoomId room;
  RoomRecord record;
};

using HostInbox = Accepts<QuietChanged, NeedLiveSlot, LeaveLiveSlot, NeedStartSlot, LeaveStartSlot,
                          OfferToRest, RoomDied, NeedAgentSlot, AgentUseChanged, LeaveAgentSlot>;

struct Report {
  Generation generation;
  TurnId turn;
  EventBody body;
};

/// Answered once the turn's last event is out.
struct ReportTurnEnd {
  using Reply = void;
  Generation generation;
  TurnOutcome outcome;
};

/// From a room's feed to the host's.
struct Relay {
  Event event;
};

struct ShowToolNames {
  bool shown = true;
};

/// The feed adds the room's activity.
struct CompleteStatus {
  using Reply = RoomStatus;
  RoomStatus status;
};

struct Unwatch {
  caf::actor_addr observer;
  Ticket ticket;
};

/// The room was removed: each watch ends, and nothing is kept for replay.
struct ForgetEvents {};

/// The same, and then the feed ends too.
struct EndFeed {
  /// What the watches end with.
  Result<void> result;
};

using Feed = Accepts<Report, Relay, MoreEvents, ReportTurnEnd, Watch, Unwatch, ShowToolNames,
                     CompleteStatus, OfferToRest, RoomDied, ForgetEvents, EndFeed>;

} // namespace msg
} // namespace roomhost
