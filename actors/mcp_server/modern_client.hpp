#pragma once

#include <roomhost/actors/mcp_server/modern_calls.hpp>

namespace roomhost {

/// Serves the revision in which each request says all about its client.
class ModernClient {
public:
  ModernClient(boost::asio::io_context& loop, RoomRequests& requests)
      : requests_{requests}, calls_{loop, requests, limits_} {}

  void set_limits(const Limits& limits) { limits_ = limits; }
  void take_request(const ClientMessage& message, const ClientChannelPtr& channel);

private:
  void call(Method method, const ClientMessage& message, const ClientChannelPtr& channel);
  void call_after_listing(const RoomRequestPtr& request, const ClientMessage& message,
                          CallRequest call);

  RoomRequests& requests_;
  Limits limits_;
  ModernCalls calls_;
  /// Says which arguments a call repeats in headers. It goes when the room lets go of it.
  ToolList::weak_type tools_;
};

} // namespace roomhost
