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
};

inline RoomStatus resting_status(const RoomId& id, const RoomRecord& record) {
  RoomStatus status{id, record.spec.workspace, RoomState::idle, record.generation};
  if (record.last_error)
    status.last_error = *record.last_error;
  return status;
}

/// Counts the starts of one room's actor.
using StartId = Serial<struct StartTag>;

namespace msg {

/// Asks for one of the host's places for live generations.
struct NeedLiveSlot {
  RoomId room;
  StartId start;
};

struct LiveSlotDecided {
  StartId start;
  Result<void> result;
};

/// Gives up the place, or the request for one.
struct LeaveLiveSlot {
  RoomId room;
};

/// Whether the room could give up its place without cutting any work short.
struct QuietChanged {
  RoomId room;
  bool quiet = false;
};

/// Asks a quiet room to retire, so that another can have its place.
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

/// An idle room offers to end its actor. The offer goes through its feed, which holds it while
/// anyone watches. It stands only if the host has passed on no more than `requests_seen` messages.
struct OfferToRest {
  RoomId room;
  std::uint64_t requests_seen = 0;
  RoomRecord record;
};

using HostInbox =
    Accepts<QuietChanged, NeedLiveSlot, LeaveLiveSlot, NeedStartSlot, LeaveStartSlot, OfferToRest>;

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
struct EndFeed {};

using Feed = Accepts<Report, Relay, MoreEvents, ReportTurnEnd, Watch, Unwatch, ShowToolNames,
                     CompleteStatus, OfferToRest, ForgetEvents, EndFeed>;

} // namespace msg
} // namespace roomhost
