#pragma once

#include <roomhost/workspace/checkpoints/stat_cache.hpp>

// A conversation is the files that any kind of agent keeps it in. Its tree has an entry
// `MODE STAMP PATH` for each, which is a tree of its pieces. So a file that grows at its end, or is
// changed in place, adds only those pieces to the store.

namespace roomhost::checkpoint {

/// `last` is the conversation of the last checkpoint, or zero.
ObjectId record_conversation(const Folder& room_folder, ObjectStore& store, const ObjectId& last,
                             const StatCache& cache, const std::stop_token& stop);

/// In place of the conversation that the folder has.
void restore_conversation(const Folder& room_folder, const ObjectStore& store,
                          const ObjectId& conversation);

/// For a fork, whose workspace is `to`. Kinds of agent that no copy is safe for are left out.
void copy_conversation(const Folder& room_folder, const ObjectStore& store,
                       const ObjectId& conversation, const std::string& from,
                       const std::string& to);

} // namespace roomhost::checkpoint
