#pragma once

#include <roomhost/messages/error.hpp>

#include <condition_variable>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>

namespace roomhost {

/// Looks once a second whether each workspace's path still leads to the folder that was claimed.
/// inotify would not tell: it is silent about a deleted folder that is held open, and about one
/// that moves with a folder above it. Any thread may use this.
class WorkspaceWatch {
public:
  /// `folder` is open, which keeps its inode from being used again. `on_lost` is called at most
  /// once, on the watch's own thread, and only while the result is kept.
  std::shared_ptr<void> add(std::filesystem::path workspace, int folder,
                            std::function<void(Error)> on_lost);

private:
  struct Entry;

  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any added_;
  std::list<std::weak_ptr<Entry>> entries_;
  std::jthread thread_;
};

} // namespace roomhost
