#include <roomhost/node/commands/migrate_command.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/cluster/settings.hpp>
#include <roomhost/node/commands/room_config.hpp>
#include <roomhost/node/service/folders.hpp>
#include <roomhost/storage/etcd/import.hpp>
#include <roomhost/storage/etcd/session.hpp>
#include <roomhost/storage/sqlite/sqlite_store.hpp>
#include <roomhost/transport/files/state_folder.hpp>
#include <roomhost/transport/oauth/folders.hpp>
#include <roomhost/transport/system_world.hpp>

#include <boost/asio/io_context.hpp>
#include <fmt/core.h>

namespace roomhost::cluster {
namespace {

namespace fs = std::filesystem;

/// Every folder keeps its mode. Links are copied as links: an agent may have made them.
void copy_tree(const fs::path& state, const fs::path& shared, const fs::path& tree) {
  if (!fs::exists(state / tree))
    return;
  fs::path reached;
  for (const auto& name : tree) {
    reached /= name;
    fs::create_directory(shared / reached, state / reached);
  }
  for (const auto& entry : fs::recursive_directory_iterator{state / tree}) {
    const auto copy = shared / entry.path().lexically_relative(state);
    if (entry.is_symlink())
      fs::copy_symlink(entry, copy);
    else if (entry.is_directory())
      fs::create_directory(copy, entry);
    else if (entry.is_regular_file())
      fs::copy_file(entry, copy);
  }
}

Result<void> copy_room_files(const fs::path& state, const fs::path& shared, const RoomId& room) {
  if (auto erased = serve::erase_room_folder(shared, room); !erased)
    return erased;
  const auto folder = serve::room_folder({}, room);
  try {
    copy_tree(state, shared, folder);
    copy_tree(state, shared, sign_in_folder(folder.parent_path(), room));
    if (fs::exists(state / sign_in_key_file))
      fs::copy_file(state / sign_in_key_file, shared / sign_in_key_file,
                    fs::copy_options::skip_existing);
    return {};
  } catch (const fs::filesystem_error& failure) {
    return Error{Errc::storage_failed, printable(failure.what())};
  }
}

class Migration {
public:
  Migration(etcd::Settings settings, fs::path state)
      : client_{loop_, std::move(settings)}, state_{std::move(state)} {}

  Result<void> run(const std::string& rooms_dir) {
    auto opened = open_sqlite_store(loop_, state_, std::numeric_limits<std::int32_t>::max());
    if (!opened)
      return opened.error();
    store_ = std::move(*opened);
    const auto rooms = wait<std::vector<StoredRoom>>([&](auto done) { store_->load_rooms(done); });
    const auto known =
        rooms ? wait<void>([&](auto done) { etcd::check_format(client_, done); }) : rooms.error();
    const auto shared = known ? open_rooms_folder(rooms_dir) : known.error();
    if (!shared)
      return shared.error();
    shared_ = *shared;
    std::vector<std::string> taken;
    for (const auto& room : *rooms) {
      const auto fate = migrate(room);
      if (!fate)
        return Error{fate.error().code,
                     fmt::format("room {}: {}", room.id.value, fate.error().detail)};
      if (*fate == Fate::id_taken)
        taken.push_back(room.id.value);
      else
        fmt::print("{} {}\n", *fate == Fate::copied ? "copied" : "already there", room.id.value);
    }
    if (taken.empty())
      return {};
    return Error{Errc::storage_failed,
                 "not copied, because the cluster has a room with that id and another token: " +
                     join(taken, ", ")};
  }

private:
  enum class Fate { copied, already_there, id_taken };

  template <class T, class Start>
  Result<T> wait(Start start) {
    std::optional<Result<T>> result;
    start(Handler<T>{[&](Result<T> outcome) { result = std::move(outcome); }});
    for (loop_.restart(); !result;)
      loop_.run_one();
    return std::move(*result);
  }

  /// The conversation goes first, since the room may get work the moment that it is there.
  Result<Fate> migrate(const StoredRoom& room) {
    const auto there = wait<std::optional<StoredRoom>>(
        [&](auto done) { etcd::find_room(client_, room.id, done); });
    if (!there)
      return there.error();
    if (*there)
      return (*there)->token_hash == room.token_hash ? Fate::already_there : Fate::id_taken;
    const auto turns = wait<TurnPage>([&](auto done) {
      store_->read_turns(room.id, {}, PageLimit{PageLimit::unlimited, PageLimit::unlimited}, done);
    });
    if (!turns)
      return turns.error();
    if (std::error_code unknown; !fs::equivalent(state_, shared_, unknown))
      if (auto copied = copy_room_files(state_, shared_, room.id); !copied)
        return copied.error();
    const auto added =
        wait<void>([&](auto done) { etcd::import_room(client_, room, turns->turns, done); });
    return added ? Result<Fate>{Fate::copied} : added.error();
  }

  boost::asio::io_context loop_{1};
  etcd::Client client_;
  fs::path state_;
  fs::path shared_;
  std::shared_ptr<Store> store_;
};

Result<void> migrate_node(const MigrateOptions& options) {
  const auto environment = current_environment();
  auto settings = read_etcd_settings(options.etcd, environment, options.allow_plaintext);
  const auto state = settings ? state_folder(options.state, environment, "node") : settings.error();
  if (!state)
    return state.error();
  if (std::error_code unknown; !fs::exists(*state / "node.db", unknown))
    return Error{Errc::invalid_config,
                 fmt::format("{} is not a node's state folder: it has no node.db",
                             printable(state->native()))};
  if (auto opened = open_state_folder(*state); !opened)
    return opened;
  return Migration{std::move(*settings), *state}.run(options.rooms_dir);
}

} // namespace
} // namespace roomhost::cluster

namespace roomhost {

ExitStatus migrate_command(const MigrateOptions& options) {
  const auto migrated = cluster::migrate_node(options);
  return migrated ? ExitStatus::done : fail_with(migrated.error());
}

} // namespace roomhost
