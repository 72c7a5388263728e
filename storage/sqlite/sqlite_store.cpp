#include <roomhost/storage/sqlite/sqlite_store.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/storage/sqlite/job_queue.hpp>
#include <roomhost/storage/sqlite/schema.hpp>
#include <roomhost/transport/descriptor.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>

namespace roomhost {
namespace {

using sqlite::Database;

Result<void> found_if(bool found, std::string_view what) {
  if (found)
    return {};
  return Error{Errc::not_found, fmt::format("there is no such {}", what)};
}

/// From a row of `id, spec, base, token_hash, generation, code, detail, retryable`.
StoredRoom room_in(const sqlite::Rows& row) {
  StoredRoom room{RoomId{row.text(0)}, StoredSpec{row.text(1), row.text(2)}, row.text(3),
                  Generation{row.number(4)}};
  if (const auto code = errc_named(row.text(5)))
    room.last_error = Error{*code, row.text(6), row.number(7) != 0};
  return room;
}

/// From a row of `turn, outcome, key_hash, request_hash`.
StoredTurn turn_in(const sqlite::Rows& row) {
  auto outcome = Json::parse(row.text(1));
  return {TurnId{row.number(0)}, outcome ? *outcome : Json{}, {row.text(2), row.text(3)}};
}

bool write_outcome(Database& db, const std::string& room, const TurnOutcome& outcome) {
  return db.change("UPDATE turns SET outcome = ? WHERE room = ? AND turn = ?",
                   to_json(outcome).take(), room, outcome.turn.value);
}

void fail_unfinished_turns(Database& db) {
  std::vector<std::pair<std::string, TurnId>> unfinished;
  for (auto rows = db.query("SELECT room, turn FROM turns WHERE outcome IS NULL"); rows.next();)
    unfinished.emplace_back(rows.text(0), TurnId{rows.number(1)});
  db.execute("BEGIN");
  for (const auto& [room, turn] : unfinished)
    write_outcome(db, room, interrupted_turn(turn));
  db.execute("COMMIT");
}

Result<NumberedTurn> turn_with_key(Database& db, const std::string& room,
                                   const Idempotency& idempotency) {
  auto same = db.query("SELECT turn, outcome, key_hash, request_hash FROM turns"
                       " WHERE room = ? AND key_hash = ?",
                       room, idempotency.key);
  if (!same.next())
    return found_if(false, "turn").error();
  if (same.text(3) != idempotency.request)
    return reused_idempotency_key();
  return NumberedTurn{turn_in(same), true};
}

Result<NumberedTurn> number_or_join(Database& db, const std::string& room,
                                    const Idempotency& idempotency) {
  if (auto same = turn_with_key(db, room, idempotency);
      same || same.error().code != Errc::not_found)
    return same;
  auto counted =
      db.query("UPDATE rooms SET last_turn = last_turn + 1 WHERE id = ? RETURNING last_turn", room);
  if (!counted.next())
    return found_if(false, "room").error();
  const TurnId turn{counted.number(0)};
  db.change(
      "INSERT INTO turns (room, turn, key_hash, request_hash) VALUES (?, ?, nullif(?, ''), ?)",
      room, turn.value, idempotency.key, idempotency.request);
  return NumberedTurn{{turn}};
}

class SqliteStore final : public Store {
public:
  SqliteStore(boost::asio::io_context& loop, Descriptor lock, std::unique_ptr<Database> database,
              const std::filesystem::path& file, std::size_t turns_kept)
      : lock_{std::move(lock)}, turns_kept_{turns_kept}, jobs_{loop, std::move(database),
                                                               sqlite::OpenFiles{
                                                                   {file, sqlite::log_of(file)}}} {}

  Result<void> health() const override { return jobs_.files().in_place(); }

  void load_rooms(Handler<std::vector<StoredRoom>> done) override {
    jobs_.submit(std::move(done), [](Database& db) {
      std::vector<StoredRoom> rooms;
      auto rows = db.query("SELECT id, spec, base, token_hash, generation, code, detail, retryable"
                           " FROM rooms LEFT JOIN last_errors ON room = id ORDER BY id");
      while (rows.next())
        rooms.push_back(room_in(rows));
      return rooms;
    });
  }

  void create_room(StoredRoom room, Handler<void> done) override {
    jobs_.submit(std::move(done), [room = std::move(room)](Database& db) {
      db.change("INSERT INTO rooms (id, spec, base, token_hash, generation) VALUES (?, ?, ?, ?, ?)",
                room.id.value, room.spec.body, room.spec.base, room.token_hash,
                room.generation.value);
      return Result<void>{};
    });
  }

