#pragma once

#include <roomhost/actors/runtime/actor.hpp>

#include <caf/default_attachable.hpp>

namespace roomhost {

/// Ends the actor with no `on_down` for a monitor that its last message has told as much. That one
/// must `demonitor` it when the message comes.
inline void quit_unobserved(Actor& actor, const caf::actor_addr& monitor) {
  using Attached = caf::default_attachable;
  actor.self().detach(Attached::observe_token{monitor, Attached::monitor});
  actor.quit();
}

} // namespace roomhost
