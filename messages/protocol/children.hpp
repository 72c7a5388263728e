#pragma once

#include <roomhost/messages/mcp/tool_listing.hpp>
#include <roomhost/messages/protocol/client.hpp>
#include <roomhost/messages/snapshot.hpp>

#include <set>

// Between a room and its children, and among them.

namespace roomhost::msg {

// -- Closing ------------------------------------------------------------------------------------

/// A child answers by dying, which the room observes, or with `CloseFailed`.
struct Close {
  /// The room has died, so the child dies after this attempt whatever its outcome.
  bool last = false;
};

/// The child stays alive with its handle, to be asked again. After `guard_lost` it dies even so.
struct CloseFailed {
  Error error;
};

using Closable = Accepts<Close>;

// -- Resolution ---------------------------------------------------------------------------------

struct Resolved {
  Result<std::shared_ptr<const Snapshot>> snapshot;
};

// -- Calls and connections ----------------------------------------------------------------------

struct ServerProgressed {
  Json progress;
};

struct ServerAside {
  Aside aside;
};

struct ServerAnswered {
  Result<Json> result;
};

/// The call tells its server, and ends with no word to the room.
struct AbortCall {};

using PendingCall = Accepts<ServerAnswered, ServerProgressed, ServerAside, AbortCall>;

struct ReportProgress {
  CallId call;
  Json progress;
};

struct ReportAside {
  CallId call;
  Aside aside;
};

struct CallFinished {
  CallId call;
  Result<Json> result;
};

/// The call's receipt has been let go.
struct AnswerWritten {
  CallId call;
};

/// One request to one server, in the server's own names. A call has at most one at a time with each
/// connection. It is never `subscribe` or `unsubscribe`: see `Follow`.
struct Invoke {
  CallId call;
  PendingCall reply_to;
  std::string tool;
  /// For any other method than `call_tool`: its `params`, with no `_meta`.
  Json arguments;
  bool wants_progress = false;
  Method method = Method::call_tool;
  std::shared_ptr<const CallContext> context;
  /// When set, the server gets it in place of the caller's.
  TraceContext trace;
};

/// The id of a tool call's first request. A connection's other ids are odd.
inline RequestId first_request_of(CallId call) {
  return {call.value * 2};
}

struct Revoke {
  CallId call;
};

struct PauseReading {
  bool paused = false;
};

/// Work has come that may need this server: if it is down and only tried on demand, try it.
struct Revive {};

/// All the resources whose updates the room wants from this server, also after a restart.
struct Follow {
  std::set<std::string> uris;
};

using Connection = Accepts<Invoke, Revoke, Follow, PauseReading, Revive, Close>;

/// What a server said of itself when it last came up.
struct ServerOffer {
  /// Unset until it has been up.
  std::optional<Era> era;
  bool prompts = false;
  bool resources = false;
  bool subscriptions = false;
  bool completions = false;

