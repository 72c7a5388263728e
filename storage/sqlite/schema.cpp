#include <roomhost/storage/sqlite/schema.hpp>

#include <fmt/core.h>
#include <sqlite3.h>

#include <fcntl.h>
#include <unistd.h>

namespace roomhost::sqlite {
namespace {

/// "room" in ASCII.
constexpr std::uint64_t application_id = 0x726F6F6D;
constexpr std::uint64_t schema_version = 1;

constexpr std::string_view tables = R"(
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

/// A release that does not know these leaves them alone, so they need no new version.
constexpr const char* added_tables = R"(
  CREATE TABLE IF NOT EXISTS last_errors (
    room TEXT PRIMARY KEY REFERENCES rooms ON DELETE CASCADE,
    code TEXT NOT NULL,
    detail TEXT NOT NULL,
    retryable INTEGER NOT NULL
  ) STRICT;
)";

/// Builds it under another name, so that a crash leaves either no database or a whole one.
void create_database(const std::filesystem::path& file) {
  const auto draft = file.string() + ".new";
  std::filesystem::remove(draft);
  const int descriptor = ::open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  if (descriptor < 0)
    throw std::system_error{errno, std::generic_category()};
  ::close(descriptor);
  const auto script = fmt::format("PRAGMA journal_mode = MEMORY; BEGIN; {} PRAGMA application_id = "
                                  "{}; PRAGMA user_version = {}; COMMIT",
                                  tables, application_id, schema_version);
  Database{draft}.execute(script.c_str());
  std::filesystem::rename(draft, file);
}

std::uint64_t pragma_number(Database& database, const char* sql) {
  auto rows = database.query(sql);
  rows.next();
  return rows.number(0);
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
  if (const auto found = pragma_number(database, "PRAGMA user_version"); found != schema_version)
    return fmt::format("has schema version {}, and this roomhost reads {}: it needs a newer one",
                       found, schema_version);
  auto check = database.query("PRAGMA quick_check(1)");
  if (!check.next() || check.text(0) != "ok")
    return "is damaged (it fails SQLite's integrity check)";
  return std::nullopt;
}

Error refusal_of(const std::filesystem::path& file, std::string_view why) {
  return {Errc::storage_failed, fmt::format("{} {}; it was left untouched", file.string(), why)};
}

} // namespace

std::filesystem::path log_of(const std::filesystem::path& file) {
  return file.string() + "-wal";
}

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
    database->execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                      "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
                      "PRAGMA journal_size_limit = 8388608");
    database->execute(added_tables);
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
