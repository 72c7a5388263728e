#include "postgres_server.hpp"

#include <roomhost/storage/postgres/connection.hpp>

#include <catch2/catch.hpp>
#include <fmt/core.h>
#include <libpq-fe.h>

#include <csignal>
#include <thread>

namespace roomhost::test {

std::string PostgresServer::url() const {
  return fmt::format("postgresql://roomhost:test@127.0.0.1:{}/postgres", port_.number());
}

void PostgresServer::start() {
  process_.emplace(folder_.path(),
                   fmt::format("PGPASSWORD=test exec '{}' data {}",
                               source_path("tests/support/postgres.sh").string(), port_.number()),
                   SIGQUIT);
  while (process_->running() && PQping(url().c_str()) != PQPING_OK)
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  INFO(process_->log());
  REQUIRE(process_->running());
}

std::uint64_t PostgresServer::run(const char* sql) const {
  postgres::Connection db{url()};
  db.begin();
  const auto rows = db.query(sql);
  REQUIRE(db.commit());
  return rows->next() ? rows->number(0) : 0;
}

} // namespace roomhost::test