  bool operator==(const ServerOffer&) const = default;
};

/// `server` is the connection's index in the snapshot. `ready` comes again whenever `tools` change.
struct ServerChanged {
  std::size_t server = 0;
  ServerState state = ServerState::connecting;
  ServerTools tools;
  std::optional<Error> error;
  ServerOffer offer;
};

/// A notice that belongs to no call. A burst of changes to a list is one. A change to tools comes
/// as `ServerChanged` instead.
struct ServerNoticed {
  std::size_t server = 0;
  Notice notice;
};

/// A person must sign in at that URL. When they have, the server comes up by itself.
struct SignInWanted {
  std::size_t server = 0;
  std::string url;
};

/// A server answered 401 to a header from the resolver.
struct CredentialsRefused {
  std::size_t server = 0;
};

// -- The model relay ------------------------------------------------------------------------------

/// What one request to a model has used. It is sent `open`, with an estimate, as the request
/// leaves, and once more when it is over.
struct ModelUsed {
  /// Zero for what an agent with no relay says that it has used, which comes once.
  std::uint64_t request = 0;
  std::string model;
  Usage usage;
  bool open = false;
};

/// A budget is reached, or the provider refuses the key.
struct ModelDenied {
  Error error;
};

/// A request got an error, which the agent may or may not get over.
struct ModelFailed {
  std::string detail;
  /// The relay refused it.
  bool unsent = false;
};

using ModelUser = Accepts<ModelUsed, ModelDenied, ModelFailed>;

/// From now on requests are this turn's. Those of the turn before are cut off.
struct MeterTurn {
  ModelUser turn;
  /// In earlier generations.
  Usage spent;
  /// The turn's span.
  TraceContext trace;
};

/// Cuts off the sender's requests, and refuses more until the next turn.
struct StopRequests {};

/// What the room had used before this generation. Requests wait for it.
struct SpentBefore {
  Usage usage;
};

struct SetBudget {
  Budget budget;
};

using ModelRelay = Accepts<MeterTurn, StopRequests, SpentBefore, SetBudget, Close>;

// -- Agent and turns ----------------------------------------------------------------------------

/// An elicitation during one of the agent's calls, which the agent knows by that ticket.
struct ServerAsked {
  Ticket call;
  InputRequest request;
};

/// With no id, all of that call's.
struct ServerAskWithdrawn {
  Ticket call;
  InputId id;
};

/// A bridged call, which waits for `CallCleared` or is answered in its place. It has no id yet.
struct CallProposed {
  Ticket call;
  ToolUse tool;
  std::string agent_name;
  /// Its server marks it as read-only or idempotent.
  bool repeatable = false;
};

struct CallCleared {
  Ticket call;
  /// For its span: the turn's own, and the call's id in the journal.
  TraceContext trace;
  std::string id;
};

/// A person's words, which the model reads after that call's result.
struct CallRemark {
  Ticket call;
  std::string text;
};

/// What the agent was given for a call. For one that it gave up, the error is `cancelled`.
struct CallConcluded {
  Ticket call;
  Result<Json> result;
};

/// A turn hears of its own run, and then of those that the agent starts by itself.
using RunListener =
    Accepts<ServerAsked, ServerAskWithdrawn, step::Said, step::Doing, step::Spent, step::Asked,
            step::AskWithdrawn, step::PromptEnded, CallProposed, CallConcluded, step::Thought,
            step::Replied, step::ResultsKept, step::Noted, step::Steered, step::ToolStarted,
            step::ToolEnded, step::ToolProposed>;

struct OfferTools {
  ToolList tools;
};

struct RunPrompt {
  RunListener turn;
  Prompt prompt;
  /// Of a turn that resumes, for an agent that no longer has it in its conversation.
  std::optional<Prompt> first_prompt;
};

/// Ignored once the agent has another turn than the sender.
struct AbortRun {};

struct GiveAnswer {
  std::string id;
  Answer answer;
};

struct GivePermit {
  std::string request;
  bool allowed = false;
  std::string remark;
};

using Agent =
    AcceptsAll<Caller, Accepts<OfferTools, RunPrompt, AbortRun, GiveAnswer, ReadConversation, Close,
                               CallCleared, CallRemark, GivePermit, Steer>>;

/// In native delivery it comes once every required server shows tools, and counts them.
struct AgentUp {
  std::vector<std::string> builtin_tools;
  std::map<std::string, std::size_t> native_tools;
  /// These three are as in the driver's steps.
  bool counted = true;
  std::optional<AgentCapabilities> capabilities;
  bool starting = false;
};

struct AgentFailed {
  Error error;
};

/// A call that lives and dies with its generation, by the tool's agent name.
struct AgentCall {
  Call call;
  /// In the journal.
  std::string id;
};

struct BeginTurn {
  Generation generation;
  Agent agent;
  std::shared_ptr<const RoomSettings> settings;
  /// Null if the agent reaches its model by itself.
  ModelRelay relay;
  /// As it is claimed.
  std::string workspace;
  /// The turn's span.
  TraceContext trace;
};

/// Whether the spans that begin from now on may name a tool.
struct NameToolsInSpans {
  bool named = true;
};

/// With an error, a turn that has not begun fails. Otherwise it is cancelled.
struct AbortTurn {
  Generation generation;
  std::optional<Error> error;
  /// What the outcome of a cancelled turn says, when no client cancelled it.
  std::optional<Error> reason;
};

/// The generation ends under a running turn, which will go on in another.
struct InterruptTurn {
  Error cause;
};

/// A turn that is not running ends its actor, and stays open in the ledger.
struct LeaveTurn {};

using QueuedTurn = Accepts<BeginTurn, AbortTurn, AnswerQuestion, Watch, Close, InterruptTurn,
                           LeaveTurn, ListQuestions, Steer, NameToolsInSpans>;

/// A turn that has begun has no agent. It comes again when the turn becomes `ready`.
struct TurnInterrupted {
  TurnId turn;
  /// It waits for no approval.
  bool ready = false;
  /// The agent's conversation holds a part of it.
  bool in_conversation = false;
};

/// The turn's last event is out, and its outcome is saved.
struct TurnFinalized {
  TurnOutcome outcome;
  /// The agent never confirmed the abort, so it must be closed.
  bool agent_hung = false;
};

/// What a room hears from its children.
using Supervisor = Accepts<CallFinished, AnswerWritten, ReportProgress, ReportAside, ServerNoticed,
                           SignInWanted, AgentCall, Resolved, ServerChanged, CredentialsRefused,
                           AgentUp, step::Offered, step::Background, AgentFailed, TurnFinalized,
                           CloseFailed, Crashed, TurnInterrupted, ModelUsed>;

/// The agent may also leave its calls.
using AgentSupervisor = AcceptsAll<Supervisor, Accepts<Leave>>;

} // namespace roomhost::msg
