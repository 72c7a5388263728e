#pragma once

#include <roomhost/actors/facade/host.hpp>

namespace roomhost {

/// A host's events, one at a time, from the moment that this is made. A reader that falls far
/// behind gets a `missed` event; it never slows a room. Any thread may use it, and no call blocks.
class EventReader {
public:
  /// With no room: every room's. `after` replays, as far as they are kept, the events after it.
  explicit EventReader(Host& host, std::optional<RoomId> room = {},
                       std::optional<EventId> after = {});
  /// A `next` that waits completes with `cancelled`.
  ~EventReader();
  EventReader(const EventReader&) = delete;
  EventReader& operator=(const EventReader&) = delete;

  /// Cancelling it loses no event. After the last one, when the room is removed or the host has
  /// shut down, it fails with `unavailable`; once the host is destroyed, it does so in this call.
  Operation next(Handler<Event> done);
  auto next(TokenFor<Event> auto&& token);

private:
  class Unread;

  std::shared_ptr<CallbackExecutor> callbacks_;
  std::shared_ptr<Unread> unread_;
  Operation watch_;
};

} // namespace roomhost
