#pragma once

#include <roomhost/actors/resource_owner.hpp>

namespace roomhost {

/// Asks the resolver once, under a deadline, and reports `Resolved` once. It ends when the resolver
/// is seen to be gone.
msg::Closable spawn_resolution(caf::actor_system& system, ChildContext context,
                               ResolveRequest request);

} // namespace roomhost
