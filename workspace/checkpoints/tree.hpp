#pragma once

#include <roomhost/workspace/checkpoints/object_store.hpp>

#include <sys/stat.h>

// Trees have git's encoding. Unlike git's they keep all of a file's permissions, empty folders and
// any name, and their entries are in the order of their names' bytes.

namespace roomhost::checkpoint {

struct Node {
  /// Zero: there is none.
  mode_t mode = 0;
  ObjectId id;

  explicit operator bool() const { return mode != 0; }
  bool is_folder() const { return S_ISDIR(mode); }
  /// A file or a link.
  bool is_leaf() const { return mode != 0 && !is_folder(); }
  bool operator==(const Node&) const = default;
};

struct TreeEntry {
  std::string_view name;
  Node node;
};

void add_entry(std::string& tree, const TreeEntry& entry);
/// Their names lie in `tree`.
std::vector<TreeEntry> entries_of(std::string_view tree);

struct Change {
  std::string path;
  Node before;
  Node after;
};

/// Each path that differs between two trees, a folder before what is in it. A folder that both have
/// is no change. A tree whose id is zero is empty.
std::vector<Change> compare(const ObjectStore& store, const ObjectId& before,
                            const ObjectId& after);

/// Adds the tree and all that it leads to.
void mark(const ObjectStore& store, const ObjectId& tree, ObjectIds& live,
          const std::stop_token& stop);

} // namespace roomhost::checkpoint
