#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>

namespace roomhost {

/// What a host tells its node. Unlike events, none of it can be missed, and it comes before the
/// answers that follow from it. It is called inside actors, so it only passes the news on.
class HostListener {
public:
  virtual ~HostListener() = default;

  /// The room has a generation, a turn or a write to the ledger under way.
  virtual void on_room_busy(const RoomId& room) = 0;
  virtual void on_room_idle(const RoomId& room, bool has_error) = 0;
  /// The host has crashed, and every operation will fail.
  virtual void on_host_failed(const Error& error) = 0;
};

} // namespace roomhost
