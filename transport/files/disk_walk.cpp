#include <roomhost/transport/files/disk_walk.hpp>

#include <fmt/core.h>

#include <fcntl.h>

namespace roomhost {
namespace {

constexpr mode_t owner_may_list = S_IRUSR | S_IXUSR;
/// Each holds a descriptor. Those that lie deeper than so many others stay readable.
constexpr long most_modes_owed = 16;

/// `fchmod` does not take a descriptor that was opened with `O_PATH`.
bool change_mode(const Descriptor& folder, mode_t mode) {
  return chmod(fmt::format("/proc/self/fd/{}", folder.get()).c_str(), mode & ALLPERMS) == 0;
}

} // namespace

/// Puts a folder's mode back, unless it has been changed again.
class DiskWalk::OpenedUp {
public:
  OpenedUp(const Descriptor& folder, mode_t mode, std::shared_ptr<const bool> owed)
      : folder_{fcntl(folder.get(), F_DUPFD_CLOEXEC, 0)}, mode_{mode}, owed_{std::move(owed)} {}
  ~OpenedUp() {
    if (struct stat now{};
        fstat(folder_.get(), &now) == 0 && now.st_mode == (mode_ | owner_may_list))
      change_mode(folder_, mode_);
  }

private:
  Descriptor folder_;
  mode_t mode_;
  std::shared_ptr<const bool> owed_;
};

Result<bool> DiskWalk::advance(std::size_t entries) {
  const auto began = std::chrono::steady_clock::now();
  for (; entries > 0 && !ended() && shortage_ == 0; --entries)
    step();
  if (ended() || shortage_ != 0) {
    // Letting go takes time too, so it is done on this thread.
    roots_.clear();
    levels_.clear();
    counted_.clear();
  }
  took_ += std::chrono::steady_clock::now() - began;
  if (shortage_ != 0)
    return Error{Errc::storage_failed, "cannot measure the disk: " + system_message(shortage_),
                 true};
  return ended();
}

void DiskWalk::step() {
  const auto take_last = [](auto& list) {
    std::string last = std::move(list.back());
    list.pop_back();
    return last;
  };
  if (listing_)
    count_next_entry();
  else if (levels_.empty())
    enter(take_last(roots_));
  else if (!levels_.back().unvisited.empty())
    enter(take_last(levels_.back().unvisited));
  else
    leave();
}

void DiskWalk::count_next_entry() {
  const auto* entry = readdir(listing_.get());
  if (entry == nullptr)
    return listing_.reset();
  const std::string_view name = entry->d_name;
  struct stat status {};
  if (name == "." || name == ".." ||
      (entry->d_type != DT_DIR &&
       fstatat(current_.get(), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0))
    return;
  if (entry->d_type == DT_DIR || S_ISDIR(status.st_mode))
    levels_.back().unvisited.emplace_back(name);
  else if (status.st_nlink < 2 || counted_.emplace(status.st_dev, status.st_ino).second)
    count(status);
}

/// An empty file is not free either, and so `enough` bounds the walk.
void DiskWalk::count(const struct stat& status) {
  bytes_ += std::max<std::size_t>(status.st_blocks, 1) * S_BLKSIZE;
}

void DiskWalk::enter(std::string name) {
  struct stat status {};
  auto folder = find(name, status);
  Level level{std::move(name), {status.st_dev, status.st_ino}};
  if (!folder || !counted_.insert(level.identity).second)
    return;
  count(status);

  // Opening "." takes the rights to search and to read.
  const auto open = [&] { return Descriptor{openat(folder.get(), ".", O_RDONLY | O_CLOEXEC)}; };
  auto readable = open();
  if (!readable && errno == EACCES && change_mode(folder, status.st_mode | owner_may_list)) {
    if (modes_owed_.use_count() <= most_modes_owed)
      level.opened_up = std::make_shared<OpenedUp>(folder, status.st_mode, modes_owed_);
    readable = open();
  }
  listing_.reset(readable ? fdopendir(readable.get()) : nullptr);
  if (!listing_)
    return note_failure();
  readable.release();
  current_ = std::move(folder);
  levels_.push_back(std::move(level));
}

void DiskWalk::leave() {
  const auto goes_to = [this](const std::string& name, const Level& level) {
    struct stat status {};
    auto folder = find(name, status);
    if (!folder || Identity{status.st_dev, status.st_ino} != level.identity)
      return false;
    current_ = std::move(folder);
    return true;
  };
  const auto left = std::move(levels_.back());
  levels_.pop_back();
  if (!levels_.empty() && goes_to("..", levels_.back()))
    return;
  // The folder was moved, so the way back is from the top, as far as that is still there.
  current_ = {};
  auto level = levels_.begin();
  while (level != levels_.end() && goes_to(level->name, *level))
    ++level;
  levels_.erase(level, levels_.end());
}

Descriptor DiskWalk::find(const std::string& name, struct stat& status) {
  constexpr int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
  Descriptor folder{current_ ? openat(current_.get(), name.c_str(), flags | O_NOFOLLOW)
                             : open(name.c_str(), flags)};
  if (folder && fstat(folder.get(), &status) == 0)
    return folder;
  note_failure();
  return {};
}

/// Any other failure means that the folder is gone, or is another user's.
void DiskWalk::note_failure() {
  if (is_shortage(errno))
    shortage_ = errno;
}

} // namespace roomhost
