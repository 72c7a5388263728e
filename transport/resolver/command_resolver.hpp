#pragma once

#include <roomhost/transport/world.hpp>

namespace roomhost {

struct Launcher;

/// Runs the command under a guard. It is the operator's own, so it is never sandboxed.
std::shared_ptr<Resource> resolve_by_command(std::shared_ptr<Launcher> launcher,
                                             const CommandResolver& resolver,
                                             const ResolveRequest& request,
                                             std::shared_ptr<Claim> claim,
                                             Handler<ResolvedServers> done);

} // namespace roomhost
