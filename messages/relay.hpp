#pragma once

#include <roomhost/messages/ids.hpp>
#include <roomhost/messages/json/json.hpp>

#include <variant>

// What crosses a room beside tool calls, in terms that are the same in every revision of MCP.

namespace roomhost {

/// What a call asks for. Each list is answered whole, in one page.
enum class Method {
  call_tool,
  get_prompt,
  read_resource,
  complete,
  list_prompts,
  list_resources,
  list_resource_templates,
  /// From now on the listener with the call's `client` hears of that resource's updates.
  subscribe,
  unsubscribe,
};

/// As MCP spells it, such as `resources/read`.
std::string_view name_of(Method method);
std::optional<Method> method_named(std::string_view name);

/// From the most verbose.
enum class Severity { debug, info, notice, warning, error, critical, alert, emergency };

std::string_view name_of(Severity level);
std::optional<Severity> severity_named(std::string_view name);

/// Is the same for all that one MCP client asks.
using ClientId = Serial<struct ClientTag>;
/// Unique among what one server has asked.
using InputId = Serial<struct InputTag>;

/// One that no other client in this process has. Any thread may call it.
ClientId new_client_id();

/// Who makes a call, and what they can take while it runs.
struct CallContext {
  /// Zero: a client that makes only this call.
  ClientId client;
  /// MCP's `ClientCapabilities`. A server's request for anything else never reaches the caller.
  Json capabilities;
  bool takes_logs = false;
  /// Unset: whatever the server sends unasked.
  std::optional<Severity> log_level;
  /// An object whose members go on in the request's `_meta`, such as `traceparent`. It has no
  /// progress token, nor any other key that is about one hop.
  Json meta;
  /// The caller takes an `input_required` result as it is, and asks again with the two below. For
  /// any other caller the room plays those rounds, as input requests.
  bool plays_rounds = false;
  Json input_responses;
  Json request_state;
};

/// A server asks the caller for sampling, elicitation or roots, while the call stays open.
struct InputRequest {
  InputId id;
  std::string server;
  std::string method;
  /// An object.
  Json params;
  /// Takes MCP's result, from any thread. An error with `upstream` set reaches the server as that
  /// JSON-RPC error. Once the request is answered or withdrawn, or its call is over, it does
  /// nothing.
  Handler<Json> answer;
};

/// The server no longer wants that answer. The end of a call withdraws all of its requests unsaid.
struct InputWithdrawn {
  InputId id;
};

/// An MCP notification. It is advisory: a flood is thinned out.
struct Notice {
  enum class Kind {
    tools_changed,
    prompts_changed,
    resources_changed,
    resource_updated,
    log,
    elicitation_complete,
  };

  Kind kind = Kind::log;
  /// An object, with no `_meta` key that is about one hop. Absent for the changes to lists.
  Json params;
};

/// The notification's method.
std::string_view name_of(Notice::Kind kind);
std::optional<Notice::Kind> notice_named(std::string_view method);

/// What a caller hears during its call, apart from progress.
using Aside = std::variant<InputRequest, InputWithdrawn, Notice>;

} // namespace roomhost
