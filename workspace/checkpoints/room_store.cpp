#include <roomhost/workspace/checkpoints/room_store.hpp>

#include <roomhost/messages/random.hpp>
#include <roomhost/transport/files/overlay_files.hpp>
#include <roomhost/transport/files/paths.hpp>
#include <roomhost/transport/files/staging.hpp>
#include <roomhost/transport/files/state_folder.hpp>
#include <roomhost/transport/files/workspace_claim.hpp>
#include <roomhost/transport/oauth/folders.hpp>
#include <roomhost/workspace/checkpoints/conversation.hpp>
#include <roomhost/workspace/checkpoints/git_folders.hpp>
#include <roomhost/workspace/checkpoints/patch.hpp>
#include <roomhost/workspace/checkpoints/restore.hpp>
#include <roomhost/workspace/checkpoints/scan.hpp>

#include <fmt/core.h>

#include <sys/file.h>

namespace roomhost::checkpoint {
namespace {

/// In a turn's `files.changed`.
constexpr std::size_t most_listed_changes = 1000;
/// Finding what is dead takes a walk of all that is not. So it waits until one checkpoint has been
/// dropped for this many that are kept.
constexpr std::size_t kept_for_each_dropped = 8;
constexpr std::size_t undo_name_bytes = 24;

Folder make_in_state(const StoreSettings& settings, const std::filesystem::path& folder) {
  value_of(check_lease(settings.lease.get()));
  value_of(open_state_folder(settings.state_dir));
  return value_of(value_of(Folder::open(settings.state_dir)).make(folder));
}

[[noreturn]] void refuse_turn(TurnId turn) {
  throw_error({Errc::not_found, turn ? fmt::format("there is no checkpoint of turn {}", turn.value)
                                     : "there is no checkpoint from before the first turn"});
}

void sync_files(const Folder& folder) {
  if (syncfs(folder.descriptor()) != 0)
    fail_to("write", folder);
}

} // namespace

std::optional<Folder> find_store(const StoreSettings& settings, const RoomId& room) {
  const auto path = checkpoint_folder(settings.state_dir, room);
  if (access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
    return std::nullopt;
  return value_of(Folder::open(path));
}

RoomStore::RoomStore(const StoreSettings& settings, const CheckpointContext& context)
    : settings_{settings}, context_{context}, folder_{make_in_state(
                                                  settings, checkpoint_folder({}, context.room))},
      objects_{folder_}, history_{History::read(folder_)} {}

void RoomStore::go_on() const {
  fail_if_stopped(context_.stop);
  value_of(check_lease(settings_.lease.get()));
}

void RoomStore::save() {
  go_on();
  history_.write(folder_);
}

Folder RoomStore::open_workspace() const {
  return value_of(roomhost::open_workspace(context_.spec.workspace, settings_.admit_workspace));
}

Folder RoomStore::room_folder(const RoomId& room) const {
  return make_in_state(settings_, std::filesystem::path{rooms_folder} / room.value);
}

// -- Recording ------------------------------------------------------------------------------------

ObjectId RoomStore::record_present() {
  StatCache cache{folder_, history_.last};
  auto present = scan_workspace(open_workspace(), objects_, cache, context_.spec.settings->limits,
                                context_.stop);
  present.conversation = record_conversation(room_folder(context_.room), objects_,
                                             Checkpoint::read(objects_, history_.last).conversation,
                                             cache, context_.stop);
  const auto id = present.write(objects_);
  objects_.flush();
  cache.save(id);
  history_.last = id;
  // A turn whose end was not recorded, as after a crash, ends where the room is next found.
  if (const auto turn = history_.turns.rbegin();
      turn != history_.turns.rend() && !turn->second.end && turn->first != context_.open_turn)
    turn->second.end = history_.last;
  return history_.last;
}

void RoomStore::record_start(bool resumed) {
  const auto id = context_.open_turn;
  if (resumed && history_.turns.contains(id))
    return;
  // A host with no ledger numbers its turns afresh.
  history_.dropped +=
      std::erase_if(history_.turns, [&](const auto& turn) { return turn.first >= id; });
  const auto start = result_of([&] { return record_present(); });
  // Also after a failure, or this turn's changes could be taken for the end of the one before.
  history_.turns[id] = {start ? *start : ObjectId{}};
  value_of(check_lease(settings_.lease.get()));
  history_.write(folder_);
  value_of(start);
}

TurnFiles RoomStore::record_end() {
  const auto turn = history_.turns.try_emplace(context_.open_turn).first;
  const auto end = record_present();
  const auto start = turn->second.start;
  turn->second.end = end;
  const auto after = Checkpoint::read(objects_, end);
  const auto earlier = Checkpoint::read(
      objects_, turn == history_.turns.begin() ? ObjectId{} : std::prev(turn)->second.end);
  history_.prune(settings_.turns_kept);
  save();

  TurnFiles changed;
  if (earlier.left_out != after.left_out)
    std::ranges::set_difference(Unrecorded{objects_, after}.left_out(),
                                Unrecorded{objects_, earlier}.left_out(),
                                std::back_inserter(changed.left_out));
  if (!start)
    return changed;
  auto changes = shown_changes(objects_, Checkpoint::read(objects_, start), after, context_.stop);
  changed.more = changes.size() - std::min(changes.size(), most_listed_changes);
  changes.resize(changes.size() - changed.more);
  changed.files =
      describe(objects_, changes, PatchForm::none, context_.spec.settings->limits, context_.stop)
          .files;
  return changed;
}

void RoomStore::compact() {
  if (history_.dropped * kept_for_each_dropped <= history_.turns.size())
    return objects_.compact(nullptr, context_.stop);
  auto kept = history_.checkpoints();
  if (const auto unfinished = Unfinished::read(folder_))
    kept.insert(kept.end(), {unfinished->from, unfinished->to});
  ObjectIds live;
  for (const auto& id : kept)
    mark(objects_, id, live, context_.stop);
  go_on();
  objects_.compact(&live, context_.stop);
  history_.dropped = 0;
  save();
}

// -- Reading --------------------------------------------------------------------------------------

ObjectId RoomStore::end_of(TurnId turn) const {
  const auto& turns = history_.turns;
  if (!turn && turns.empty())
    return {};
  if (!turn && !history_.pruned && turns.begin()->second.start)
    return turns.begin()->second.start;
  if (turn && turn == context_.open_turn)
    throw_error({Errc::busy, fmt::format("turn {} has not ended", turn.value), true});
  const auto found = turns.find(turn);
  if (found == turns.end() || (!found->second.end && std::next(found) != turns.end()))
    refuse_turn(turn);
  return found->second.end;
}

Checkpoint RoomStore::read_or_record(const ObjectId& id) {
  if (id)
    return Checkpoint::read(objects_, id);
  const auto before = history_.checkpoints();
  const auto present = record_present();
  if (history_.checkpoints() != before) {
    ++history_.dropped;
    save();
  }
  return Checkpoint::read(objects_, present);
}

Diff RoomStore::diff(const DiffRequest& request) {
  const auto turn = history_.turns.find(request.turn);
  if (request.turn && (turn == history_.turns.end() || !turn->second.start))
    refuse_turn(request.turn);
  const auto from = request.turn ? turn->second.start : end_of(request.from);
  const auto last = request.turn ? std::optional{request.turn} : request.to;
  const auto to =
      !last || (request.turn && request.turn == context_.open_turn) ? ObjectId{} : end_of(*last);
  const auto after = read_or_record(to);
  const auto before = from || to ? read_or_record(from) : after;
  return describe(objects_, shown_changes(objects_, before, after, context_.stop), request.patch,
                  context_.spec.settings->limits, context_.stop);
}

// -- Forking --------------------------------------------------------------------------------------

TurnId RoomStore::fork(const ForkRequest& request) {
  const auto ended =
      std::find_if(history_.turns.rbegin(), history_.turns.rend(),
                   [&](const auto& turn) { return turn.first != context_.open_turn; });
  const auto turn = request.turn.value_or(ended == history_.turns.rend() ? TurnId{} : ended->first);
  const auto checkpoint = read_or_record(end_of(turn));

  const auto parent = open_workspace().path();
  const auto outside_parent = [&](const std::filesystem::path& path) -> Result<void> {
    if (std::error_code absent; is_within(normal_path(weakly_canonical(path, absent)), parent))
      return Error{Errc::conflict,
                   "a fork's workspace must not be its parent's, or lie inside that"};
    return settings_.admit_workspace ? settings_.admit_workspace(path) : Result<void>{};
  };
  const auto workspace = value_of(roomhost::open_workspace(request.workspace, outside_parent));
  if (flock(workspace.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw_error(busy_workspace(workspace.path()));
  // Closing is not enough while a process that is being spawned has a copy.
  const std::shared_ptr<void> unlock{nullptr,
                                     [&](void*) { flock(workspace.descriptor(), LOCK_UN); }};
  if (!value_of(begin_staging(workspace)))
    throw_error({Errc::conflict, fmt::format("the workspace {} is not empty",
                                             printable(workspace.path().native()))});

  const auto rooms = settings_.state_dir / rooms_folder;
  const std::vector own_folders{rooms / request.id.value,
                                checkpoint_folder(settings_.state_dir, request.id),
                                sign_in_folder(rooms, request.id)};
  try {
    value_of(erase_paths(settings_.state_dir, own_folders));
    fill_fork(workspace, checkpoint, request.id);
    Unfinished{{EntryType::forked, forked_members(context_.room, request.id, turn)}}.write(
        make_in_state(settings_, checkpoint_folder({}, request.id)));
    value_of(publish_staging(workspace));
  } catch (...) {
    static_cast<void>(discard_staging(workspace));
    if (check_lease(settings_.lease.get()))
      static_cast<void>(erase_paths(settings_.state_dir, own_folders));
    throw;
  }
  return turn;
}

void RoomStore::fill_fork(const Folder& workspace, const Checkpoint& checkpoint,
                          const RoomId& child) {
  const auto parent = open_workspace();
  const auto staging = value_of(workspace.find(staging_name));
  const auto changes = compare(objects_, {}, checkpoint.files);
  fill_folder(staging, objects_, changes, context_.stop);
  copy_git_folders(parent, staging, changes, context_.spec.settings->limits, context_.stop);
  copy_conversation(room_folder(child), objects_, checkpoint.conversation, parent.path(),
                    workspace.path());
}

// -- Rewinding ------------------------------------------------------------------------------------

ObjectId RoomStore::target_of(const RewindRequest& request) const {
  if (request.undo.empty())
    return end_of(request.turn);
  const auto undo = std::ranges::find(history_.undos, request.undo, &History::Undo::name);
  if (undo == history_.undos.end())
    throw_error({Errc::not_found, "there is no such undo, or it has gone with its turn"});
  return undo->checkpoint;
}

void RoomStore::find(const RewindRequest& request) const {
  target_of(request);
}

UnfinishedChange RoomStore::begin_rewind(const RewindRequest& request) {
  const auto target = target_of(request);
  const auto undo = new_token("undo").substr(0, undo_name_bytes);
  const auto present = result_of([&] { return record_present(); });
  go_on();
  if (!present)
    throw_error({Errc::conflict,
                 "nothing was changed, because the present could not be recorded: " +
                     present.error().detail,
                 present.error().retryable});
  const Unfinished rewind{
      {EntryType::rewound, rewound_members(request, undo), context_.spec.workspace},
      *present,
      target ? target : *present};
  if (request.files)
    check_nothing_is_lost(open_workspace(), objects_,
                          changes_between(objects_, Checkpoint::read(objects_, rewind.from),
                                          Checkpoint::read(objects_, rewind.to), context_.stop));
  history_.add_undo(undo, *present);
  save();
  rewind.write(folder_);
  return rewind.change;
}

/// The changes follow from the two checkpoints alone. The folder may be half way, and its
/// `.gitignore` files with it.
void RoomStore::restore() {
  auto rewind = Unfinished::read(folder_);
  if (!rewind || rewind->change.workspace.empty())
    return;
  const auto target = Checkpoint::read(objects_, rewind->to);
  if (rewind->change.members["files"].is_true()) {
    const auto workspace =
        value_of(roomhost::open_workspace(rewind->change.workspace, settings_.admit_workspace));
    apply_changes(workspace, objects_,
                  changes_between(objects_, Checkpoint::read(objects_, rewind->from), target, {}),
                  [this] { go_on(); });
    sync_files(workspace);
  }
  if (rewind->change.members["conversation"].is_true()) {
    restore_conversation(room_folder(context_.room), objects_, target.conversation);
    sync_files(folder_);
  }
  rewind->change.workspace.clear();
  go_on();
  rewind->write(folder_);
}

} // namespace roomhost::checkpoint
