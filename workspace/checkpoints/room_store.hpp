#pragma once

#include <roomhost/transport/lease.hpp>
#include <roomhost/workspace/checkpoints/checkpoint.hpp>
#include <roomhost/workspace/checkpoints/history.hpp>

namespace roomhost::checkpoint {

/// What all of a host's stores share.
struct StoreSettings {
  std::filesystem::path state_dir;
  WorkspaceCheck admit_workspace;
  /// May be null.
  std::shared_ptr<Lease> lease;
  std::size_t turns_kept = 0;
};

/// One room's checkpoints, open for one call of `Checkpoints`, which says what each does.
class RoomStore {
public:
  RoomStore(const StoreSettings& settings, const CheckpointContext& context);

  void record_start(bool resumed);
  TurnFiles record_end();
  void compact();
  Diff diff(const DiffRequest& request);
  TurnId fork(const ForkRequest& request);
  void find(const RewindRequest& request) const;
  UnfinishedChange begin_rewind(const RewindRequest& request);
  void restore();

private:
  /// Zero stands for the present.
  ObjectId end_of(TurnId turn) const;
  ObjectId target_of(const RewindRequest& request) const;
  /// It is the history's `last` from then on, and is saved with that.
  ObjectId record_present();
  /// For one look at it.
  Checkpoint read_or_record(const ObjectId& id);
  void save();
  void go_on() const;
  Folder open_workspace() const;
  Folder room_folder(const RoomId& room) const;
  void fill_fork(const Folder& workspace, const Checkpoint& checkpoint, const RoomId& child);

  const StoreSettings& settings_;
  const CheckpointContext& context_;
  Folder folder_;
  ObjectStore objects_;
  History history_;
};

/// Nothing if the room has none.
std::optional<Folder> find_store(const StoreSettings& settings, const RoomId& room);

} // namespace roomhost::checkpoint