  void replace_spec(RoomId room, StoredSpec spec, Handler<void> done) override {
    const auto replace = [room, spec = std::move(spec)](Database& db) {
      return found_if(db.change("UPDATE rooms SET spec = ?, base = ? WHERE id = ?", spec.body,
                                spec.base, room.value),
                      "room");
    };
    jobs_.submit(std::move(done), replace);
  }

  void replace_token(RoomId room, std::string token_hash, Handler<void> done) override {
    jobs_.submit(std::move(done), [room, token_hash](Database& db) {
      return found_if(
          db.change("UPDATE rooms SET token_hash = ? WHERE id = ?", token_hash, room.value),
          "room");
    });
  }

  void replace_last_error(RoomId room, std::optional<Error> error, Handler<void> done) override {
    jobs_.submit(std::move(done), [room, error = std::move(error)](Database& db) {
      if (!db.query("SELECT 1 FROM rooms WHERE id = ?", room.value).next())
        return found_if(false, "room");
      if (error)
        db.change("REPLACE INTO last_errors VALUES (?, ?, ?, ?)", room.value, name_of(error->code),
                  error->detail, std::uint64_t{error->retryable});
      else
        db.change("DELETE FROM last_errors WHERE room = ?", room.value);
      return Result<void>{};
    });
  }

  void delete_room(RoomId room, Handler<void> done) override {
    const auto erase = [room](Database& db) {
      return found_if(db.change("DELETE FROM rooms WHERE id = ?", room.value), "room");
    };
    jobs_.submit(std::move(done), erase, sqlite::Residue::scrubbed);
  }

  void next_generation(RoomId room, Generation last, Handler<Generation> done) override {
    jobs_.submit(std::move(done), [room, last](Database& db) -> Result<Generation> {
      auto rows = db.query(
          "UPDATE rooms SET generation = max(generation, ?) + 1 WHERE id = ? RETURNING generation",
          last.value, room.value);
      if (!rows.next())
        return found_if(false, "room").error();
      return Generation{rows.number(0)};
    });
  }

  void find_turn(RoomId room, Idempotency idempotency, Handler<NumberedTurn> done) override {
    jobs_.submit(std::move(done), [room, idempotency](Database& db) {
      return turn_with_key(db, room.value, idempotency);
    });
  }

  void number_turn(RoomId room, NewTurn turn, Handler<NumberedTurn> done) override {
    jobs_.submit(std::move(done), [room, idempotency = turn.idempotency](Database& db) {
      return number_or_join(db, room.value, idempotency);
    });
  }

  void save_turn(RoomId room, TurnOutcome outcome, Handler<void> done) override {
    jobs_.submit(std::move(done),
                 [room, outcome = std::move(outcome), kept = turns_kept_](Database& db) {
                   if (!write_outcome(db, room.value, outcome))
                     return found_if(false, "turn");
                   db.change("DELETE FROM turns WHERE room = ?1 AND turn IN (SELECT turn FROM turns"
                             " WHERE room = ?1 AND outcome IS NOT NULL"
                             " ORDER BY turn DESC LIMIT -1 OFFSET ?2)",
                             room.value, kept);
                   return Result<void>{};
                 });
  }

  void read_turns(RoomId room, TurnId newest, PageLimit limit, Handler<TurnPage> done) override {
    constexpr std::uint64_t highest = std::numeric_limits<std::int64_t>::max();
    const auto from = newest ? std::min(newest.value, highest) : highest;
    jobs_.submit(std::move(done), [room, from, limit](Database& db) {
      TurnPage page;
      auto left = limit;
      auto rows = db.query("SELECT turn, outcome, key_hash, request_hash FROM turns"
                           " WHERE room = ? AND turn <= ? ORDER BY turn DESC",
                           room.value, from);
      while (rows.next() && page.add(turn_in(rows), left)) {
      }
      return page;
    });
  }

private:
  Descriptor lock_;
  std::size_t turns_kept_;
  sqlite::JobQueue jobs_;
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
  const auto file = folder / "node.db";
  auto database = sqlite::open_node_database(file);
  if (!database)
    return database.error();
  try {
    fail_unfinished_turns(**database);
  } catch (const sqlite::Failure& failure) {
    return Error{Errc::storage_failed,
                 fmt::format("cannot update {}: {}", file.string(), failure.what())};
  }
  return std::shared_ptr<Store>{std::make_shared<SqliteStore>(
      loop, std::move(*lock), std::move(*database), file, turns_kept)};
}

} // namespace roomhost
