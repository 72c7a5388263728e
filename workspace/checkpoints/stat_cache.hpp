#pragma once

#include <roomhost/workspace/checkpoints/tree.hpp>
#include <roomhost/workspace/entries.hpp>

#include <unordered_map>

namespace roomhost::checkpoint {

/// What the last scan saw, so that the next reads only the files that have changed. Losing it costs
/// only time.
class StatCache {
public:
  /// One folder.
  struct Known {
    std::string_view tree;
    ObjectId id;
    /// Stands for the ignore rules that its entries have passed.
    std::uint64_t rules = 0;
    /// Eight bytes for each entry of the tree.
    std::string_view stamps;
  };

  /// It is empty unless it was saved with the checkpoint `last`, whose objects are the ones it
  /// names.
  StatCache(const Folder& room_store, const ObjectId& last);

  Known find(std::string_view folder) const;
  /// Zero, which matches nothing, for a file so new that it could change again and keep its stamp.
  std::uint64_t lasting_stamp(const FileStat& status) const;

  /// Both are about the next one.
  void add(std::string_view folder, const Known& known);
  void save(const ObjectId& checkpoint);

private:
  const Folder& room_store_;
  /// By the file system's own clock.
  timespec began_{};
  std::string saved_;
  std::unordered_map<std::string_view, Known> folders_;
  std::string next_;
};

} // namespace roomhost::checkpoint
