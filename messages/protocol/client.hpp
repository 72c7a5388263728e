#pragma once

#include <roomhost/messages/checkpoint.hpp>
#include <roomhost/messages/event.hpp>
#include <roomhost/messages/journal.hpp>
#include <roomhost/messages/protocol/bounce.hpp>
#include <roomhost/messages/protocol/interface.hpp>
#include <roomhost/messages/relay.hpp>
#include <roomhost/messages/retire_mode.hpp>
#include <roomhost/messages/spec.hpp>
#include <roomhost/messages/tool.hpp>
#include <roomhost/messages/trace_context.hpp>

// What a host's clients say, and what they hear. A sender names each thing that it asks for with a
// ticket of its own, so that it can `Leave` it. A sender that dies leaves all of them. A `trace` is
// the parent of the spans that a request leads to.

namespace roomhost::msg {

struct CallProgressed {
  Ticket ticket;
  /// The `params` of the server's notification.
  Json progress;
};

struct CallAside {
  Ticket ticket;
  Aside aside;
};

/// The one final answer. A call that was left gets none.
struct CallAnswered {
  Ticket ticket;
  Result<ToolResult> result;
};

using Caller = Accepts<CallProgressed, CallAside, CallAnswered>;

/// The sender has taken its last batch of events.
struct MoreEvents {
  Ticket ticket;
};

struct Events {
  Ticket ticket;
  std::vector<Event> events;
  Accepts<MoreEvents> feed;
};

struct WatchEnded {
  Ticket ticket;
  Result<void> result;
};

using Observer = Accepts<Events, WatchEnded>;

/// The sender has taken its last batch from a journal.
struct MoreEntries {
  Ticket ticket;
};

struct Entries {
  Ticket ticket;
  std::vector<JournalItem> items;
  Accepts<MoreEntries> journal;
};

using Follower = Accepts<Entries, WatchEnded>;

struct Noticed {
  Ticket ticket;
  Notice notice;
};

using Listener = Accepts<Noticed, WatchEnded>;

struct Start {
  using Reply = void;
  RoomId room;
  Ticket ticket;
  TraceContext trace;
};

struct Retire {
  using Reply = void;
  RoomId room;
  Ticket ticket;
  RetireMode mode = RetireMode::now;
  bool erase_conversation = false;
  /// Set to refuse the work that waits, which would otherwise start the next generation.
  std::optional<Error> refusal;
  /// Set by the host, when it forgets the room whatever the outcome.
  bool forgetting = false;
  /// Turns that can resume do not end. They are left in the ledger, for whoever recovers the room.
  /// Other work that waits is refused.
  bool suspends = false;
};

/// Takes up the turns that the ledger has open: each is ended or queued again.
struct Recover {
  using Reply = void;
  RoomId room;
  Ticket ticket;
};

struct Inspect {
  using Reply = RoomStatus;
  RoomId room;
  Ticket ticket;
};

struct ListTools {
  using Reply = ToolList;
  RoomId room;
  Ticket ticket;
  TraceContext trace;
};

struct Call {
  RoomId room;
  Ticket ticket;
  Caller caller;
  std::string tool;
  /// For any other method than `call_tool`: its `params`, with no `_meta`.
  Json arguments;
  bool wants_progress = false;
  Method method = Method::call_tool;
  /// Null: a caller that takes no aside.
  std::shared_ptr<const CallContext> context;
  /// Set by the host.
  std::shared_ptr<Bounce> bounce;
  /// None: that in the `meta` of its context, if any.
  TraceContext trace;
};

struct OpenAuthorizationUrl {
  using Reply = void;
  RoomId room;
  Ticket ticket;
  std::string url;
};

/// The turn is numbered and queued, or the request has joined an earlier one.
struct TurnAccepted {
  Ticket ticket;
  TurnId turn;
  bool joined = false;
};

/// Leaving a turn aborts it. A sender that dies does not, and one that joined only stops waiting.
struct Turn {
  using Reply = TurnOutcome;
  RoomId room;
  Ticket ticket;
  Prompt prompt;
  /// Zero: the room's next number.
  TurnId turn;
  /// When set, gets the turn's events before its outcome.
  Observer observer;
  /// When set, a later request with the same key and prompt joins this turn, or gets its outcome.
  std::string idempotency_key;
  /// When set, is told before any event.
  Accepts<TurnAccepted> submitter;
  /// An object, or absent.
  Json metadata;
  TraceContext trace;
};

struct CancelTurn {
  using Reply = void;
  RoomId room;
  Ticket ticket;
  /// Zero: the active one.
  TurnId turn;
};

struct AnswerQuestion {
  using Reply = void;
  RoomId room;
  Ticket ticket;
  QuestionId question;
  Answer answer;
  std::string reason;
};

struct ListQuestions {
  using Reply = std::vector<OpenQuestion>;
  RoomId room;
  Ticket ticket;
};

struct ReadUsage {
  using Reply = Usage;
  RoomId room;
  Ticket ticket;
};

struct Steer {
  using Reply = void;
  RoomId room;
  Ticket ticket;
  /// Zero: the running one.
  TurnId turn;
  std::string text;
};

struct ReadConversation {
  using Reply = Json;
  RoomId room;
  Ticket ticket;
  TraceContext trace;
};

struct HoldWorkspace {
  using Reply = WorkspaceHold;
  RoomId room;
  Ticket ticket;
};

struct ReadDiff {
  using Reply = Diff;
  RoomId room;
  Ticket ticket;
  DiffRequest request;
};

/// Leaving it only stops waiting.
struct Rewind {
  using Reply = Rewound;
  RoomId room;
  Ticket ticket;
  RewindRequest request;
};

struct Fork {
  using Reply = Forked;
  RoomId room;
  Ticket ticket;
  ForkRequest request;
};

struct Watch {
  /// Empty: every room.
  RoomId room;
  Ticket ticket;
  Observer observer;
  std::optional<EventId> after;
  /// Set by a room, for the own client of that turn.
  TurnId turn;
  /// Set by the host.
  std::shared_ptr<Bounce> bounce;
};

struct FollowJournal {
  RoomId room;
  Ticket ticket;
  Follower follower;
  Seq after;
  /// These two are set by the host. While it stops, a journal that has been closed stays so.
  std::shared_ptr<Bounce> bounce;
  std::optional<Error> unless_open;
};

/// Asks for the servers' notices that belong to no call. It starts nothing, and outlives
/// generations.
struct Listen {
  RoomId room;
  Ticket ticket;
  Listener listener;
  ClientId client;
  /// Set by the host.
  std::shared_ptr<Bounce> bounce;
};

/// Withdraws the sender's request, call or watch. An unknown ticket is ignored.
struct Leave {
  RoomId room;
  Ticket ticket;
};

/// Creates a room or replaces its spec, which has passed `check_spec`.
struct Put {
  RoomId room;
  RoomSpec spec;
  Generation last;
  SpecChange change = SpecChange::drain;
  /// For a room that is new to the host.
  std::optional<Error> last_error;
  /// Set in place of a spec, when the room's own cannot be used. The room then takes no new work.
  std::optional<Error> spec_error;
};

/// A room takes these, and its host passes them on.
using RoomService =
    Accepts<Call, Leave, Start, Retire, Inspect, ListTools, OpenAuthorizationUrl, Turn, CancelTurn,
            AnswerQuestion, ReadConversation, Watch, Listen, Put, Recover, ListQuestions, Steer,
            FollowJournal, ReadUsage, HoldWorkspace, ReadDiff, Rewind, Fork>;

struct Remove {
  using Reply = void;
  RoomId room;
  Ticket ticket;
};

/// As `Remove`, but it leaves the conversation.
struct Forget {
  RoomId room;
};

struct Shutdown {
  using Reply = void;
  Millis drain{0};
};

struct InspectStartQueue {
  using Reply = StartQueueStatus;
};

/// The sender has thrown, and lives on only to end in good order.
struct Crashed {
  Error error;
};

using HostService =
    AcceptsAll<RoomService, Accepts<Remove, Forget, Shutdown, InspectStartQueue, Crashed>>;

} // namespace roomhost::msg
