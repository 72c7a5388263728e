#pragma once

// Rooms in the program's own `caf::actor_system`: `ActorHost`, and the messages that its handle
// takes. Link `roomhost::actors`.

#include <roomhost/actors/facade/actor_host.hpp>
#include <roomhost/host.hpp>
