#pragma once

#include <roomhost/actors/facade/token_for.hpp>
#include <roomhost/messages/checkpoint.hpp>
#include <roomhost/messages/event.hpp>
#include <roomhost/messages/journal.hpp>
#include <roomhost/messages/relay.hpp>
#include <roomhost/messages/retire_mode.hpp>
#include <roomhost/messages/spec.hpp>
#include <roomhost/messages/tool.hpp>
#include <roomhost/messages/tracer.hpp>
#include <roomhost/transport/checkpoints.hpp>

#include <functional>
#include <memory>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

class HostEngine;
class HostListener;
class Ledger;
class CallbackExecutor;
class SignIns;

struct HostOptions {
  /// Holds each room's conversation and overlay, under `rooms/ID`. Only rooms with an agent use it.
  std::filesystem::path state_dir;
  /// Empty: `roomhost-guard` beside the running program, or else that of the package which the
  /// program was built against.
  std::filesystem::path guard;
  /// Unset: this process's.
  std::optional<Environment> environment;
  /// Where generation numbers, turns and journals are written down, if anywhere.
  std::shared_ptr<Ledger> ledger;
  /// At this many, the room that has been quiet longest is retired for the next. Zero: no limit.
  std::size_t max_live_generations = 0;
  /// When set, judges the workspace at every start: before it is created, and again as it really
  /// is.
  WorkspaceCheck admit_workspace;
  /// For roomhost's own use: takes OAuth callbacks. Without it, no person is offered a sign-in.
  std::shared_ptr<SignIns> sign_ins;
  /// How many rooms with an agent may be starting at once; the rest wait, in order. Zero: as many
  /// as this process has cores.
  std::size_t max_starting_agents = 0;
  /// Whether to delete, in the background, the overlays that killed hosts left in `state_dir`.
  /// Those of running hosts are locked, and stay.
  bool sweep_overlays = true;
  /// For roomhost's own use.
  std::shared_ptr<HostListener> listener;
  /// How many agents may be alive at once. Then a room that can spare its agent is retired, and
  /// until one can, work waits for up to `Limits::agent_wait_timeout`. Zero: no limit.
  std::size_t max_live_agents = 0;
  /// Needed by rooms with `checkpoints`: see `git_checkpoints` in <roomhost/workspace.hpp>.
  CheckpointsFactory checkpoints;
  /// When set, its sink gets a span for each start, turn, model request and tool call.
  std::shared_ptr<const Tracer> tracer;
};

/// Something that was asked of a host. Dropping it changes nothing. Like a `Receipt` and a sink's
/// `more`, it may outlive the host, and then does nothing.
class Operation {
public:
  Operation() = default;
  explicit Operation(std::function<void()> cancel) : cancel_{std::move(cancel)} {}

  /// Stops waiting: unless it has already completed, it does so with `cancelled`. A call is
  /// cancelled at its server, a turn is aborted and ends as usual, and a retirement goes on.
  void cancel() const {
    if (cancel_)
      cancel_();
  }

private:
  std::function<void()> cancel_;
};

/// Takes events in order, and calls `more` when it can take the next batch. A sink that falls far
/// behind gets a `missed` event; it never slows a room.
using EventSink = std::function<void(std::vector<Event> events, std::function<void()> more)>;

struct WatchRequest {
  /// Unset: every room.
  std::optional<RoomId> room;
  /// Set to replay, as far as they are still kept, the events after that one.
  std::optional<EventId> after;
  EventSink on_events;
};

/// Takes a journal's items in order, and calls `more` when it can take the next batch. A slow sink
/// slows no room. It misses no entry if a ledger keeps the journal, and is ended otherwise.
using JournalSink = std::function<void(std::vector<JournalItem> items, std::function<void()> more)>;

struct FollowRequest {
  RoomId room;
  /// The entries after this one are replayed, as far as a ledger has them.
  Seq after;
  JournalSink on_items;
};

struct CallRequest {
  /// The endpoint name or, failing that, the agent name.
  std::string tool;
  /// An object. Absent: `{}`. For any other method: its `params`, with no `_meta`.
  Json arguments;
  /// When set, takes the `params` of each MCP progress notification.
  std::function<void(Json)> on_progress;
  Method method = Method::call_tool;
  /// What the caller can take. Set `on_aside` with it.
  std::shared_ptr<const CallContext> context;
  std::function<void(Aside)> on_aside;
  /// The parent of its span. None: that in the `meta` of `context`, if any.
  TraceContext trace;
};

struct ListenRequest {
  RoomId room;
  /// Its subscriptions are those that calls with this `client` make, and end with it.
  ClientId client;
  std::function<void(Notice)> on_notice;
};

struct TurnRequest {
  Prompt prompt;
  /// For a host that numbers turns itself. Zero: the room's next number.
  TurnId turn;
  /// When set, takes the turn's events, all before its outcome. It is the turn's own client, so it
  /// sees questions in full even while tool names are off.
  EventSink on_events;
  /// When set, a later request with the same key and prompt starts nothing: it joins this turn, or
  /// gets its outcome. With another prompt it is `invalid_request`.
  std::string idempotency_key;
  /// When set, is called before any event, once the turn is queued or the request has joined one.
  /// Cancelling a request that has joined only stops waiting.
  std::function<void(TurnId turn, bool joined)> on_accepted;
  /// An object of at most 4 KiB, for the journal.
  Json metadata;
  /// The parent of its span.
  TraceContext trace;
};

