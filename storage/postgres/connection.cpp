#include <roomhost/storage/postgres/connection.hpp>

#include <roomhost/messages/ids.hpp>
#include <roomhost/messages/text.hpp>

#include <libpq-fe.h>

#include <vector>

#include <endian.h>
#include <poll.h>

namespace roomhost::postgres {
namespace {

using Kind = sql::Failure::Kind;

constexpr Millis longest_silence{5000};
constexpr Millis rest_after_failure{500};
constexpr int millis_between_stop_checks = 100;
constexpr std::size_t bytes_sent_at_once = 1 << 20;
/// So that many small statements count too.
constexpr std::size_t bytes_per_statement = 1000;
/// "hook" in ASCII.
constexpr std::uint64_t deliveries_lock = 0x686F6F6B;
constexpr Oid bigint = 20;
constexpr int binary = 1;

/// A node that freezes in a transaction must not keep its rooms' next owners waiting. Every
/// statement has an index that is made for it, and must use it even while its table is small.
constexpr const char* session_settings = R"(
  SELECT set_config(name, value, false) FROM (VALUES
    ('search_path', 'roomhost'),
    ('idle_in_transaction_session_timeout', '3s'), ('lock_timeout', '4s'),
    ('statement_timeout', '10s'),
    ('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
    ('plan_cache_mode', 'force_generic_plan'), ('enable_seqscan', 'off'),
    ('enable_bitmapscan', 'off'), ('enable_sort', 'off'), ('jit', 'off')) AS wanted (name, value))";

std::string first_line(std::string_view message) {
  return printable(message.substr(0, message.find('\n')));
}

/// Only the primary message is taken, since its details may quote a row.
sql::Failure failure_in(const PGresult* answer) {
  const auto* message = PQresultErrorField(answer, PG_DIAG_MESSAGE_PRIMARY);
  const auto* severity = PQresultErrorField(answer, PG_DIAG_SEVERITY_NONLOCALIZED);
  const bool of_statement = severity != nullptr && std::string_view{severity} == "ERROR";
  return sql::Failure{first_line(message != nullptr ? message : PQresultErrorMessage(answer)),
                      of_statement ? Kind::statement : Kind::connection_lost};
}

class Table final : public sql::Rows {
public:
  explicit Table(std::shared_ptr<PGresult> answer) : answer_{std::move(answer)} {}

  bool next() override { return ++row_ < PQntuples(answer_.get()); }

  std::uint64_t number(int column) const override {
    std::uint64_t number = 0;
    for (const char byte : bytes(column))
      number = number << 8 | static_cast<unsigned char>(byte);
    return number;
  }

  std::string text(int column) const override { return std::string{bytes(column)}; }

private:
  std::string_view bytes(int column) const {
    return {PQgetvalue(answer_.get(), row_, column),
            static_cast<std::size_t>(PQgetlength(answer_.get(), row_, column))};
  }

  std::shared_ptr<PGresult> answer_;
  int row_ = -1;
};

} // namespace

Connection::Connection(std::string url, std::stop_token stop)
    : url_{std::move(url)}, stop_{std::move(stop)}, connection_{nullptr, PQfinish} {}

std::unique_ptr<sql::Rows> Connection::select(const char* sql, std::span<const sql::Value> values) {
  enqueue(sql, values);
  return std::make_unique<Table>(exchange());
}

void Connection::send(const char* sql, std::span<const sql::Value> values) {
  enqueue(sql, values);
  if (unsent_bytes_ > bytes_sent_at_once)
    exchange();
}

void Connection::begin() {
  if (!connection_)
    connect();
  change("BEGIN ISOLATION LEVEL READ COMMITTED");
}

Result<void> Connection::commit() {
  query("COMMIT");
  return {};
}

/// Failures are rare, and this is right whatever state the pipeline is in.
void Connection::roll_back() {
  connection_.reset();
  names_.clear();
  unsent_bytes_ = 0;
}

void Connection::lock_deliveries() {
  query("SELECT pg_advisory_xact_lock($1)", deliveries_lock);
}

bool Connection::try_lock_deliveries() {
  const auto row = query("SELECT pg_try_advisory_xact_lock($1)", deliveries_lock);
  return row->next() && row->number(0) != 0;
}

Error Connection::error(std::string_view cause) const {
  return {Errc::storage_failed, "the cluster's database: " + std::string{cause}, true};
}

void Connection::connect() {
  if (stop_.stop_requested() || Clock::now() < rests_until_)
    throw sql::Failure{cause_of_rest_, Kind::unreachable};
  // What the URL says replaces what comes before it.
  const std::array<const char*, 5> keywords{"fallback_application_name", "connect_timeout",
                                            "target_session_attrs", "dbname", nullptr};
  const std::array<const char*, 5> values{"roomhost", "3", "read-write", url_.c_str(), nullptr};
  connection_.reset(PQconnectdbParams(keywords.data(), values.data(), 1));
  if (PQstatus(connection_.get()) != CONNECTION_OK)
    rest(first_line(PQerrorMessage(connection_.get())));
  // libpq would print notices to stderr.
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char*) {}, nullptr);
  require(PQsetnonblocking(connection_.get(), 1) == 0 &&
          PQenterPipelineMode(connection_.get()) == 1);
  query(session_settings);
}

