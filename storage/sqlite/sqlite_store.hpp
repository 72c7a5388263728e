#pragma once

#include <roomhost/storage/store.hpp>

#include <filesystem>
#include <memory>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

/// Opens `node.db` in an existing folder, and blocks while it checks it. Each room keeps its
/// last `turns_kept` ended turns, with their journal.
///
/// Fails with `unavailable` while another store has the folder, and with `storage_failed` for a
/// database that is newer or damaged, which is left untouched.
Result<std::shared_ptr<Store>> open_sqlite_store(boost::asio::io_context& loop,
                                                 const std::filesystem::path& folder,
                                                 std::size_t turns_kept);

} // namespace roomhost
