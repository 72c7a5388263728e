#pragma once

#include <roomhost/messages/ids.hpp>
#include <roomhost/messages/json/json.hpp>

#include <variant>

// What roomhost says and hears as a client, in the revisions that begin with `initialize`.

namespace roomhost::mcp {

std::string initialize_request(RequestId id);
std::string initialized_notification();
std::string list_tools_request(RequestId id, JsonView cursor);
/// The request's id is its progress token too.
std::string call_tool_request(RequestId id, std::string_view tool, JsonView arguments,
                              bool wants_progress);
std::string cancelled_notification(RequestId id);

struct Greeting {
  std::string protocol_version;
  bool declares_tools = false;
};

/// Reads the result of `initialize`. An error's detail is a clause about the server.
Result<Greeting> read_greeting(JsonView result);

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

struct ToolsChanged {};

/// The server asked something, and this is the line that answers it.
struct Reply {
  std::string line;
};

using ServerMessage = std::variant<Response, Progress, ToolsChanged, Reply>;

/// What a message, or a batch of them, means to us. All else is left out.
std::vector<ServerMessage> read_server_messages(const Json& message);

} // namespace roomhost::mcp
