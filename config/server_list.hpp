#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// The root keys under which clients list their servers.
inline const Keys server_list_keys{"mcpServers", "servers", "mcp", "context_servers",
                                   "mcp_servers"};

/// The servers that a document leaves switched on, with the tool filters that it sets anywhere.
/// Nothing if it has no list of servers.
std::optional<std::vector<ServerSpec>> read_servers(const Section& root);

/// The entries of those servers and of the ones that are off, each with its name as its key.
std::vector<Field> server_entries(const Section& root);

} // namespace roomhost::config
