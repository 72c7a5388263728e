#pragma once

#include <roomhost/actors/room/context.hpp>

namespace roomhost {

/// One start's request for, and then its hold on, one of the host's slots for starting agents.
class StartSlot {
public:
  StartSlot(RoomContext& room, StartId start, bool again) : room_{room} {
    room_.actor.tell(room_.host, msg::NeedStartSlot{start, again});
  }
  ~StartSlot() { room_.actor.tell(room_.host, msg::LeaveStartSlot{}); }
  StartSlot(const StartSlot&) = delete;
  StartSlot& operator=(const StartSlot&) = delete;

  bool granted = false;

private:
  RoomContext& room_;
};

} // namespace roomhost
