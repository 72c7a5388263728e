#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/storage/sqlite/database.hpp>

namespace roomhost::sqlite {

/// Opens a node's database, and makes it (0600) if it is missing. One that is newer, damaged or not
/// roomhost's is refused with `storage_failed`, and neither it nor its log is written to.
Result<std::unique_ptr<Database>> open_node_database(const std::filesystem::path& file);

/// Where that database's write-ahead log is.
std::filesystem::path log_of(const std::filesystem::path& file);

} // namespace roomhost::sqlite
