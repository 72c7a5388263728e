#pragma once

#include <roomhost/actors/mcp_server/room_requests.hpp>

namespace roomhost {

/// Serves a `subscriptions/listen` request, which stays among `requests` until it is cancelled or
/// the room is gone.
void open_subscription(RoomRequests& requests, const Limits& limits, const ClientMessage& message,
                       const ClientChannelPtr& channel);

} // namespace roomhost
