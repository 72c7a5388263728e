#pragma once

#include <roomhost/actors/facade/host.hpp>
#include <roomhost/actors/mcp_server/client_message.hpp>
#include <roomhost/actors/mcp_server/outcomes.hpp>

#include <array>
#include <map>

namespace roomhost {

/// A client's request that waits for the room. Only its table owns it, so whatever finds it alive
/// knows that the table and its owner are too, and that the request is still wanted.
struct RoomRequest {
  enum class Kind { call, listing, subscription };

  /// Sends the server's progress on, if the client asked for it.
  void report(JsonView progress) const;
  /// Ends its span with what the room answered, which says more than the reply may.
  void end_span(const Result<ToolResult>& outcome);

  Kind kind = Kind::call;
  mcp_answer::Asked asked;
  ClientChannelPtr channel;
  /// As it was spelt. Empty: the client takes no progress.
  std::string progress_token;
  /// Cancelled when the request is.
  Operation operation;
  /// Dropped with the request.
  std::shared_ptr<void> work;
  OpenSpan span;
};

using RoomRequestPtr = std::shared_ptr<RoomRequest>;

/// All that one MCP client waits for from its room, in either era. Dropping it cancels them, and
/// says nothing to the client.
class RoomRequests {
public:
  RoomRequests(Host& host, RoomId room) : host_{host}, room_{std::move(room)} {}
  ~RoomRequests();
  RoomRequests(const RoomRequests&) = delete;
  RoomRequests& operator=(const RoomRequests&) = delete;

  Host& host() const { return host_; }
  const RoomId& room() const { return room_; }

  std::size_t count(RoomRequest::Kind kind) const {
    return counts_.at(static_cast<std::size_t>(kind));
  }
  bool has(JsonView id) const { return requests_.contains(id.text()); }
  /// Null unless exactly one request has that id.
  RoomRequestPtr named(JsonView id) const;
  RoomRequestPtr waiting_on(const ClientChannel& channel) const;

  RoomRequestPtr admit(RoomRequest::Kind kind, const ClientMessage& message,
                       const ClientChannelPtr& channel, std::string_view revision,
                       Method method = Method::call_tool);
  void finish(const RoomRequestPtr& request, ClientReply reply);
  void cancel(const RoomRequestPtr& request);

  void list_tools(const ClientMessage& message, const ClientChannelPtr& channel,
                  std::string_view revision);

private:
  Host& host_;
  RoomId room_;
  /// By id, as it was spelt.
  std::multimap<std::string_view, RoomRequestPtr> requests_;
  std::array<std::size_t, 3> counts_{};
};

} // namespace roomhost