const std::string& Connection::prepared(const char* sql, std::span<const sql::Value> values) {
  const auto [known, is_new] = names_.try_emplace(sql, std::to_string(names_.size()));
  if (is_new) {
    // The server tells text from bytes by where they stand.
    std::vector<Oid> types;
    types.reserve(values.size());
    for (const auto& value : values)
      types.push_back(std::holds_alternative<std::uint64_t>(value) ? bigint : 0);
    require(PQsendPrepare(connection_.get(), known->second.c_str(), sql,
                          static_cast<int>(types.size()), types.data()) == 1);
  }
  return known->second;
}

void Connection::enqueue(const char* sql, std::span<const sql::Value> values) {
  std::vector<std::uint64_t> numbers(values.size());
  std::vector<const char*> starts(values.size());
  std::vector<int> sizes(values.size());
  const std::vector<int> formats(values.size(), binary);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (const auto* number = std::get_if<std::uint64_t>(&values[i])) {
      numbers[i] = htobe64(*number);
      starts[i] = reinterpret_cast<const char*>(&numbers[i]);
      sizes[i] = sizeof(std::uint64_t);
    } else if (const auto* bytes = std::get_if<std::string_view>(&values[i])) {
      starts[i] = bytes->empty() ? "" : bytes->data();
      sizes[i] = static_cast<int>(bytes->size());
    }
    unsent_bytes_ += sizes[i];
  }
  unsent_bytes_ += bytes_per_statement;
  require(PQsendQueryPrepared(connection_.get(), prepared(sql, values).c_str(),
                              static_cast<int>(values.size()), starts.data(), sizes.data(),
                              formats.data(), binary) == 1);
}

Connection::Answer Connection::exchange() {
  unsent_bytes_ = 0;
  require(PQpipelineSync(connection_.get()) == 1);
  for (Answer last{nullptr, PQclear};;) {
    await_answer();
    Answer answer{PQgetResult(connection_.get()), PQclear};
    // A null stands between the answers of two statements.
    if (!answer)
      continue;
    const auto status = PQresultStatus(answer.get());
    if (status == PGRES_PIPELINE_SYNC)
      return last;
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
      throw failure_in(answer.get());
    last = std::move(answer);
  }
}

void Connection::await_answer() {
  for (auto heard = Clock::now();;) {
    const int unsent = PQflush(connection_.get());
    require(unsent >= 0 && PQstatus(connection_.get()) == CONNECTION_OK);
    if (PQisBusy(connection_.get()) == 0)
      return;
    pollfd socket{PQsocket(connection_.get()),
                  static_cast<short>(unsent == 0 ? POLLIN : POLLIN | POLLOUT)};
    if (::poll(&socket, 1, millis_between_stop_checks) > 0) {
      require(PQconsumeInput(connection_.get()) == 1);
      heard = Clock::now();
    } else if (stop_.stop_requested() || Clock::now() > heard + longest_silence) {
      rest("it does not answer");
    }
  }
}

void Connection::require(bool succeeded) const {
  if (!succeeded)
    throw sql::Failure{first_line(PQerrorMessage(connection_.get())), Kind::connection_lost};
}

void Connection::rest(std::string cause) {
  rests_until_ = Clock::now() + rest_after_failure;
  cause_of_rest_ = std::move(cause);
  throw sql::Failure{cause_of_rest_, Kind::unreachable};
}

} // namespace roomhost::postgres
