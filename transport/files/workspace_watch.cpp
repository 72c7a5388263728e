#include <roomhost/transport/files/workspace_watch.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/blocked_signals.hpp>

#include <fmt/core.h>

#include <sys/stat.h>

namespace roomhost {

struct WorkspaceWatch::Entry {
  /// Other errors, as of a network disk that is away, say nothing about the folder.
  bool lost() const {
    struct stat now {};
    if (stat(workspace.c_str(), &now) != 0)
      return errno == ENOENT || errno == ENOTDIR || errno == ESTALE;
    return now.st_dev != claimed.st_dev || now.st_ino != claimed.st_ino;
  }

  std::filesystem::path workspace;
  std::function<void(Error)> on_lost;
  struct stat claimed {};
};

std::shared_ptr<void> WorkspaceWatch::add(std::filesystem::path workspace, int folder,
                                          std::function<void(Error)> on_lost) {
  auto entry = std::make_shared<Entry>(Entry{std::move(workspace), std::move(on_lost)});
  if (!entry->on_lost || fstat(folder, &entry->claimed) != 0)
    return nullptr;
  const std::lock_guard lock{mutex_};
  if (entries_.empty())
    added_.notify_one();
  entries_.push_back(entry);
  if (!thread_.joinable()) {
    const auto inherited = BlockedSignals::all();
    thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
  }
  return entry;
}

void WorkspaceWatch::run(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (added_.wait(lock, stop, [this] { return !entries_.empty(); }) &&
         !added_.wait_for(lock, stop, std::chrono::seconds{1},
                          [&] { return stop.stop_requested(); })) {
    auto round = std::exchange(entries_, {});
    lock.unlock();
    round.remove_if([](const std::weak_ptr<Entry>& kept) {
      const auto entry = kept.lock();
      if (!entry || !entry->lost())
        return !entry;
      entry->on_lost({Errc::unavailable,
                      fmt::format("the workspace {} was deleted, moved or replaced while the room "
                                  "was using it",
                                  printable(entry->workspace.native()))});
      return true;
    });
    lock.lock();
    entries_.splice(entries_.begin(), round);
  }
}

} // namespace roomhost
