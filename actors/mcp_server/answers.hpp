#pragma once

#include <roomhost/actors/mcp_server/client_channel.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/relay.hpp>

// What a room says to its MCP clients. `id` is the request's own, as it was spelt.

namespace roomhost::mcp_answer {

enum class Code {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_params = -32602,
  internal_error = -32603,
  /// Legacy only, as is the next.
  resource_not_found = -32002,
  url_elicitation_required = -32042,
  header_mismatch = -32020,
  capability_missing = -32021,
  unsupported_revision = -32022,
};

/// Whether that JSON-RPC error has the code.
bool has_code(JsonView error, Code code);

template <class Value>
ClientReply response(JsonView id, std::string_view kind, const Value& value) {
  return {JsonObject{}.add("jsonrpc", "2.0").add("id", id).add(kind, value).take()};
}

/// Its HTTP status is the one that the modern era gives the code.
ClientReply modern_refusal(JsonView id, Code code, std::string_view message, JsonView data = {});
ClientReply refusal(JsonView id, Code code, std::string_view message, JsonView data = {});
/// A JSON-RPC error whose `data` is roomhost's own.
ClientReply refusal(JsonView id, Code code, const Error& cause);
/// For a message that is not fit to be looked at further: over HTTP, a 400.
ClientReply malformed(JsonView id, Code code, std::string_view message);
/// For a message that could not be parsed, or was too large to be.
ClientReply unreadable(const Error& cause, JsonView id = {});

JsonObject server_info();
JsonView server_capabilities();
JsonObject text_content(std::string_view text);

/// `params` may be absent.
std::string notification(std::string_view method, JsonView params);
std::string request(JsonView id, std::string_view method, JsonView params);
/// The server's progress under the client's own token.
std::string progress(JsonView token, JsonView params);

Urgency urgency_of(Notice::Kind kind);
/// Whether the message with these `params` is at least that severe.
bool reaches(JsonView log, Severity least);

} // namespace roomhost::mcp_answer
