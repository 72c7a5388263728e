#pragma once

#include <roomhost/messages/error.hpp>
#include <roomhost/messages/ids.hpp>

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>

// What SQLite and PostgreSQL have in common, so that turns and journals are written once for both.

namespace roomhost::sql {

/// Neither database has unsigned numbers.
inline constexpr std::uint64_t highest_number = std::numeric_limits<std::int64_t>::max();

/// Thrown by all that is here, and caught where a transaction ends.
struct Failure : std::runtime_error {
  enum class Kind {
    /// Of one statement, so others may work.
    statement,
    /// A new connection may work. A commit that was under way may have happened.
    connection_lost,
    /// The same, but trying again now would only add to the wait.
    unreachable,
  };

  explicit Failure(const std::string& cause, Kind of = Kind::statement)
      : std::runtime_error{cause}, kind{of} {}

  Kind kind;
};

/// NULL, a number, or bytes.
using Value = std::variant<std::monostate, std::uint64_t, std::string_view>;

inline Value null_if_empty(std::string_view bytes) {
  return bytes.empty() ? Value{} : Value{bytes};
}

/// The result of a query, row by row.
class Rows {
public:
  virtual ~Rows() = default;

  virtual bool next() = 0;
  /// Zero for NULL.
  virtual std::uint64_t number(int column) const = 0;
  /// Empty for NULL.
  virtual std::string text(int column) const = 0;
};

/// Times are kept as milliseconds since 1970.
inline std::uint64_t millis_of(WallTime time) {
  return std::chrono::duration_cast<Millis>(time.time_since_epoch()).count();
}

inline WallTime time_in(const Rows& row, int column) {
  return WallTime{Millis{row.number(column)}};
}

/// For one thread at a time. A statement is a literal, with `$1` for its first value: it is
/// prepared once, and known by its address.
class Connection {
public:
  virtual ~Connection() = default;

  template <class... Values>
  std::unique_ptr<Rows> query(const char* sql, const Values&... values) {
    return select(sql, std::array<Value, sizeof...(Values)>{Value{values}...});
  }

  /// It need not wait for the database, so a later call may be the one that throws.
  template <class... Values>
  void change(const char* sql, const Values&... values) {
    send(sql, std::array<Value, sizeof...(Values)>{Value{values}...});
  }

  virtual std::unique_ptr<Rows> select(const char* sql, std::span<const Value> values) = 0;
  virtual void send(const char* sql, std::span<const Value> values) = 0;

  virtual void begin() = 0;
  /// After an error the transaction is over too.
  virtual Result<void> commit() = 0;
  /// Never throws.
  virtual void roll_back() = 0;

  /// Whoever changes rows of `deliveries` takes this lock, which lasts until the transaction ends.
  virtual void lock_deliveries() {}
  virtual bool try_lock_deliveries() { return true; }

  /// Removes what is left in a log of rows that were deleted, where that can be done. Never throws.
  virtual void scrub() {}

  /// What a failure reads as.
  virtual Error error(std::string_view cause) const = 0;
};

} // namespace roomhost::sql
