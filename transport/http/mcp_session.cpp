#include <roomhost/transport/http/mcp_session.hpp>

#include <roomhost/messages/json/json.hpp>
#include <roomhost/messages/text.hpp>

namespace roomhost {

void McpSession::adopt(const HttpResponseHead& head) {
  id = head.header("mcp-session-id");
}

void McpSession::stamp(HttpRequest& request) const {
  if (!id.empty())
    request.set("Mcp-Session-Id", id);
  if (!protocol_version.empty())
    request.set("MCP-Protocol-Version", protocol_version);
}

bool McpSession::is_unknown_to(unsigned status, std::string_view body) const {
  if (status == 404)
    return !id.empty();
  if (status != 400)
    return false;
  // The specification says 404, but the reference server and those modelled on it answer 400.
  const auto text = to_lower(body);
  return (!id.empty() && text.find("session") != std::string::npos) ||
         text.find("not initialized") != std::string::npos;
}

bool demands_session(unsigned status, std::string_view body) {
  if (status != 400)
    return false;
  // With any other code it may have run, and be speaking of a session of some other kind.
  const auto message = Json::parse(std::string{body});
  const auto code = message ? (*message)["error"]["code"].integer() : std::nullopt;
  if (code && code != -32000 && code != -32600)
    return false;
  const auto text = to_lower(body);
  return text.find("session id") != std::string::npos ||
         text.find("session-id") != std::string::npos ||
         text.find("not initialized") != std::string::npos ||
         text.find("unsupported protocol version") != std::string::npos;
}

} // namespace roomhost
