#include <roomhost/storage/sqlite/schema.hpp>

#include <roomhost/messages/to_json.hpp>
#include <roomhost/storage/sql/usage_table.hpp>

#include <fmt/core.h>
#include <sqlite3.h>

#include <fcntl.h>
#include <unistd.h>

namespace roomhost::sqlite {
namespace {

/// "room" in ASCII.
constexpr std::uint64_t application_id = 0x726F6F6D;
constexpr std::uint64_t schema_version = 4;

/// A new database begins as format 1 too, so there is one way to the present format.
constexpr std::string_view format_1 = R"(
  CREATE TABLE rooms (
    id TEXT PRIMARY KEY,
    spec TEXT NOT NULL,
    base TEXT NOT NULL,
    token_hash TEXT NOT NULL,
    generation INTEGER NOT NULL,
    last_turn INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE TABLE turns (
    room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    key_hash TEXT,
    request_hash TEXT NOT NULL,
    outcome TEXT,
    PRIMARY KEY (room, turn)
  ) STRICT;
  CREATE UNIQUE INDEX turns_by_key ON turns (room, key_hash) WHERE key_hash IS NOT NULL;
  CREATE INDEX unfinished_turns ON turns (room, turn) WHERE outcome IS NULL;
)";

/// Some databases of format 1 have `last_errors`. `sql::History` tells what the others are for.
constexpr const char* to_format_2 = R"(
  CREATE TABLE IF NOT EXISTS last_errors (
    room TEXT PRIMARY KEY REFERENCES rooms ON DELETE CASCADE,
    code TEXT NOT NULL,
    detail TEXT NOT NULL,
    retryable INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE histories (
    room TEXT PRIMARY KEY REFERENCES rooms ON DELETE CASCADE,
    last_turn INTEGER NOT NULL DEFAULT 0,
    last_seq INTEGER NOT NULL DEFAULT 0
  ) STRICT, WITHOUT ROWID;
  INSERT INTO histories (room, last_turn) SELECT id, last_turn FROM rooms;
  ALTER TABLE rooms DROP COLUMN last_turn;
  DROP INDEX unfinished_turns;
  ALTER TABLE turns ADD COLUMN started_at TEXT;
  ALTER TABLE turns ADD COLUMN ended_at TEXT;
  CREATE TABLE requests (
    room TEXT NOT NULL,
    turn INTEGER NOT NULL,
    queued_at INTEGER NOT NULL,
    resumes INTEGER NOT NULL,
    metadata TEXT,
    prompt TEXT,
    images TEXT,
    PRIMARY KEY (room, turn),
    FOREIGN KEY (room, turn) REFERENCES turns ON DELETE CASCADE
  ) STRICT;
  CREATE TABLE open_turns (
    room TEXT NOT NULL,
    turn INTEGER NOT NULL,
    state TEXT,
    PRIMARY KEY (room, turn),
    FOREIGN KEY (room, turn) REFERENCES turns ON DELETE CASCADE
  ) STRICT;
  CREATE TABLE entries (
    room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    size INTEGER NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (room, seq)
  ) STRICT;
  CREATE INDEX entries_by_turn ON entries (room, turn, seq);
  PRAGMA user_version = 2;
)";

/// `sql/deliveries.hpp` tells what the columns are for.
constexpr const char* upgrade_format_3 = R"(
  BEGIN;
  ALTER TABLE histories ADD COLUMN written INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    room TEXT NOT NULL,
    receiver TEXT NOT NULL,
    seq INTEGER,
    written INTEGER NOT NULL,
    webhook_id TEXT NOT NULL,
    queued_at INTEGER NOT NULL,
    labels TEXT NOT NULL,
    outline TEXT NOT NULL,
    due_at INTEGER DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX deliveries_by_room ON deliveries (room, receiver, id);
  CREATE INDEX deliveries_by_time ON deliveries (receiver, due_at, id);
  CREATE INDEX deliveries_with_entries ON deliveries (room, written) WHERE seq IS NOT NULL;
  PRAGMA user_version = 4;
  COMMIT;
)";

std::filesystem::path log_of(const std::filesystem::path& file) {
  return file.string() + "-wal";
}

/// Builds it under another name, so that a crash leaves either no database or a whole one.
void create_database(const std::filesystem::path& file) {
  const auto draft = file.string() + ".new";
  std::filesystem::remove(draft);
  const int descriptor = ::open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  if (descriptor < 0)
    throw std::system_error{errno, std::generic_category()};
  ::close(descriptor);
  const auto script = fmt::format("PRAGMA journal_mode = MEMORY; BEGIN; {} PRAGMA application_id = "
                                  "{}; PRAGMA user_version = 1; COMMIT",
                                  format_1, application_id);
  Database{draft}.execute(script.c_str());
  std::filesystem::rename(draft, file);
}

std::uint64_t pragma_number(Database& database, const char* sql) {
  auto rows = database.query(sql);
  rows->next();
  return rows->number(0);
}

/// Each upgrade is one transaction, so a kill leaves either format whole.
void upgrade_format_1(Database& database) {
  database.begin();
  // Nothing was kept from which these could go on.
  std::vector<std::pair<std::string, TurnId>> unfinished;
  for (auto rows = database.query("SELECT room, turn FROM turns WHERE outcome IS NULL");
       rows->next();)
    unfinished.emplace_back(rows->text(0), TurnId{rows->number(1)});
  for (const auto& [room, turn] : unfinished)
    database.change("UPDATE turns SET outcome = $3 WHERE room = $1 AND turn = $2", room, turn.value,
                    to_json(interrupted_turn(turn)).take());
  database.execute(to_format_2);
  database.execute("COMMIT");
}

void upgrade_format_2(Database& database) {
  database.begin();
  database.execute("CREATE TABLE usage_rows (key TEXT PRIMARY KEY, value TEXT NOT NULL)"
                   " STRICT, WITHOUT ROWID");
  database.change("INSERT INTO usage_rows VALUES ($1, hex(randomblob(8)))", origin_key);
  sql::count_kept_turns(database);
  database.execute("PRAGMA user_version = 3; COMMIT");
}

/// Why the database cannot be used, if it cannot.
std::optional<std::string> objection_to(const std::filesystem::path& file) {
  // SQLite would take an empty file for a new database, and delete its log.
  if (std::filesystem::file_size(file) == 0)
    return "is damaged (it is empty)";
  Database database{file};
  if (std::filesystem::exists(log_of(file)))
    database.leave_log_alone();
  // This keeps the log's index in memory, and not in a file beside it.
  database.execute("PRAGMA locking_mode = EXCLUSIVE");
  if (pragma_number(database, "PRAGMA application_id") != application_id)
    return "is not a roomhost database";
  if (const auto found = pragma_number(database, "PRAGMA user_version");
      found == 0 || found > schema_version)
    return fmt::format("has schema version {}, and this roomhost reads {}: it needs a newer one",
                       found, schema_version);
  auto check = database.query("PRAGMA quick_check(1)");
  if (!check->next() || check->text(0) != "ok")
    return "is damaged (it fails SQLite's integrity check)";
  return std::nullopt;
}

Error refusal_of(const std::filesystem::path& file, std::string_view why) {
  return {Errc::storage_failed, fmt::format("{} {}; it was left untouched", file.string(), why)};
}

} // namespace

