#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace roomhost::sqlite {

/// Thrown by all that is here, and caught where a transaction ends.
struct Failure : std::runtime_error {
  Failure(int result, const std::string& cause) : std::runtime_error{cause}, code{result} {}
  /// SQLite's primary result code.
  int code;
};

/// The result of a query, row by row.
class Rows {
public:
  explicit Rows(sqlite3_stmt* statement);

  bool next();
  std::uint64_t number(int column) const;
  /// Empty for NULL.
  std::string text(int column) const;

private:
  friend class Database;
  void bind(int place, std::uint64_t number);
  void bind(int place, std::string_view text);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// One connection, for one thread at a time.
class Database {
public:
  /// The file must exist.
  explicit Database(const std::filesystem::path& file);

  /// Runs any number of statements.
  void execute(const char* script);
  /// The same, where a failure does no harm.
  void try_execute(const char* script);

  /// `sql` is a literal: it is prepared once, and known by its address.
  template <class... Values>
  Rows query(const char* sql, const Values&... values) {
    Rows rows{prepared(sql)};
    [[maybe_unused]] int place = 0;
    (rows.bind(++place, values), ...);
    return rows;
  }

  /// Runs a statement, and tells whether it changed any row.
  template <class... Values>
  bool change(const char* sql, const Values&... values) {
    query(sql, values...).next();
    return changed_rows();
  }

  /// Whether the open transaction has begun to write.
  bool writing() const;

  /// Closing will not fold the write-ahead log into the file.
  void leave_log_alone();

private:
  sqlite3_stmt* prepared(const char* sql);
  bool changed_rows() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> prepared_;
};

} // namespace roomhost::sqlite
