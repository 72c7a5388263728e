#pragma once

#include <roomhost/messages/snapshot.hpp>

namespace roomhost {

/// Joins the external servers, static or resolved, with the platform's, and checks the whole.
Result<std::shared_ptr<const Snapshot>>
make_snapshot(const RoomSettings& settings, ResolvedServers external, std::string_view workspace);

/// The variables that tell the agent who it is. One with no value must be absent.
std::map<std::string, std::optional<std::string>> identity_variables(const RoomSettings& settings);

} // namespace roomhost
