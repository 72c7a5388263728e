#pragma once

#include <roomhost/messages/relay.hpp>
#include <roomhost/messages/spec.hpp>

#include <variant>

// What roomhost hears from a server, and how it answers what a server asks.

namespace roomhost::mcp {

/// The newest revision of each era.
inline constexpr std::string_view legacy_client_revision = "2025-11-25";
inline constexpr std::string_view modern_client_revision = "2026-07-28";

/// What a server says of itself when it comes up.
struct Greeting {
  Era era = Era::legacy;
  std::string protocol_version;
  bool tools = false;
  bool prompts = false;
  bool resources = false;
  bool subscriptions = false;
  bool completions = false;
  bool logging = false;
  /// Which lists it announces the changes of.
  bool tools_change = false;
  bool prompts_change = false;
  bool resources_change = false;
};

/// Read the results of `initialize` and of `server/discover`. An error's detail is a clause about
/// the server.
Result<Greeting> read_greeting(JsonView result);
Result<Greeting> read_discovery(JsonView result);

/// Whether a JSON-RPC error turns down a request's revision, and whether it offers our modern one.
bool refuses_revision(JsonView error);
bool offers_modern_revision(JsonView error);

/// The newest revision before `asked` that we speak and that a refusal names, or nothing.
std::string_view older_revision_in(const Error& refusal, std::string_view asked);

/// Reads an id as one of ours. Some servers give a number back as a string.
RequestId own_request(JsonView id);

/// Whether a request failed because the server does not have its method.
bool method_is_unknown(const Error& error);

/// Has `error` or `result`, or neither if the server sent nonsense.
struct Response {
  RequestId id;
  Json result;
  Json error;
};

struct Progress {
  RequestId id;
  Json params;
};

/// The server wants input: in a request of its own, or as one part of an `input_required` result.
struct InputWanted {
  /// The request's id, or the part's key.
  Json key;
  std::string method;
  /// An object.
  Json params;
};

/// The server gives up a request of its own, or ends our `subscriptions/listen`.
struct ServerCancelled {
  Json key;
  /// The same, read as one of our ids.
  RequestId ours;
};

struct ListenAcknowledged {
  RequestId id;
};

/// The server asked something that needs nobody else, and this is the line that answers it.
struct Reply {
  std::string line;
};

using ServerMessage = std::variant<Response, Progress, Notice, InputWanted, ServerCancelled,
                                   ListenAcknowledged, Reply>;

/// What a message, or a batch of them, means to us. All else is left out.
std::vector<ServerMessage> read_server_messages(const Json& message);

/// A modern result or a notification's `params`, without what concerns only the hop from its
/// server.
Json without_hop_fields(JsonView object);

/// Each answers a server's request. An error with `upstream` set is sent as that.
std::string result_line(JsonView id, JsonView result);
std::string error_line(JsonView id, const Error& error);

} // namespace roomhost::mcp
