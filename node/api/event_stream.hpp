#pragma once

#include <roomhost/node/api/request.hpp>

namespace roomhost::serve {

/// One server-sent event, named for its `type`. Zero: it has no id.
std::string event_frame(std::string_view type, std::string_view json, std::uint64_t id = 0);
std::string event_frame(const Event& event, std::uint64_t id = 0);

/// Writes the events of a watch to an open stream, with ids that count on from `origin`.
void relay_events(const Request& request, WatchRequest watch, std::uint64_t origin);

/// An event that the node itself has to tell, stamped now.
Event own_event(const RoomId& room, Generation generation, TurnId turn, EventBody body);

} // namespace roomhost::serve
