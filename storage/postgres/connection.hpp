#pragma once

#include <roomhost/storage/sql/connection.hpp>

#include <chrono>
#include <stop_token>
#include <unordered_map>

struct pg_conn;
struct pg_result;

namespace roomhost::postgres {

/// Connects when a transaction begins, and again after any failure. It waits only for a query or a
/// commit: the changes before it travel with it. No wait outlasts some seconds of silence.
class Connection final : public sql::Connection {
public:
  /// A stop ends every wait, now and later.
  explicit Connection(std::string url, std::stop_token stop = {});

  std::unique_ptr<sql::Rows> select(const char* sql, std::span<const sql::Value> values) override;
  void send(const char* sql, std::span<const sql::Value> values) override;
  void begin() override;
  Result<void> commit() override;
  void roll_back() override;
  void lock_deliveries() override;
  bool try_lock_deliveries() override;
  Error error(std::string_view cause) const override;

private:
  using Clock = std::chrono::steady_clock;
  using Answer = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  void connect();
  const std::string& prepared(const char* sql, std::span<const sql::Value> values);
  void enqueue(const char* sql, std::span<const sql::Value> values);
  /// Sends all that waits, and gives the last answer.
  Answer exchange();
  void await_answer();
  void require(bool succeeded) const;
  [[noreturn]] void rest(std::string cause);

  std::string url_;
  std::stop_token stop_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::unordered_map<const char*, std::string> names_;
  std::size_t unsent_bytes_ = 0;
  /// Until then it fails at once, so that what queued up behind one long wait has none of its own.
  Clock::time_point rests_until_;
  std::string cause_of_rest_;
};

} // namespace roomhost::postgres