Result<std::unique_ptr<Database>> open_node_database(const std::filesystem::path& file) {
  try {
    if (!std::filesystem::exists(file)) {
      if (std::filesystem::exists(log_of(file)))
        return refusal_of(log_of(file), "is the log of a database that is missing");
      create_database(file);
    }
    if (const auto objection = objection_to(file))
      return refusal_of(file, *objection);
    auto database = std::make_unique<Database>(file);
    // A commit writes two pages for each room in it, so the usual log would be folded too often.
    database->execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                      "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
                      "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 25165824");
    if (pragma_number(*database, "PRAGMA user_version") == 1)
      upgrade_format_1(*database);
    if (pragma_number(*database, "PRAGMA user_version") == 2)
      upgrade_format_2(*database);
    if (pragma_number(*database, "PRAGMA user_version") == 3)
      database->execute(upgrade_format_3);
    database->commit_only_to(OpenFiles{{file, log_of(file)}});
    return database;
  } catch (const std::runtime_error& cause) {
    const auto* failure = dynamic_cast<const Failure*>(&cause);
    if (failure && (failure->code == SQLITE_CORRUPT || failure->code == SQLITE_NOTADB))
      return refusal_of(file, fmt::format("is damaged ({})", cause.what()));
    return Error{Errc::storage_failed,
                 fmt::format("cannot open {}: {}", file.string(), cause.what())};
  }
}

} // namespace roomhost::sqlite