/// Runs rooms on one event loop with one thread.
///
/// Any thread may call any member, and none but the destructor blocks. Calls from one thread take
/// effect in order. An unknown room is `not_found`. Any work starts an idle room.
///
/// An operation takes a plain callback, and returns the means to cancel it. Or it takes any other
/// Asio completion token, and is cancelled through that token's slot. Callbacks and sinks run on
/// the loop, never inside the call that was given them, and must neither block nor throw. A token
/// with an executor of its own, such as `use_awaitable`, completes there.
class Host {
public:
  /// On a thread of its own, which takes no signal.
  explicit Host(HostOptions options = {});

  /// On the program's loop, which at most one thread runs and which outlives the host.
  Host(boost::asio::io_context& loop, HostOptions options);

  /// For roomhost's own use.
  explicit Host(std::unique_ptr<HostEngine> engine);

  /// Retires every room and completes every operation. To do so it runs the loop, so no other
  /// thread of the program may be running that. A handler or a coroutine on the loop may call it.
  /// What the program's own handlers throw meanwhile is thrown again when the loop next runs.
  ~Host();

  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // -- Rooms --------------------------------------------------------------------------------------

  /// Creates a room or replaces its settings, and starts nothing. A change to tool names in
  /// activity applies at once; any other retires the room with `drain`. Fails at once, with
  /// `invalid_config`, if no room could start with them, and with `unavailable` after `shutdown`.
  /// A relative workspace is taken from the current folder.
  Result<void> put(RoomId room, const std::filesystem::path& workspace, RoomSettings settings);

  /// The same, for rooms that share their settings. `last` is the generation that a stored room had
  /// reached.
  Result<void> put(RoomId room, RoomSpec spec, Generation last = {},
                   SpecChange change = SpecChange::drain);

  /// The same, for a room that was stored with the `last_error` that its status showed. It works
  /// after `shutdown` too, so that the room can still be inspected and watched.
  Result<void> restore(RoomId room, RoomSpec spec, Generation last, std::optional<Error> last_error,
                       SpecChange change = SpecChange::drain);

  /// The same, for a stored room whose spec cannot be used. It can be inspected, watched and
  /// removed, and refuses new work with `spec_error` until it is put again.
  void restore_unusable(RoomId room, Error spec_error, Generation last,
                        std::optional<Error> last_error);

  /// Retires the room, refusing the work that waits, and erases it with its conversation.
  Operation remove(RoomId room, Handler<void> done);
  auto remove(RoomId room, TokenFor<void> auto&& token);

  /// As `remove`, but it leaves the conversation for another host to go on with.
  void forget(RoomId room);

  /// Retires the room for another host, refusing the work that waits. Turns that can resume do not
  /// end: their requests complete with `unavailable`, and the ledger keeps them. `shutdown` and
  /// `forget` do the same.
  Operation suspend(RoomId room, Handler<void> done);
  auto suspend(RoomId room, TokenFor<void> auto&& token);

  /// Takes up the turns that an earlier host left open in the ledger. Those that can resume are
  /// queued, and the rest fail. Call it after `put`; otherwise they wait for the room's next turn.
  Operation recover(RoomId room, Handler<void> done);
  auto recover(RoomId room, TokenFor<void> auto&& token);

  /// Starts nothing.
  Operation status(RoomId room, Handler<RoomStatus> done);
  auto status(RoomId room, TokenFor<RoomStatus> auto&& token);

  /// Of `max_starting_agents` and `max_live_agents`.
  Operation start_queue(Handler<StartQueueStatus> done);
  auto start_queue(TokenFor<StartQueueStatus> auto&& token);

  /// Completes once the room is live or, if the start fails, once all that it opened is closed.
  Operation start(RoomId room, Handler<void> done);
  auto start(RoomId room, TokenFor<void> auto&& token);

  /// Completes once everything is released.
  Operation retire(RoomId room, RetireMode mode, Handler<void> done);
  auto retire(RoomId room, RetireMode mode, TokenFor<void> auto&& token);

  /// Refuses new work with `unavailable`, gives active turns and calls `drain` to end, and retires
  /// every room. Fails if any did not close. A later call may shorten the wait.
  Operation shutdown(Millis drain, Handler<void> done);
  auto shutdown(Millis drain, TokenFor<void> auto&& token);

  // -- Tools --------------------------------------------------------------------------------------

  Operation tools(RoomId room, Handler<ToolList> done);
  auto tools(RoomId room, TokenFor<ToolList> auto&& token);

  Operation call(RoomId room, CallRequest request, Handler<ToolResult> done);
  auto call(RoomId room, CallRequest request, TokenFor<ToolResult> auto&& token);

