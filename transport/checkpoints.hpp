#pragma once

#include <roomhost/messages/checkpoint.hpp>
#include <roomhost/messages/journal.hpp>
#include <roomhost/messages/launch.hpp>

namespace boost::asio {
class io_context;
} // namespace boost::asio

namespace roomhost {

class Claim;
class Lease;

/// Where a room's checkpoints lie. It is beside the room's own folder, which its agent can write.
inline std::filesystem::path checkpoint_folder(const std::filesystem::path& state_dir,
                                               const RoomId& room) {
  return state_dir / rooms_folder / ".checkpoints" / room.value;
}

struct CheckpointContext {
  RoomId room;
  RoomSpec spec;
  /// The turn that has begun and not ended, if there is one.
  TurnId open_turn;
  /// Ends the work with `cancelled`, for as long as that leaves nothing half done.
  std::stop_token stop;
  /// Kept until the work has ended. May be null.
  std::shared_ptr<Claim> claim;
};

/// What a turn did to the workspace.
struct TurnFiles {
  /// Only the first, if there are very many.
  std::vector<FileChange> files;
  std::size_t more = 0;
  /// What is too large or cannot be read, and was not so at the end of the turn before.
  std::vector<std::string> left_out;
};

/// What a room must see to before it does anything else, also after a crash.
struct UnfinishedChange {
  /// The entry that its journal is owed.
  EntryType type = EntryType::rewound;
  Json members;
  /// Set until `restore` has succeeded.
  std::string workspace;
};

/// Records rooms' files and conversations. Any thread may call it, no call blocks, and a handler
/// may run on any thread. The calls about one room take effect, and complete, in order.
class Checkpoints {
public:
  virtual ~Checkpoints() = default;

  /// Both are about `open_turn`. One that is `resumed` keeps the start that it has.
  virtual void record_start(CheckpointContext context, bool resumed, Handler<void> done) = 0;
  virtual void record_end(CheckpointContext context, Handler<TurnFiles> done) = 0;
  /// Gives back the space of checkpoints that are no longer kept, if enough has come together.
  virtual void compact(CheckpointContext context, Handler<void> done) = 0;

  virtual void diff(CheckpointContext context, DiffRequest request, Handler<Diff> done) = 0;
  /// Fills the new room's workspace and its own folder, and leaves it an unfinished `forked`.
  virtual void fork(CheckpointContext context, ForkRequest request, Handler<TurnId> done) = 0;

  /// Fails with `not_found` unless there is such a checkpoint.
  virtual void find(CheckpointContext context, RewindRequest request, Handler<void> done) = 0;
  /// Records the present, and leaves the rewind unfinished. After a failure nothing has changed.
  virtual void begin_rewind(CheckpointContext context, RewindRequest request,
                            Handler<UnfinishedChange> done) = 0;
  /// Makes the unfinished rewind's changes, or the rest of them.
  virtual void restore(CheckpointContext context, Handler<void> done) = 0;

  virtual void read_unfinished(RoomId room, Handler<std::optional<UnfinishedChange>> done) = 0;
  virtual void mark_finished(RoomId room, Handler<void> done) = 0;
  virtual void erase(RoomId room, Handler<void> done) = 0;
};

/// `lease` may be null.
using CheckpointsFactory = std::function<std::shared_ptr<Checkpoints>(
    boost::asio::io_context& loop, const HostContext& host_context, std::shared_ptr<Lease> lease)>;

/// The members of a `rewound` and of a `forked`.
Json rewound_members(const RewindRequest& request, std::string_view undo);
Json forked_members(const RoomId& parent, const RoomId& child, TurnId turn);

} // namespace roomhost
