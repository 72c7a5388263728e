#pragma once

#include <roomhost/storage/sql/connection.hpp>
#include <roomhost/storage/sqlite/open_files.hpp>

#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace roomhost::sqlite {

struct Failure : sql::Failure {
  Failure(int result, const std::string& cause) : sql::Failure{cause}, code{result} {}
  /// SQLite's primary result code.
  int code;
};

class Database final : public sql::Connection {
public:
  /// The file must exist.
  explicit Database(const std::filesystem::path& file);

  /// Runs any number of statements.
  void execute(const char* script);

  /// Closing will not fold the write-ahead log into the file.
  void leave_log_alone();

  /// From now on a commit that writes fails unless those are in place.
  void commit_only_to(OpenFiles files) { files_ = std::move(files); }
  const OpenFiles& files() const { return files_; }

  std::unique_ptr<sql::Rows> select(const char* sql, std::span<const sql::Value> values) override;
  void send(const char* sql, std::span<const sql::Value> values) override;
  void begin() override;
  Result<void> commit() override;
  void roll_back() override;
  void scrub() override;
  Error error(std::string_view cause) const override;

private:
  sqlite3_stmt* prepared(const char* sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> prepared_;
  OpenFiles files_;
};

} // namespace roomhost::sqlite
