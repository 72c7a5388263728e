#pragma once

#include <roomhost/messages/agent/conversations.hpp>
#include <roomhost/messages/status.hpp>
#include <roomhost/messages/tool.hpp>
#include <roomhost/messages/turn.hpp>

#include <map>
#include <variant>

namespace roomhost {

/// What a driver tells the agent actor to do, or to know.
namespace step {

/// One line for the agent, without its line break.
struct Write {
  std::string line;
};

/// The agent is running and understands us. Reported once.
struct Up {
  std::vector<std::string> builtin_tools;
  /// Set if they may not be its kind's.
  std::optional<AgentCapabilities> capabilities;
  /// The rest of its start follows the first `offer`.
  bool starting = false;
};

/// The agent has a conversation, which the next generation can ask for.
struct SessionOpened {
  AgentSession session;
};

/// One message for the agent's MCP client, at the tool endpoint.
struct Serve {
  /// The request there that it belongs to. Zero: none.
  RequestId request;
  /// If it is empty, the request ends with no answer.
  std::string message;
  bool answers = true;
};

/// Asks for one `wake`, in place of any that is still to come.
struct Sleep {
  Millis time;
};

/// The answer to one `offer`: whether the agent took exactly those tools.
struct Offered {
  Result<void> result;
};

/// The answer to one `poll`: how many tools the agent shows from each server of the snapshot.
struct Polled {
  std::map<std::string, std::size_t> tools;
  /// If not, any number but zero only says that the server is up.
  bool counted = true;
};

/// The agent can no longer be used.
struct Broken {
  Error error;
};

/// The prompt has left. What is reported from here on belongs to its turn.
struct Prompted {};

struct Said {
  std::string delta;
  /// How much of its start only keeps it apart from the last message.
  std::size_t separator_bytes = 0;
};

struct Thought {
  std::string delta;
};

/// The whole of what one reply of the model said and thought. Either may be empty.
struct Replied {
  std::string text;
  std::string thinking;
};

/// The results that the agent has been given are in its conversation, and would outlast a crash.
struct ResultsKept {};

/// A provider's retry, a compaction or the like.
struct Noted {
  std::string code;
  std::string detail;
};

/// The answer to one `steer`.
struct SteerHeld {
  bool held;
  bool supported = true;
};

/// The model has got a steer.
struct Steered {
  std::string text;
};

/// The usage of one more model call.
struct Spent {
  Usage usage;
  /// Set if it is of one request, which has just ended. Then the rest says how that went.
  std::optional<Millis> took;
  TurnStatus status = TurnStatus::completed;
  std::string model;
};

/// Reported on each change, for prompted runs and for the agent's own alike. The name is as the
/// agent gave it.
struct Doing {
  Activity activity;
};

/// Reported exactly once for each `prompt`, also for one that was aborted before it left.
struct PromptEnded {
  TurnStatus status;
  std::string text;
  std::optional<Error> error;
  /// Set by the agent's actor: it is the agent that has ended, and not the run.
  bool agent_gone = false;
  /// The agent may not say that its model has failed, or why, so the relay's word counts. The last
  /// reply has had no `Replied`.
  bool unverified = false;
};

/// Whether the agent has work of its own, outside a prompt. Reported on each change, and before the
/// `PromptEnded` of a prompt that leaves such work behind.
struct Background {
  bool busy;
};

struct ToolCalled {
  std::string id;
  std::string tool;
  Json arguments;
  /// Set if it came to the tool endpoint, where its lines then go.
  RequestId request;
};

struct ToolCancelled {
  std::string id;
};

/// These two are for a call that is no `ToolCalled`: a built-in or native one, or one that the
/// agent refused by itself. The id is the agent's.
struct ToolStarted {
  ToolUse tool;
};

struct ToolEnded {
  std::string id;
  /// In the form of an MCP result.
  Json result;
};

/// The agent waits for a `permit` before it runs exactly this. It may come before `ToolStarted`.
struct ToolProposed {
  std::string request;
  ToolUse tool;
  std::string title;
  /// Whether it may change something.
  bool writes = true;
  /// The built-in tools whose work it could do.
  std::vector<std::string> stands_for;
};

struct Asked {
  std::string id;
  std::string title;
  std::vector<std::string> options;
};

/// The question needs no answer any more.
struct AskWithdrawn {
  std::string id;
};

/// The answer to one `read_conversation`.
struct Conversation {
  Result<Json> messages;
};

} // namespace step

using Step =
    std::variant<step::Write, step::Up, step::Offered, step::Polled, step::Broken, step::Prompted,
                 step::Said, step::Spent, step::Doing, step::PromptEnded, step::Background,
                 step::ToolCalled, step::ToolCancelled, step::Asked, step::AskWithdrawn,
                 step::Conversation, step::Thought, step::Replied, step::ResultsKept, step::Noted,
                 step::SteerHeld, step::Steered, step::ToolStarted, step::ToolEnded,
                 step::ToolProposed, step::SessionOpened, step::Serve, step::Sleep>;
using Steps = std::vector<Step>;

/// Where one generation's agent finds the room's tools, as one MCP server.
struct ToolAccess {
  std::string url;
  std::string token;
};

/// One agent's wire protocol, as a state machine with no I/O and no clock. Requests of one kind are
/// answered in order. Whatever the agent said is masked before it goes into an error.
class AgentDriver {
public:
  virtual ~AgentDriver() = default;

