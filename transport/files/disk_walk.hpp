#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <chrono>
#include <filesystem>
#include <memory>
#include <set>
#include <vector>

#include <dirent.h>
#include <sys/stat.h>

namespace roomhost {

/// Adds up the space below some folders, a few entries at a time. It holds a few descriptors
/// however deep they are, and follows no link below them. What is moved meanwhile may be missed,
/// but is never counted as a second folder. A folder of ours that we may not read is opened up
/// while the walk is below it, since it would otherwise be a place to hide.
class DiskWalk {
public:
  DiskWalk(std::vector<std::filesystem::path> folders, std::size_t enough)
      : roots_{std::move(folders)}, enough_{enough} {}

  /// Whether it has ended: all is counted, or more than `enough`. This blocks.
  Result<bool> advance(std::size_t entries);

  std::size_t bytes() const { return bytes_; }
  /// The time spent in `advance`.
  std::chrono::steady_clock::duration took() const { return took_; }

private:
  using Identity = std::pair<dev_t, ino_t>;
  class OpenedUp;

  /// A folder on the way to the current one.
  struct Level {
    std::string name;
    Identity identity;
    std::vector<std::string> unvisited;
    std::shared_ptr<OpenedUp> opened_up;
  };

  bool ended() const { return bytes_ > enough_ || (roots_.empty() && levels_.empty()); }
  void step();
  void count_next_entry();
  void count(const struct stat& status);
  void enter(std::string name);
  void leave();
  /// The folder `name` in the current one or, if there is none, by its whole path.
  Descriptor find(const std::string& name, struct stat& status);
  void note_failure();

  std::vector<std::filesystem::path> roots_;
  std::size_t enough_;
  std::vector<Level> levels_;
  Descriptor current_;
  /// Of the current folder, until all its entries have been seen.
  std::unique_ptr<DIR, int (*)(DIR*)> listing_{nullptr, closedir};
  /// Folders, and files with several names.
  std::set<Identity> counted_;
  std::size_t bytes_ = 0;
  std::chrono::steady_clock::duration took_{};
  /// Counts the folders whose modes are yet to be put back.
  std::shared_ptr<const bool> modes_owed_ = std::make_shared<const bool>();
  int shortage_ = 0;
};

} // namespace roomhost
