#pragma once

#include <roomhost/testkit/fakes/room_actions.hpp>
#include <roomhost/transport/checkpoints.hpp>

namespace roomhost::testkit {

/// Checkpoints of rooms whose files are each one text. Its actions are `record start`, `record
/// end`, `compact`, `diff`, `fork`, `find checkpoint`, `begin rewind`, `restore`, `read
/// unfinished`, `mark finished` and `erase checkpoints`.
class FakeCheckpoints final : public Checkpoints {
public:
  struct Room {
    /// For a test to set and to read.
    std::string files;
    std::map<TurnId, std::string> starts;
    std::map<TurnId, std::string> ends;
    std::map<std::string, std::string> undos;
    std::optional<UnfinishedChange> unfinished;
    /// Where the unfinished rewind leads.
    std::string target;
  };
  using Rooms = std::map<RoomId, Room>;

  FakeCheckpoints(Actions& actions, Rooms kept) : actions_{actions}, rooms_{std::move(kept)} {}

  Rooms& rooms() { return rooms_; }

  void record_start(CheckpointContext context, bool resumed, Handler<void> done) override;
  void record_end(CheckpointContext context, Handler<TurnFiles> done) override;
  void compact(CheckpointContext context, Handler<void> done) override;
  void diff(CheckpointContext context, DiffRequest request, Handler<Diff> done) override;
  void fork(CheckpointContext context, ForkRequest request, Handler<TurnId> done) override;
  void find(CheckpointContext context, RewindRequest request, Handler<void> done) override;
  void begin_rewind(CheckpointContext context, RewindRequest request,
                    Handler<UnfinishedChange> done) override;
  void restore(CheckpointContext context, Handler<void> done) override;
  void read_unfinished(RoomId room, Handler<std::optional<UnfinishedChange>> done) override;
  void mark_finished(RoomId room, Handler<void> done) override;
  void erase(RoomId room, Handler<void> done) override;

private:
  template <class T, class Job>
  void add(CheckpointContext context, std::string name, Handler<T> done, Job job);

  RoomActions actions_;
  Rooms rooms_;
};

} // namespace roomhost::testkit