  /// Takes one line from the agent.
  virtual Steps read(const Json& frame) = 0;

  /// Bridge delivery: replaces the agent's host tools.
  virtual Steps offer(const ToolList& tools) = 0;

  /// Native delivery: asks which tools the agent has.
  virtual Steps poll() = 0;

  /// Only after the last prompt has ended. A run of the agent's own is aborted first.
  virtual Steps prompt(const Prompt& prompt) = 0;

  /// Refuses the open questions, and those that come until the run has stopped, and stops it.
  virtual Steps abort() = 0;

  /// Does nothing for a question that is no longer open.
  virtual Steps answer(const std::string& id, const Answer& answer) = 0;

  /// Ends a `ToolProposed`. The model reads the remark: after the result, or in its place.
  virtual Steps permit(const std::string& request, bool allowed, const std::string& remark) = 0;

  /// Adds words to the prompt that is running. If its run ends first, no other run gets them.
  virtual Steps steer(const std::string& text) = 0;

  virtual Steps read_conversation() = 0;

  /// The line that ends a tool call, from an MCP result. It always fits the agent's frame limit.
  virtual std::string result_line(const std::string& id, const Result<Json>& result) const = 0;

  /// The line for the `params` of an MCP progress notification, unless it is too large.
  virtual std::optional<std::string> progress_line(const std::string& id,
                                                   JsonView progress) const = 0;

  /// The error for an agent whose process ended as `detail` says, with what to do about it.
  virtual Error explain_exit(bool command_not_found, std::string_view detail) const = 0;

  // The rest is for an agent that waits to be spoken to, and takes its tools over MCP.

  /// `session` is the conversation to go on with, if it has an id.
  virtual Steps start(const AgentSession& /*session*/, const ToolAccess& /*tools*/) { return {}; }

  /// Takes one message from the tool endpoint. `request` is zero unless it needs an answer.
  virtual Steps read_tool_message(RequestId /*request*/, const Json& /*message*/) { return {}; }

  /// That request has been given its `result_line`, or the agent has left it.
  virtual Steps end_tool_request(RequestId /*request*/, bool /*answered*/) { return {}; }

  virtual Steps wake() { return {}; }

  /// Whether its conversation ends with a turn on this prompt. An agent that is killed may not have
  /// saved it, though it had begun on it.
  virtual bool remembers(const Prompt& /*prompt*/) const { return true; }
};

} // namespace roomhost
