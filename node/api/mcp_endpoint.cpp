#include <roomhost/node/api/mcp_endpoint.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/api/legacy_session.hpp>
#include <roomhost/node/service/tokens.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <fmt/core.h>

namespace roomhost::serve {
namespace {

constexpr std::string_view session_header = "Mcp-Session-Id";
constexpr std::string_view revision_header = "MCP-Protocol-Version";

Error node_is_stopping() {
  return {Errc::unavailable, "the node is shutting down", true};
}

} // namespace

/// All modern clients of one room that have one credential.
struct McpEndpoint::Sessionless {
  Sessionless(boost::asio::io_context& loop, const Request& request)
      : grant{request.grant}, clients{loop,
                                      request.node.host,
                                      request.room,
                                      {ClientSession::EqualIds::allow}} {}

  Grant grant;
  ClientSession clients;
  std::optional<std::stop_callback<std::function<void()>>> on_revoked;
};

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
  auto json = request.json("");
  if (!json)
    return send_reply(*request.http, mcp_answer::unreadable(json.error()));
  const auto revision = request.http->header(revision_header);
  const ClientMessage message{std::move(*json), revision};
  if (message.modern)
    return serve_modern(request, message);
  if (message.method.equals("initialize") && request.http->header(session_header).empty())
    return open(request, message);
  if (const auto session = session_of(request, revision))
    session->receive(request, message);
}

void McpEndpoint::serve_modern(Request& request, const ClientMessage& message) {
  if (request.node.stopping && !ModernCalls::resumes(message))
    return request.http->refuse(node_is_stopping());
  const auto sessionless = sessionless_of(request);
  if (const auto* room = request.node.rooms.find(request.room); room && room->settings())
    sessionless->clients.set_limits(room->settings()->limits);
  const auto stream = std::make_shared<McpStream>(request);
  sessionless->clients.receive(message, stream);
  request.http->on_gone([weak = std::weak_ptr{sessionless}, gone = std::weak_ptr{stream}] {
    const auto serving = weak.lock();
    if (const auto channel = gone.lock(); serving && channel)
      serving->clients.give_up(*channel);
  });
}

std::shared_ptr<McpEndpoint::Sessionless> McpEndpoint::sessionless_of(const Request& request) {
  const auto entry = [this](const RoomId& room, const Grant& grant) {
    const auto [first, last] = sessionless_.equal_range(room);
    const auto found =
        std::find_if(first, last, [&](const auto& each) { return each.second->grant == grant; });
    return found == last ? sessionless_.end() : found;
  };
  if (const auto known = entry(request.room, request.grant); known != sessionless_.end())
    return known->second;
  auto made = std::make_shared<Sessionless>(loop_, request);
  const auto drop = [this, entry, room = request.room, weak = std::weak_ptr{made}] {
    if (const auto revoked = weak.lock())
      sessionless_.erase(entry(room, revoked->grant));
  };
  made->on_revoked.emplace(made->grant, [this, drop] { boost::asio::post(loop_, drop); });
  sessionless_.emplace(request.room, made);
  return made;
}

void McpEndpoint::end_all() {
  rooms_.clear();
  sessionless_.clear();
}

void McpEndpoint::listen(Request& request) {
  if (const auto session = session_of(request, request.http->header(revision_header)))
    session->listen(request.http);
}

void McpEndpoint::end(Request& request) {
  if (!session_of(request, request.http->header(revision_header)))
    return;
  drop(request.room, std::string{request.http->header(session_header)});
  request.http->respond(204, {}, {});
}

void McpEndpoint::open(Request& request, const ClientMessage& message) {
  if (request.node.stopping)
    return request.http->refuse(node_is_stopping());
  const auto id = new_token("mcp");
  const auto session = std::make_shared<LegacySession>(
      loop_, request, idle_, [this, room = request.room, id] { drop(room, id); });
  auto reply = session->initialize(message);
  if (session->initialized()) {
    auto& sessions = rooms_[request.room];
    if (auto room = evicted(sessions); !room)
      return request.http->refuse(room.error());
    sessions.emplace(id, session);
    request.http->add_header(session_header, id);
  }
  send_reply(*request.http, std::move(reply));
}

/// Many clients never end their sessions, and must not lock the next one out.
Result<void> McpEndpoint::evicted(Sessions& sessions) const {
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

std::shared_ptr<LegacySession> McpEndpoint::session_of(const Request& request,
                                                       std::string_view revision) const {
  auto& http = *request.http;
  const auto id = http.header(session_header);
  if (served::is_modern(revision)) {
    http.add_header("Allow", "POST");
    http.refuse(
        bad_request("from " + std::string{served::modern_revision} + " on, MCP has only POST"),
        405);
    return nullptr;
  }
  if (id.empty()) {
    http.refuse(bad_request("this needs the Mcp-Session-Id that initialize gave"));
    return nullptr;
  }
  if (!revision.empty() && served::negotiated(revision) != revision) {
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
