#pragma once

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/mcp/client_wire.hpp>

// The lines of JSON-RPC, which ACP and MCP share.

namespace roomhost::acp {

inline JsonObject invocation(std::string_view method, const JsonObject& params) {
  return JsonObject{}.add("jsonrpc", "2.0").add("method", method).add("params", params);
}

inline std::string notification(std::string_view method, const JsonObject& params) {
  return invocation(method, params).take();
}

inline std::string method_not_found(JsonView id) {
  return mcp::error_line(id, {Errc::not_found, "Method not found"});
}

} // namespace roomhost::acp
