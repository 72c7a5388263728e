#pragma once

#include <roomhost/messages/names.hpp>
#include <roomhost/messages/snapshot.hpp>

namespace roomhost {

/// What follows `mcp__` in the agent names of each server of the snapshot.
std::vector<std::string> agent_namespaces(const Snapshot& snapshot, const RoomSettings& settings);

std::string wanted_agent_name(const SnapshotServer& server, const std::string& space,
                              std::string_view tool);
std::string wanted_endpoint_name(const SnapshotServer& server, std::string_view tool);

/// For people: the title, or `Server: Tool`.
std::string tool_label(std::string_view server, std::string_view tool, std::string_view title);

} // namespace roomhost
