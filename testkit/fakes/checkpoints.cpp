#include <roomhost/testkit/fakes/checkpoints.hpp>

#include <fmt/core.h>

namespace roomhost::testkit {
namespace {

using Kept = FakeCheckpoints::Room;

Result<std::string> files_at(const Kept& room, const RewindRequest& request) {
  if (const auto undo = room.undos.find(request.undo); undo != room.undos.end())
    return undo->second;
  if (const auto end = room.ends.find(request.turn); end != room.ends.end())
    return end->second;
  if (!request.turn && request.undo.empty())
    return room.starts.empty() ? room.files : room.starts.begin()->second;
  return Error{Errc::not_found, "there is no such checkpoint"};
}

std::vector<FileChange> changes_from(const std::string& before, const std::string& after) {
  return before == after ? std::vector<FileChange>{} : std::vector{FileChange{"files"}};
}

} // namespace

template <class T, class Job>
void FakeCheckpoints::add(CheckpointContext context, std::string name, Handler<T> done, Job job) {
  const auto room = context.room;
  actions_.add(room, std::move(name), std::move(done),
               [this, context = std::move(context), job]() -> Result<T> {
                 if (context.stop.stop_requested())
                   return Error{Errc::cancelled, "the work was given up"};
                 if constexpr (std::is_void_v<decltype(job(rooms_[context.room]))>)
                   return job(rooms_[context.room]), Result<T>{};
                 else
                   return job(rooms_[context.room]);
               });
}

void FakeCheckpoints::record_start(CheckpointContext context, bool resumed, Handler<void> done) {
  add(context, "record start", std::move(done), [turn = context.open_turn, resumed](Kept& room) {
    if (!resumed || !room.starts.contains(turn))
      room.starts[turn] = room.files;
  });
}

void FakeCheckpoints::record_end(CheckpointContext context, Handler<TurnFiles> done) {
  add(context, "record end", std::move(done), [turn = context.open_turn](Kept& room) {
    room.ends[turn] = room.files;
    return TurnFiles{
        changes_from(room.starts.contains(turn) ? room.starts[turn] : room.files, room.files)};
  });
}

void FakeCheckpoints::compact(CheckpointContext context, Handler<void> done) {
  add(std::move(context), "compact", std::move(done), [](Kept&) {});
}

void FakeCheckpoints::diff(CheckpointContext context, DiffRequest request, Handler<Diff> done) {
  add(std::move(context), "diff", std::move(done), [request](Kept& room) -> Result<Diff> {
    const auto last = request.turn ? request.turn : request.to;
    const auto before = room.starts.contains(request.turn) ? room.starts[request.turn]
                                                           : files_at(room, {request.from});
    const auto after = last ? files_at(room, {*last}) : room.files;
    if (!before || !after)
      return before ? after.error() : before.error();
    return Diff{changes_from(*before, *after)};
  });
}

void FakeCheckpoints::fork(CheckpointContext context, ForkRequest request, Handler<TurnId> done) {
  add(context, "fork", std::move(done),
      [this, parent = context.room, request](Kept& room) -> Result<TurnId> {
        const auto turn =
            request.turn.value_or(room.ends.empty() ? TurnId{} : room.ends.rbegin()->first);
        const auto files = files_at(room, {turn});
        if (!files)
          return files.error();
        rooms_[request.id] = {
            .files = *files,
            .unfinished = {{EntryType::forked, forked_members(parent, request.id, turn)}}};
        return turn;
      });
}

void FakeCheckpoints::find(CheckpointContext context, RewindRequest request, Handler<void> done) {
  add(std::move(context), "find checkpoint", std::move(done), [request](Kept& room) {
    const auto files = files_at(room, request);
    return files ? Result<void>{} : files.error();
  });
}

void FakeCheckpoints::begin_rewind(CheckpointContext context, RewindRequest request,
                                   Handler<UnfinishedChange> done) {
  add(context, "begin rewind", std::move(done),
      [request, workspace = context.spec.workspace](Kept& room) -> Result<UnfinishedChange> {
        const auto files = files_at(room, request);
        if (!files)
          return files.error();
        const auto undo = fmt::format("undo_{}", room.undos.size() + 1);
        room.undos[undo] = room.files;
        room.target = request.files ? *files : room.files;
        return room.unfinished.emplace(
            UnfinishedChange{EntryType::rewound, rewound_members(request, undo), workspace});
      });
}

void FakeCheckpoints::restore(CheckpointContext context, Handler<void> done) {
  add(std::move(context), "restore", std::move(done), [](Kept& room) {
    if (room.unfinished && !std::exchange(room.unfinished->workspace, {}).empty())
      room.files = room.target;
  });
}

void FakeCheckpoints::read_unfinished(RoomId room, Handler<std::optional<UnfinishedChange>> done) {
  add({std::move(room)}, "read unfinished", std::move(done),
      [](Kept& kept) { return kept.unfinished; });
}

void FakeCheckpoints::mark_finished(RoomId room, Handler<void> done) {
  add({std::move(room)}, "mark finished", std::move(done),
      [](Kept& kept) { kept.unfinished.reset(); });
}

void FakeCheckpoints::erase(RoomId room, Handler<void> done) {
  add({std::move(room)}, "erase checkpoints", std::move(done),
      [](Kept& kept) { kept = {kept.files}; });
}

} // namespace roomhost::testkit
