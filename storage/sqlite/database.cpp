#include <roomhost/storage/sqlite/database.hpp>

#include <sqlite3.h>

namespace roomhost::sqlite {
namespace {

void require_ok(sqlite3* connection, int result) {
  if (result != SQLITE_OK)
    throw Failure{result, sqlite3_errmsg(connection)};
}

} // namespace

Rows::Rows(sqlite3_stmt* statement) : statement_{statement, sqlite3_reset} {}

bool Rows::next() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE)
    require_ok(sqlite3_db_handle(statement_.get()), result);
  return result == SQLITE_ROW;
}

std::uint64_t Rows::number(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::string Rows::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  if (bytes == nullptr && sqlite3_errcode(sqlite3_db_handle(statement_.get())) == SQLITE_NOMEM)
    throw std::bad_alloc{};
  return {bytes, bytes + sqlite3_column_bytes(statement_.get(), column)};
}

void Rows::bind(int place, std::uint64_t number) {
  require_ok(sqlite3_db_handle(statement_.get()),
             sqlite3_bind_int64(statement_.get(), place, static_cast<sqlite3_int64>(number)));
}

void Rows::bind(int place, std::string_view text) {
  require_ok(sqlite3_db_handle(statement_.get()),
             sqlite3_bind_text64(statement_.get(), place, text.data(), text.size(),
                                 SQLITE_TRANSIENT, SQLITE_UTF8));
}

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

void Database::try_execute(const char* script) {
  sqlite3_exec(connection_.get(), script, nullptr, nullptr, nullptr);
}

bool Database::writing() const {
  return sqlite3_txn_state(connection_.get(), nullptr) == SQLITE_TXN_WRITE;
}

void Database::leave_log_alone() {
  require_ok(connection_.get(),
             sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr));
}

sqlite3_stmt* Database::prepared(const char* sql) {
  if (const auto found = prepared_.find(sql); found != prepared_.end())
    return found->second.get();
  sqlite3_stmt* statement = nullptr;
  require_ok(connection_.get(), sqlite3_prepare_v3(connection_.get(), sql, -1,
                                                   SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  prepared_.try_emplace(sql, statement, sqlite3_finalize);
  return statement;
}

bool Database::changed_rows() const {
  return sqlite3_changes(connection_.get()) > 0;
}

} // namespace roomhost::sqlite
