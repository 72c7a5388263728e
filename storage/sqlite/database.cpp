#include <roomhost/storage/sqlite/database.hpp>

#include <sqlite3.h>

#include <algorithm>

namespace roomhost::sqlite {
namespace {

void require_ok(sqlite3* connection, int result) {
  if (result != SQLITE_OK)
    throw Failure{result, sqlite3_errmsg(connection)};
}

/// One run of a prepared statement.
class Steps final : public sql::Rows {
public:
  Steps(sqlite3_stmt* statement, std::span<const sql::Value> values)
      : statement_{statement, release} {
    int place = 0;
    for (const auto& value : values)
      require_ok(sqlite3_db_handle(statement), bind(++place, value));
  }

  bool next() override {
    const int result = sqlite3_step(statement_.get());
    if (result != SQLITE_ROW && result != SQLITE_DONE)
      require_ok(sqlite3_db_handle(statement_.get()), result);
    return result == SQLITE_ROW;
  }

  std::uint64_t number(int column) const override {
    return sqlite3_column_int64(statement_.get(), column);
  }

  std::string text(int column) const override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    if (bytes == nullptr && sqlite3_errcode(sqlite3_db_handle(statement_.get())) == SQLITE_NOMEM)
      throw std::bad_alloc{};
    return {bytes, bytes + sqlite3_column_bytes(statement_.get(), column)};
  }

private:
  /// A statement would keep its copy of a large value until its next run.
  static void release(sqlite3_stmt* statement) {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  }

  int bind(int place, const sql::Value& value) {
    if (const auto* number = std::get_if<std::uint64_t>(&value))
      return sqlite3_bind_int64(statement_.get(), place, static_cast<sqlite3_int64>(*number));
    if (const auto* text = std::get_if<std::string_view>(&value))
      return sqlite3_bind_text64(statement_.get(), place, text->empty() ? "" : text->data(),
                                 text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    return sqlite3_bind_null(statement_.get(), place);
  }

  std::unique_ptr<sqlite3_stmt, void (*)(sqlite3_stmt*)> statement_;
};

} // namespace

Database::Database(const std::filesystem::path& file) : connection_{nullptr, sqlite3_close} {
  sqlite3* connection = nullptr;
  const int result = sqlite3_open_v2(file.c_str(), &connection,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  require_ok(connection, result);
  // An operator's backup may hold a lock for a moment.
  sqlite3_busy_timeout(connection, 2000);
}

void Database::execute(const char* script) {
  require_ok(connection_.get(), sqlite3_exec(connection_.get(), script, nullptr, nullptr, nullptr));
}

void Database::leave_log_alone() {
  require_ok(connection_.get(),
             sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr));
}

std::unique_ptr<sql::Rows> Database::select(const char* sql, std::span<const sql::Value> values) {
  return std::make_unique<Steps>(prepared(sql), values);
}

void Database::send(const char* sql, std::span<const sql::Value> values) {
  Steps{prepared(sql), values}.next();
}

void Database::begin() {
  change("BEGIN");
}

Result<void> Database::commit() {
  const bool writing = sqlite3_txn_state(connection_.get(), nullptr) == SQLITE_TXN_WRITE;
  auto lasting = writing ? files_.in_place() : Result<void>{};
  change(lasting ? "COMMIT" : "ROLLBACK");
  return lasting;
}

void Database::roll_back() {
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::scrub() {
  sqlite3_exec(connection_.get(), "PRAGMA wal_checkpoint(TRUNCATE)", nullptr, nullptr, nullptr);
}

Error Database::error(std::string_view cause) const {
  return {Errc::storage_failed, "the node's database: " + std::string{cause}, true};
}

sqlite3_stmt* Database::prepared(const char* sql) {
  if (const auto found = prepared_.find(sql); found != prepared_.end())
    return found->second.get();
  // SQLite would take `$2` for a name, and number it by where it first stands.
  std::string numbered{sql};
  std::replace(numbered.begin(), numbered.end(), '$', '?');
  sqlite3_stmt* statement = nullptr;
  require_ok(connection_.get(), sqlite3_prepare_v3(connection_.get(), numbered.c_str(), -1,
                                                   SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  prepared_.try_emplace(sql, statement, sqlite3_finalize);
  return statement;
}

} // namespace roomhost::sqlite
