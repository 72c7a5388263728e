#include <roomhost/node/api/mcp_endpoint.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/api/mcp_session.hpp>
#include <roomhost/node/serve/tokens.hpp>

#include <fmt/core.h>

namespace roomhost::serve {
namespace {

constexpr std::string_view session_header = "Mcp-Session-Id";

} // namespace

void McpEndpoint::set_limits(std::size_t per_room, Millis idle) {
  per_room_ = per_room;
  idle_ = idle;
}

std::size_t McpEndpoint::sessions() const {
  std::size_t count = 0;
  for (const auto& room : rooms_)
    count += room.second.size();
  return count;
}

void McpEndpoint::post(Request& request) {
  const auto message = request.json("");
  if (!message)
    return send_reply(*request.http, ClientSession::unreadable(message.error()));
  if (request.http->header(session_header).empty() && (*message)["method"].equals("initialize"))
    return open(request, *message);
  if (const auto session = session_of(request))
    session->receive(request, *message);
}

void McpEndpoint::listen(Request& request) {
  if (const auto session = session_of(request))
    session->listen(request.http);
}

void McpEndpoint::end(Request& request) {
  if (!session_of(request))
    return;
  drop(request.room, std::string{request.http->header(session_header)});
  request.http->respond(204, {}, {});
}

void McpEndpoint::open(Request& request, const Json& message) {
  if (request.node.stopping)
    return request.http->refuse({Errc::unavailable, "the node is shutting down", true});
  const auto id = new_token("mcp");
  const auto session = std::make_shared<McpSession>(
      loop_, request, idle_, [this, room = request.room, id] { drop(room, id); });
  auto reply = session->initialize(message);
  if (session->initialized()) {
    auto& sessions = rooms_[request.room];
    if (auto room = make_way(sessions); !room)
      return request.http->refuse(room.error());
    sessions.emplace(id, session);
    request.http->add_header(session_header, id);
  }
  send_reply(*request.http, std::move(reply));
}

/// Many clients never end their sessions, and must not lock the next one out.
Result<void> McpEndpoint::make_way(Sessions& sessions) const {
  if (sessions.size() < per_room_)
    return {};
  const auto least =
      std::min_element(sessions.begin(), sessions.end(), [](const auto& one, const auto& other) {
        return one.second->worth() < other.second->worth();
      });
  if (least->second->busy())
    return Error{Errc::at_capacity,
                 fmt::format("all of the room's MCP sessions are busy (node.mcpSessionsPerRoom is "
                             "{})",
                             per_room_),
                 true};
  sessions.erase(least);
  return {};
}

std::shared_ptr<McpSession> McpEndpoint::session_of(const Request& request) const {
  auto& http = *request.http;
  const auto id = http.header(session_header);
  const auto revision = http.header("MCP-Protocol-Version");
  if (id.empty()) {
    http.refuse(bad_request("this needs the Mcp-Session-Id that initialize gave"));
    return nullptr;
  }
  if (!revision.empty() && !serves_revision(revision)) {
    http.refuse(bad_request("the MCP-Protocol-Version " + in_quotes(revision) + " is not served"));
    return nullptr;
  }
  if (const auto room = rooms_.find(request.room); room != rooms_.end())
    if (const auto found = room->second.find(id);
        found != room->second.end() && found->second->belongs_to(request.grant))
      return found->second;
  http.refuse({Errc::not_found, "there is no such MCP session; send initialize again"});
  return nullptr;
}

void McpEndpoint::drop(const RoomId& room, const std::string& id) {
  const auto found = rooms_.find(room);
  if (found == rooms_.end())
    return;
  found->second.erase(id);
  if (found->second.empty())
    rooms_.erase(found);
}

} // namespace roomhost::serve
