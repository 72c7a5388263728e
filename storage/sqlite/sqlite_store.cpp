#include <roomhost/storage/sqlite/sqlite_store.hpp>

#include <roomhost/storage/sql/deliveries.hpp>
#include <roomhost/storage/sql/history_store.hpp>
#include <roomhost/storage/sql/job_queue.hpp>
#include <roomhost/storage/sqlite/schema.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>

namespace roomhost {
namespace {

using sql::Connection;

/// From a row of `id, spec, base, token_hash, generation, code, detail, retryable`.
StoredRoom room_in(const sql::Rows& row) {
  StoredRoom room{RoomId{row.text(0)}, StoredSpec{row.text(1), row.text(2)}, row.text(3),
                  Generation{row.number(4)}};
  if (const auto code = errc_named(row.text(5)))
    room.last_error = Error{*code, row.text(6), row.number(7) != 0};
  return room;
}

/// Whether a statement gave a row.
Result<void> found_room(const std::unique_ptr<sql::Rows>& rows) {
  return rows->next() ? Result<void>{} : no_such("room");
}

class SqliteStore final : public sql::HistoryStore {
public:
  SqliteStore(boost::asio::io_context& loop, Descriptor lock,
              std::unique_ptr<sqlite::Database> database, std::size_t turns_kept)
      : HistoryStore{turns_kept}, lock_{std::move(lock)}, files_{database->files()},
        jobs_{loop, std::move(database)} {}

  Result<void> health() const override { return files_.in_place(); }

  void rooms_with_open_turns(Handler<std::vector<RoomId>> done) override {
    jobs_.submit(std::move(done), sql::rooms_with_open_turns);
  }

  void load_rooms(Handler<std::vector<StoredRoom>> done) override {
    jobs_.submit(std::move(done), [](Connection& db) {
      std::vector<StoredRoom> rooms;
      auto rows = db.query("SELECT id, spec, base, token_hash, generation, code, detail, retryable"
                           " FROM rooms LEFT JOIN last_errors ON room = id ORDER BY id");
      while (rows->next())
        rooms.push_back(room_in(*rows));
      return rooms;
    });
  }

  void create_room(StoredRoom room, Handler<void> done) override {
    jobs_.submit(std::move(done), [room = std::move(room)](Connection& db) {
      db.change(
          "INSERT INTO rooms (id, spec, base, token_hash, generation) VALUES ($1, $2, $3, $4, $5)",
          room.id.value, room.spec.body, room.spec.base, room.token_hash, room.generation.value);
      db.change("INSERT INTO histories (room) VALUES ($1)", room.id.value);
      return Result<void>{};
    });
  }

  void replace_spec(RoomId room, StoredSpec spec, Handler<void> done) override {
    const auto replace = [room, spec = std::move(spec)](Connection& db) {
      return found_room(db.query("UPDATE rooms SET spec = $1, base = $2 WHERE id = $3 RETURNING 1",
                                 spec.body, spec.base, room.value));
    };
    jobs_.submit(std::move(done), replace);
  }

  void replace_token(RoomId room, std::string token_hash, Handler<void> done) override {
    jobs_.submit(std::move(done), [room, token_hash](Connection& db) {
      return found_room(db.query("UPDATE rooms SET token_hash = $1 WHERE id = $2 RETURNING 1",
                                 token_hash, room.value));
    });
  }

  void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) override {
    jobs_.submit(std::move(done), [room, error = std::move(error)](Connection& db) {
      if (auto found = found_room(db.query("SELECT 1 FROM rooms WHERE id = $1", room.value));
          !found)
        return found;
      if (error)
        db.change("REPLACE INTO last_errors VALUES ($1, $2, $3, $4)", room.value,
                  name_of(error->code), error->detail, std::uint64_t{error->retryable});
      else
        db.change("DELETE FROM last_errors WHERE room = $1", room.value);
      return Result<void>{};
    });
  }

  void delete_room(RoomId room, Handler<void> done) override {
    const auto erase = [room](Connection& db) {
      sql::erase_usage_total(db, room);
      sql::detach_deliveries(db, room);
      return found_room(db.query("DELETE FROM rooms WHERE id = $1 RETURNING 1", room.value));
    };
    jobs_.submit(std::move(done), erase, sql::Residue::scrubbed);
  }

  void next_generation(RoomId room, Generation last, Handler<Generation> done) override {
    jobs_.submit(std::move(done), [room, last](Connection& db) -> Result<Generation> {
      auto rows = db.query("UPDATE rooms SET generation = max(generation, $1) + 1 WHERE id = $2 "
                           "RETURNING generation",
                           last.value, room.value);
      if (!rows->next())
        return no_such("room");
      return Generation{rows->number(0)};
    });
  }

private:
  sql::JobQueue& common_jobs() override { return jobs_; }

  void with_history(RoomId room, Access access, Work work, Handler<void> done) override {
    const auto run = [room, work = std::move(work)](Connection& db) -> Result<void> {
      auto history = sql::History::find(db, room);
      return history ? work(*history) : no_such("room");
    };
    jobs_.submit(std::move(done), run,
                 access == Access::erase ? sql::Residue::scrubbed : sql::Residue::allowed);
  }

  Descriptor lock_;
  const sqlite::OpenFiles files_;
  sql::JobQueue jobs_;
};

Result<Descriptor> lock_state_folder(const std::filesystem::path& folder) {
  const auto file = folder / "node.lock";
  Descriptor lock{::open(file.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600)};
  if (!lock)
    return Error{Errc::storage_failed,
                 fmt::format("cannot open {}: {}", file.string(), system_message(errno))};
  // A node that was killed a moment ago holds the lock until the kernel has taken it down.
  for (int tries = 0; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (tries == 50)
      return Error{Errc::unavailable,
                   fmt::format("another node is using the state folder {}", folder.string())};
    std::this_thread::sleep_for(Millis{10});
  }
  return lock;
}

} // namespace

Result<std::shared_ptr<Store>> open_sqlite_store(boost::asio::io_context& loop,
                                                 const std::filesystem::path& folder,
                                                 std::size_t turns_kept) {
  auto lock = lock_state_folder(folder);
  if (!lock)
    return lock.error();
  auto database = sqlite::open_node_database(folder / "node.db");
  if (!database)
    return database.error();
  return std::shared_ptr<Store>{
      std::make_shared<SqliteStore>(loop, std::move(*lock), std::move(*database), turns_kept)};
}

} // namespace roomhost
