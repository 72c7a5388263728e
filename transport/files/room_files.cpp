#include <roomhost/transport/files/room_files.hpp>

#include <roomhost/transport/files/conversations_file.hpp>
#include <roomhost/transport/files/disk_walk.hpp>
#include <roomhost/transport/files/overlay_files.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/files/state_folder.hpp>
#include <roomhost/transport/files/trash.hpp>

#include <atomic>
#include <map>

#include <sys/file.h>

namespace roomhost {
namespace {

/// How long a host that is gone still deletes in the background. The next one does the rest.
constexpr std::chrono::seconds background_grace{2};
/// A few milliseconds' work. Then another room's walk has its turn.
constexpr std::size_t entries_in_a_turn = 2000;

} // namespace

struct RoomFiles::Shared : std::enable_shared_from_this<Shared> {
  using Clock = std::chrono::steady_clock;

  Shared(boost::asio::io_context& loop, std::filesystem::path folder, std::shared_ptr<Lease> held)
      : state_dir{std::move(folder)}, lease{std::move(held)}, changes{loop},
        background{loop}, walks{loop} {}

  /// The folder of the room that the paths belong to, from the state folder.
  std::filesystem::path room_of(const std::vector<std::filesystem::path>& paths) const {
    const auto rooms = state_dir / rooms_folder;
    const auto path = paths.empty() ? rooms : normal_path(paths.front());
    return is_below(path, rooms) ? rooms_folder / *path.lexically_relative(rooms).begin() : "";
  }

  /// It is shared, so that only a sweep is ever waited for, and never a frozen machine's agent.
  void lock(const std::filesystem::path& room) {
    const auto state =
        !room.empty() && open_state_folder(state_dir) ? Folder::open(state_dir) : Error{};
    if (auto folder = state ? state->make(room) : state.error();
        folder && flock(folder->descriptor(), LOCK_SH) == 0)
      locks.insert_or_assign(room, std::move(*folder));
  }

  void sweep(const std::filesystem::path& room) const {
    const auto stale = overlay_paths_in(room);
    if (stale.empty())
      return;
    if (const auto folder = Folder::open(room);
        folder && flock(folder->descriptor(), LOCK_EX | LOCK_NB) == 0)
      static_cast<void>(erase_paths(state_dir, stale));
  }

  std::monostate clear_trash() {
    trash_due = false;
    empty_trash(state_dir, [this] { return in_time(); });
    return {};
  }

  void go_on_with(const std::shared_ptr<DiskWalk>& walk, Handler<DiskUse> done) {
    walks.run([walk] { return walk->advance(entries_in_a_turn); },
              [self = shared_from_this(), walk, done = std::move(done)](const Result<bool>& ended) {
                if (!ended)
                  done(ended.error());
                else if (*ended)
                  done(DiskUse{walk->bytes(), std::chrono::ceil<Millis>(walk->took())});
                else if (self->give_up.load() != Clock::time_point::max())
                  done(Error{Errc::cancelled, "the host has stopped"});
                else
                  self->go_on_with(walk, done);
              });
  }

  bool in_time() const { return Clock::now() < give_up.load(); }

  const std::filesystem::path state_dir;
  const std::shared_ptr<Lease> lease;
  BlockingPool changes;
  BlockingPool background;
  BlockingPool walks;
  /// Only for the thread of `changes`.
  std::map<std::filesystem::path, Folder> locks;
  std::atomic<bool> trash_due{false};
  std::atomic<Clock::time_point> give_up{Clock::time_point::max()};
};

RoomFiles::RoomFiles(boost::asio::io_context& loop, const std::filesystem::path& state_dir,
                     std::shared_ptr<Lease> lease)
    : shared_{std::make_shared<Shared>(loop, normal_path(state_dir), std::move(lease))} {}

RoomFiles::~RoomFiles() {
  shared_->give_up = Shared::Clock::now() + background_grace;
}

void RoomFiles::write_overlay(Overlay overlay, Handler<void> done) {
  change(
      [overlay = std::move(overlay)](Shared& files) {
        files.lock(files.room_of(overlay.transient));
        return write_overlay_files(files.state_dir, overlay);
      },
      std::move(done));
}

void RoomFiles::erase(std::vector<std::filesystem::path> paths, Handler<void> done) {
  change(
      [paths = std::move(paths)](Shared& files) {
        files.locks.erase(files.room_of(paths));
        return erase_paths(files.state_dir, paths);
      },
      std::move(done));
}

void RoomFiles::read_conversations(std::filesystem::path room_folder, Handler<Conversations> done) {
  shared_->changes.run(
      [files = shared_, room = shared_->room_of({std::move(room_folder)})] {
        return read_conversations_file(files->state_dir, room);
      },
      std::move(done));
}

void RoomFiles::save_conversations(std::filesystem::path room_folder, Conversations conversations,
                                   Handler<void> done) {
  change(
      [room = shared_->room_of({std::move(room_folder)}), conversations = std::move(conversations)](
          Shared& files) { return write_conversations_file(files.state_dir, room, conversations); },
      std::move(done));
}

void RoomFiles::measure_disk(std::vector<std::filesystem::path> folders, std::size_t enough,
                             Handler<DiskUse> done) {
  shared_->go_on_with(std::make_shared<DiskWalk>(std::move(folders), enough), std::move(done));
}

void RoomFiles::sweep() {
  shared_->background.run(
      [files = shared_] {
        for (const auto& room : room_folders_in(files->state_dir))
          if (files->in_time())
            files->sweep(room);
        return files->clear_trash();
      },
      [](std::monostate) {});
}

void RoomFiles::change(std::function<Result<void>(Shared&)> job, Handler<void> done) {
  shared_->changes.run(
      [files = shared_, job = std::move(job)] {
        // Once the lease has run out, a room's files may be another machine's.
        auto outcome = check_lease(files->lease.get());
        if (outcome)
          outcome = job(*files);
        if (has_trash(files->state_dir) && !files->trash_due.exchange(true))
          files->background.run([files] { return files->clear_trash(); }, [](std::monostate) {});
        return outcome;
      },
      std::move(done));
}

} // namespace roomhost