  /// Opens an http or https URL with the platform's browser tool. The room must be live.
  Operation open_authorization_url(RoomId room, std::string url, Handler<void> done);
  auto open_authorization_url(RoomId room, std::string url, TokenFor<void> auto&& token);

  // -- Turns --------------------------------------------------------------------------------------

  /// An error means that the turn was refused. Once queued it has an outcome, even if the room
  /// fails to start, unless it is suspended.
  Operation turn(RoomId room, TurnRequest request, Handler<TurnOutcome> done);
  auto turn(RoomId room, TurnRequest request, TokenFor<TurnOutcome> auto&& token);

  /// Cancels that turn, queued or active, or with zero the active one. Completes at once, with
  /// `not_found` if there is no such turn.
  Operation cancel_turn(RoomId room, TurnId turn, Handler<void> done);
  auto cancel_turn(RoomId room, TurnId turn, TokenFor<void> auto&& token);

  Operation answer(RoomId room, QuestionId question, Answer answer, Handler<void> done);
  auto answer(RoomId room, QuestionId question, Answer answer, TokenFor<void> auto&& token);

  /// The same, with a reason that the model reads.
  Operation answer(RoomId room, QuestionId question, Answer answer, std::string reason,
                   Handler<void> done);
  auto answer(RoomId room, QuestionId question, Answer answer, std::string reason,
              TokenFor<void> auto&& token);

  /// Those that are open, whole also while tool names are off. Starts nothing.
  Operation questions(RoomId room, Handler<std::vector<OpenQuestion>> done);
  auto questions(RoomId room, TokenFor<std::vector<OpenQuestion>> auto&& token);

  /// What the room's models have used since it was made, without the requests under way. Starts
  /// nothing.
  Operation usage(RoomId room, Handler<Usage> done);
  auto usage(RoomId room, TokenFor<Usage> auto&& token);

  /// Has the model read `text` at its next step in that turn, or with zero in the running one.
  /// Completes once the agent holds it, or with `not_running`.
  Operation steer(RoomId room, TurnId turn, std::string text, Handler<void> done);
  auto steer(RoomId room, TurnId turn, std::string text, TokenFor<void> auto&& token);

  /// Runs until it is cancelled, or its room is removed or suspended. Starts nothing.
  Operation follow(FollowRequest request, Handler<void> done);
  auto follow(FollowRequest request, TokenFor<void> auto&& token);

  /// The conversation so far: a JSON array of the agent's messages.
  Operation messages(RoomId room, Handler<Json> done);
  auto messages(RoomId room, TokenFor<Json> auto&& token);

  /// Retires the room and erases its conversation, its journal and its checkpoints. Work that waits
  /// runs afterwards.
  Operation reset(RoomId room, Handler<void> done);
  auto reset(RoomId room, TokenFor<void> auto&& token);

  // -- Files and checkpoints ----------------------------------------------------------------------

  /// For changing the workspace from outside. It comes once no rewind is under way or unfinished.
  /// None of these four starts the room.
  Operation hold_workspace(RoomId room, Handler<WorkspaceHold> done);
  auto hold_workspace(RoomId room, TokenFor<WorkspaceHold> auto&& token);

  /// These three are `unsupported` in a room with no `checkpoints`, and `not_found` for a turn that
  /// has none.
  Operation diff(RoomId room, DiffRequest request, Handler<Diff> done);
  auto diff(RoomId room, DiffRequest request, TokenFor<Diff> auto&& token);

  /// Retires the room, and puts it back. Fails with `busy` while a turn is queued or running, and
  /// with `conflict` if something would be lost. Work that comes meanwhile runs afterwards.
  Operation rewind(RoomId room, RewindRequest request, Handler<Rewound> done);
  auto rewind(RoomId room, RewindRequest request, TokenFor<Rewound> auto&& token);

  /// Makes the workspace and the conversation of a room that is not there yet. Then `put` that
  /// room, with the spec that this yields or another. A relative workspace is taken from the
  /// current folder.
  Operation fork(RoomId room, ForkRequest request, Handler<Forked> done);
  auto fork(RoomId room, ForkRequest request, TokenFor<Forked> auto&& token);

  // -- Events -------------------------------------------------------------------------------------

  /// Runs until it is cancelled, its room is removed or the host has shut down. Starts nothing.
  Operation watch(WatchRequest request, Handler<void> done);
  auto watch(WatchRequest request, TokenFor<void> auto&& token);

  /// The same for what the room's servers say outside any call, and for changes to its tools.
  Operation listen(ListenRequest request, Handler<void> done);

  // -- Traces -------------------------------------------------------------------------------------

  /// As above, with the parent for the span of the start that each may cause.
  Operation start(RoomId room, TraceContext trace, Handler<void> done);
  Operation tools(RoomId room, TraceContext trace, Handler<ToolList> done);
  Operation messages(RoomId room, TraceContext trace, Handler<Json> done);

private:
  friend class EventReader;
  class Impl;

  const std::shared_ptr<CallbackExecutor>& callbacks() const;

  std::unique_ptr<Impl> impl_;
};

} // namespace roomhost
