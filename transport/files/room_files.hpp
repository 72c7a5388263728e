#pragma once

#include <roomhost/messages/launch.hpp>
#include <roomhost/transport/blocking_pool.hpp>
#include <roomhost/transport/lease.hpp>
#include <roomhost/transport/world.hpp>

namespace roomhost {

/// Changes the rooms' folders in a state folder: in order on one thread, with another that sweeps
/// and empties the trash. While a room has an overlay its folder is locked, which tells another
/// process's sweep that the overlay is in use. Any thread may call this.
class RoomFiles {
public:
  /// `lease` may be null.
  RoomFiles(boost::asio::io_context& loop, const std::filesystem::path& state_dir,
            std::shared_ptr<Lease> lease);
  ~RoomFiles();
  RoomFiles(const RoomFiles&) = delete;
  RoomFiles& operator=(const RoomFiles&) = delete;

  /// As `World::write_overlay` and `World::erase`.
  void write_overlay(Overlay overlay, Handler<void> done);
  void erase(std::vector<std::filesystem::path> paths, Handler<void> done);

  /// As in `World`.
  void read_conversations(std::filesystem::path room_folder, Handler<Conversations> done);
  void save_conversations(std::filesystem::path room_folder, Conversations conversations,
                          Handler<void> done);

  /// As `World::measure_disk`, on a thread of its own, where walks take turns. One that is under
  /// way when this is destroyed ends as `cancelled`.
  void measure_disk(std::vector<std::filesystem::path> folders, std::size_t enough,
                    Handler<DiskUse> done);

  /// Deletes the overlays that no process has in use. One that stays is reported by its room's next
  /// start.
  void sweep();

private:
  struct Shared;

  void change(std::function<Result<void>(Shared&)> job, Handler<void> done);

  std::shared_ptr<Shared> shared_;
};

} // namespace roomhost
