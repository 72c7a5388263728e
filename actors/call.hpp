#pragma once

#include <roomhost/messages/protocol/children.hpp>

namespace roomhost {

/// How long a call may take, and the config key that says so.
struct CallDeadline {
  Millis timeout;
  const char* key;
};

struct CallSetup {
  msg::Supervisor room;
  msg::Connection connection;
  msg::Invoke request;
  CallDeadline deadline;
};

/// One pending call. It owns the deadline, and tells the room `CallFinished` once unless aborted.
msg::PendingCall spawn_call(caf::actor_system& system, CallSetup&& setup);

} // namespace roomhost
