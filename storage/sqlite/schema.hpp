#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/storage/sqlite/database.hpp>

namespace roomhost::sqlite {

/// The row of `usage_rows` that tells one node's database from another's.
inline const std::string origin_key = "origin";

/// Opens a node's database, makes it (0600) if it is missing, and upgrades it if it is older. One
/// that is newer, damaged or not roomhost's is refused with `storage_failed`, and neither it nor
/// its log is written to.
Result<std::unique_ptr<Database>> open_node_database(const std::filesystem::path& file);

} // namespace roomhost::sqlite
