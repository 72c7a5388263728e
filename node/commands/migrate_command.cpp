#include <roomhost/node/commands/migrate_command.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/node/cluster/settings.hpp>
#include <roomhost/node/commands/room_config.hpp>
#include <roomhost/node/service/folders.hpp>
#include <roomhost/storage/etcd/etcd_store.hpp>
#include <roomhost/storage/etcd/import.hpp>
#include <roomhost/storage/postgres/connection.hpp>
#include <roomhost/storage/postgres/import.hpp>
#include <roomhost/storage/postgres/schema.hpp>
#include <roomhost/storage/sql/history.hpp>
#include <roomhost/storage/sqlite/schema.hpp>
#include <roomhost/storage/sqlite/sqlite_store.hpp>
#include <roomhost/transport/checkpoints.hpp>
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
    copy_tree(state, shared, checkpoint_folder({}, room));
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
  Migration(etcd::Settings settings, const std::string& database)
      : cluster_{std::make_shared<etcd::ClusterView>(loop_, std::move(settings))} {
    if (!database.empty())
      database_.emplace(database);
  }

  Result<void> from_node(const fs::path& state, const std::string& rooms_dir) {
    state_ = state;
    auto opened = open_sqlite_store(loop_, state_, std::numeric_limits<std::int32_t>::max());
    if (!opened)
      return opened.error();
    store_ = std::move(*opened);
    const auto rooms = rooms_in(*store_);
    if (!rooms)
      return rooms.error();
    const auto known = database_ ? from_etcd() : wait<void>([&](auto done) {
      etcd::check_format(client_, etcd::plain_format, done);
    });
    const auto shared = known ? open_rooms_folder(rooms_dir) : known.error();
    if (!shared)
      return shared.error();
    shared_ = *shared;
    if (auto copied = copy_node_sums(); !copied)
      return copied;
    if (auto copied = copy_deliveries_of_deleted_rooms(); !copied)
      return copied;
    std::vector<std::string> taken;
    for (const auto& room : *rooms) {
      const auto fate = migrate(room);
      if (!fate)
        return about(room.id, fate.error());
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

  /// Nodes take the database only once the format says so, which is the last step.
  Result<void> from_etcd() {
    const auto database = transact<postgres::Identity>(postgres::identify);
    const auto cluster = database
                             ? wait<etcd::Survey>([&](auto done) { etcd::survey(client_, done); })
                             : database.error();
    const auto used = cluster ? postgres::is_used_by(*database, *cluster) : cluster.error();
    if (!used)
      return used.error();
    if (!*used && cluster->has_nodes)
      return Error{Errc::unavailable, "stop every node of the cluster first; one that was killed "
                                      "counts until its lease has run out"};
    auto copied = copy_etcd_turns(*used);
    if (copied && !*used)
      copied = copy_sums(*etcd_store_, "");
    if (copied && !*used)
      copied = wait<void>(
          [&](auto done) { etcd::change_format(client_, *cluster, database->format, done); });
    return !copied ? copied : transact<void>([&](sql::Connection& db) {
      postgres::bind(db, *database, *cluster);
      return Result<void>{};
    });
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

  template <class T, class Work>
  Result<T> transact(Work work) {
    try {
      database_->begin();
      auto result = work(*database_);
      const auto committed = database_->commit();
      return committed ? result : committed.error();
    } catch (const sql::Failure& failure) {
      database_->roll_back();
      return database_->error(failure.what());
    }
  }

  static Error about(const RoomId& room, const Error& error) {
    return {error.code, fmt::format("room {}: {}", room.value, error.detail)};
  }

  Result<std::vector<StoredRoom>> rooms_in(Store& store) {
    return wait<std::vector<StoredRoom>>([&](auto done) { store.load_rooms(done); });
  }

  Result<TurnPage> turns_in(Store& store, const RoomId& room) {
    return wait<TurnPage>([&](auto done) {
      store.read_turns(room, {}, PageLimit{PageLimit::unlimited, PageLimit::unlimited}, done);
    });
  }

  Result<void> put_usage(const usage_rows::Rows& rows) {
    if (!database_)
      return wait<void>([&](auto done) { etcd::import_usage(client_, rows, done); });
    return transact<void>([&](sql::Connection& db) {
      sql::put_usage_rows(db, rows);
      return Result<void>{};
    });
  }

  Result<void> copy_total(Store& from, const RoomId& room) {
    const auto total = wait<Usage>([&](auto done) { from.usage()->read_usage(room, done); });
    if (!total)
      return total.error();
    JsonObject row;
    return put_usage({{usage_rows::total_key(room), Tally{*total}.add_to(row).take()}});
  }

  /// Those of deleted rooms too.
  Result<void> copy_sums(Store& from, const std::string& after_key) {
    for (auto range = usage_rows::all_sums;;) {
      const auto page =
          wait<usage_rows::Rows>([&](auto done) { from.usage()->read_rows(range, done); });
      if (!page || page->empty())
        return page ? Result<void>{} : page.error();
      usage_rows::Rows rows;
      for (const auto& [key, value] : *page)
        rows.emplace(key + after_key, value);
      if (auto put = put_usage(rows); !put)
        return put;
      range.first = usage_rows::just_after(page->rbegin()->first);
    }
  }

  /// Under keys of their own, they add to the cluster's and to other nodes', and only once.
  Result<void> copy_node_sums() {
    const auto origin = wait<usage_rows::Rows>([&](auto done) {
      const auto& key = sqlite::origin_key;
      store_->usage()->read_rows({key, usage_rows::just_after(key)}, done);
    });
    return origin ? copy_sums(*store_, '/' + (origin->empty() ? "" : origin->begin()->second))
                  : origin.error();
  }

  /// Once the cluster uses the database, what that has of a room is newer than etcd's. It lacks a
  /// room only if one of the two was restored from a backup.
  Result<void> copy_etcd_turns(bool only_missing) {
    const auto rooms = rooms_in(*etcd_store_);
    if (!rooms)
      return rooms.error();
    for (const auto& room : *rooms) {
      const auto there = transact<bool>([&](sql::Connection& db) {
        return Result<bool>{only_missing && sql::History::find(db, room.id)};
      });
      if (there && *there)
        continue;
      const auto page = there ? turns_in(*etcd_store_, room.id) : there.error();
      const auto copied = !page ? page.error() : transact<void>([&](sql::Connection& db) {
        return postgres::import_turns(db, room.id, page->turns);
      });
      if (const auto counted = copied ? copy_total(*etcd_store_, room.id) : copied; !counted)
        return about(room.id, counted.error());
      fmt::print("copied the turns of {}\n", room.id.value);
    }
    return {};
  }

  Result<void> copy_deliveries_of_deleted_rooms() {
    return !database_ ? Result<void>{} : transact<void>([&](sql::Connection& db) {
      sqlite::Database node{state_ / "node.db"};
      postgres::import_deliveries_of_deleted_rooms(db, node);
      return Result<void>{};
    });
  }

  /// Yields the turns that are left for etcd.
  Result<TurnPage> copy_history(const RoomId& room) {
    if (!database_)
      return turns_in(*store_, room);
    const auto copied = transact<void>([&](sql::Connection& db) {
      sqlite::Database node{state_ / "node.db"};
      return postgres::import_history(db, room, node);
    });
    return copied ? Result<TurnPage>{TurnPage{}} : copied.error();
  }

  /// The conversation goes first, since the room may get work the moment that it is there.
  Result<Fate> migrate(const StoredRoom& room) {
    const auto there = wait<std::optional<StoredRoom>>(
        [&](auto done) { etcd::find_room(client_, room.id, done); });
    if (!there)
      return there.error();
    if (*there)
      return (*there)->token_hash == room.token_hash ? Fate::already_there : Fate::id_taken;
    const auto turns = copy_history(room.id);
    if (!turns)
      return turns.error();
    if (const auto counted = copy_total(*store_, room.id); !counted)
      return counted.error();
    if (std::error_code unknown; !fs::equivalent(state_, shared_, unknown))
      if (auto copied = copy_room_files(state_, shared_, room.id); !copied)
        return copied.error();
    const auto added =
        wait<void>([&](auto done) { etcd::import_room(client_, room, turns->turns, done); });
    return added ? Result<Fate>{Fate::copied} : added.error();
  }

  boost::asio::io_context loop_{1};
  std::shared_ptr<etcd::ClusterView> cluster_;
  etcd::Client& client_{cluster_->client()};
  /// It only reads, and so needs no lease.
  std::shared_ptr<Store> etcd_store_{etcd::make_store(cluster_, 0)};
  std::optional<postgres::Connection> database_;
  fs::path state_;
  fs::path shared_;
  std::shared_ptr<Store> store_;
};

Result<void> run_migration(const MigrateOptions& options) {
  if (options.rooms_dir.empty() && options.database.empty())
    return Error{Errc::invalid_request, "--rooms-dir is required (see `roomhost migrate --help`)"};
  const auto environment = current_environment();
  auto settings = read_etcd_settings(options.etcd, environment, options.allow_plaintext);
  if (!settings)
    return settings.error();
  if (!options.database.empty())
    if (auto usable = check_database_url(options.database, options.allow_plaintext); !usable)
      return usable;
  Migration migration{std::move(*settings), options.database};
  if (options.rooms_dir.empty())
    return migration.from_etcd();
  const auto state = state_folder(options.state, environment, "node");
  if (!state)
    return state.error();
  if (std::error_code unknown; !fs::exists(*state / "node.db", unknown))
    return Error{Errc::invalid_config,
                 fmt::format("{} is not a node's state folder: it has no node.db",
                             printable(state->native()))};
  if (auto opened = open_state_folder(*state); !opened)
    return opened;
  return migration.from_node(*state, options.rooms_dir);
}

} // namespace
} // namespace roomhost::cluster

namespace roomhost {

ExitStatus migrate_command(const MigrateOptions& options) {
  const auto migrated = cluster::run_migration(options);
  return migrated ? ExitStatus::done : fail_with(migrated.error());
}

} // namespace roomhost
