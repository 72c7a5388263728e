#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// The members of a file's root that are roomhost's. The rest are left to the client that wrote
/// the file, unless one is a misspelling, which fails the reading.
std::vector<Field> own_members(const Section& root);

/// A plugin's `.mcp.json` has its servers at the root. This gives such a document with them under
/// `mcpServers`, and any other as it is.
Json with_servers_listed(Json document);

} // namespace roomhost::config
