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
/// That is its last act, and stands for its death. The room sees any other end as its monitor.
msg::PendingCall spawn_call(caf::actor_system& system, CallSetup&& setup);

} // namespace roomhost
